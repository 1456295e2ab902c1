package io.verbsim.fuzz;

import com.google.common.primitives.Bytes;
import com.google.common.primitives.Ints;
import io.verbsim.runtime.local.Protocol;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Inputs of {@link ProgramFuzzTest} in which every command succeeds. A struct is given as its words of 32 bits. */
final class ProgramSeeds {
    /** The high word of an address whose low word is an offset into the program's memory. */
    static final int BORROWED = 0x7e7e7e7e;

    private static final int PD = 1;
    private static final int CQ = 1;
    private static final int MR = 1;
    private static final int SRQ = 1;
    private static final int AF_INET_PORT_7 = 0x0700_0002;
    private static final int NODE_IP = 0x0100_000a;

    // rdma/ib_user_verbs.h
    private static final int GET_CONTEXT = 0;
    private static final int QUERY_DEVICE = 1;
    private static final int QUERY_PORT = 2;
    private static final int ALLOC_PD = 3;
    private static final int DEALLOC_PD = 4;
    private static final int REG_MR = 9;
    private static final int REREG_MR = 11;
    private static final int DEREG_MR = 13;
    private static final int CREATE_COMP_CHANNEL = 17;
    private static final int CREATE_CQ = 18;
    private static final int DESTROY_CQ = 20;
    private static final int CREATE_QP = 24;
    private static final int QUERY_QP = 25;
    private static final int MODIFY_QP = 26;
    private static final int DESTROY_QP = 27;
    private static final int CREATE_SRQ = 32;
    private static final int MODIFY_SRQ = 33;
    private static final int QUERY_SRQ = 34;
    private static final int DESTROY_SRQ = 35;

    // rdma/rdma_user_cm.h
    private static final int CREATE_ID = 0;
    private static final int DESTROY_ID = 1;
    private static final int BIND_IP = 2;
    private static final int RESOLVE_IP = 3;
    private static final int RESOLVE_ROUTE = 4;
    private static final int QUERY_ROUTE = 5;
    private static final int CONNECT = 6;
    private static final int LISTEN = 7;
    private static final int ACCEPT = 8;
    private static final int REJECT = 9;
    private static final int GET_EVENT = 12;
    private static final int SET_OPTION = 14;
    private static final int JOIN_IP_MCAST = 16;
    private static final int LEAVE_MCAST = 17;
    private static final int MIGRATE_ID = 18;

    private ProgramSeeds() {}

    static byte[] verbs(int options, int qp, boolean roce) {
        return Bytes.concat(
                Script.of(options),
                verb(GET_CONTEXT, 4, 0, 0),
                verb(QUERY_DEVICE, 44, 0, 0),
                verb(QUERY_PORT, 10, 0, 0, 1, 0),
                verb(ALLOC_PD, 4, 0, 0),
                verb(REG_MR, 3, 0, 0, 0xc000, BORROWED, 4096, 0, 0xc000, BORROWED, PD, 7),
                verb(REREG_MR, 2, 0, 0, MR, 4, 0, 0, 0, 0, 0, 0, PD, 15),
                verb(CREATE_COMP_CHANNEL, 1, 0, 0),
                verb(CREATE_CQ, 8, 0, 0, 5, 0, 63, 0, 1, 0, 0x1000, BORROWED, 0x100, BORROWED),
                verb(CREATE_SRQ, 8, 0, 0, 6, 0, PD, 7, 2, 0, 0x2000, BORROWED, 0x110, BORROWED, 0x3000, BORROWED),
                verb(MODIFY_SRQ, 0, SRQ, 2, 0, 3),
                verb(QUERY_SRQ, 4, 0, 0, SRQ, 0),
                verb(
                        CREATE_QP, 12, 0, 0, 7, 0, PD, CQ, CQ, 0, 4, 4, 1, 2, 0, 0x0200, 0x4000, BORROWED, 0x120,
                        BORROWED, 0x0606, 0, 0x130, BORROWED),
                modifyQp(qp, roce, 1, 0x39),
                modifyQp(qp, roce, 2, 0x129181),
                modifyQp(qp, roce, 3, 0x12e01),
                verb(QUERY_QP, 32, 0, 0, qp, -1),
                message(Protocol.RESOLVE, 0, Arrays.copyOf(words(0, 0, 0xffff0000, NODE_IP), 21)),
                message(Protocol.FRAME, 1, words(0x10, 0, 0, 4, 0x6e69616d)),
                message(
                        Protocol.POSTED,
                        qp,
                        words(1, 0, 9, 0, 0xc100, BORROWED, 0, 0, 2, 1, 0, 1, 0xc000, BORROWED, 8, 0)),
                message(Protocol.CHANGED, 0, words(1, 0, 0xc000, BORROWED, 0xc008, BORROWED)),
                message(Protocol.POLLED, 0, words(9, 0, qp, 0)),
                message(Protocol.DRIVER_REFUSED, 12, words(0, qp, 9, 0, 1, 0, 0, 8, 0, 0)),
                message(Protocol.DOORBELL, 0x14, words(Integer.reverseBytes(qp << 8))),
                message(Protocol.PAGES_GONE, 0, words(0xc000, BORROWED, 0xd000, BORROWED, 0xc000, BORROWED)),
                verb(DESTROY_QP, 1, 0, 0, qp, 0),
                verb(DESTROY_SRQ, 1, 0, 0, SRQ, 0),
                verb(DESTROY_CQ, 2, 0, 0, CQ, 0),
                verb(DEREG_MR, 0, MR),
                verb(DEALLOC_PD, 0, PD));
    }

    /** Id 1 listens, id 2 connects to it, and id 3 is the request. */
    static byte[] handshake(int options, int portSpace, boolean accepted) {
        byte[] event = cm(GET_EVENT, 0, 0);
        int[] parameters = new int[68];
        parameters[0] = 72;
        parameters[66] = 0x0101_0004;
        parameters[67] = 0x0107_0700;
        return Bytes.concat(
                Script.of(options),
                cm(CREATE_ID, 1, 0, 0, 0, portSpace, 0),
                cm(BIND_IP, 0, 0, AF_INET_PORT_7, 0, 0, 0, 0, 0, 0, 1),
                cm(LISTEN, 1, 8),
                cm(CREATE_ID, 2, 0, 0, 0, portSpace, 0),
                cm(RESOLVE_IP, 0, 0, 0, 0, 0, 0, 0, AF_INET_PORT_7, NODE_IP, 0, 0, 0, 0, 0, 2, 1000),
                event,
                cm(RESOLVE_ROUTE, 2, 1000),
                event,
                cm(QUERY_ROUTE, 0, 0, 2),
                cm(CONNECT, Ints.concat(parameters, new int[] {2})),
                event,
                accepted
                        ? cm(ACCEPT, Ints.concat(new int[] {3, 0}, parameters, new int[] {3}))
                        : cm(REJECT, Arrays.copyOf(new int[] {3, 4}, 66)),
                event,
                message(Protocol.CM_COMMAND, 1, words(MIGRATE_ID, 1 << 16, 0, 0, 1, 0)),
                cm(DESTROY_ID, 0, 0, 2, 0));
    }

    /** An id joins a multicast group and leaves it, after it has set its traffic class. */
    static byte[] multicast(int options, int portSpace) {
        return Bytes.concat(
                Script.of(options),
                cm(CREATE_ID, 1, 0, 0, 0, portSpace, 0),
                message(Protocol.CM_COMMAND, 0, Arrays.copyOf(words(SET_OPTION, 0, 0, 0, 1, 0, 0, 1, 106), 33)),
                cm(BIND_IP, 0, 0, AF_INET_PORT_7, NODE_IP, 0, 0, 0, 0, 0, 1),
                cm(JOIN_IP_MCAST, 0, 0, 5, 0, 2, 0x030201ef, 0, 0, 0, 0, 0, 1),
                cm(GET_EVENT, 0, 0),
                cm(LEAVE_MCAST, 0, 0, 1, 0));
    }

    /** The QP is connected to itself. */
    private static byte[] modifyQp(int qp, boolean roce, int state, int mask) {
        int[] path = {0, 0, 0xffff0000, NODE_IP, 0, 1, 0x4000, roce ? 0x0101_0000 : 0x0100_0000};
        int[] rest = {qp, mask, 0, 0, 0, qp, 6, 0, 0x0003_0000 | state, 0x0c01_0100, 0x0707_0e01, 0};
        return verb(MODIFY_QP, 0, Ints.concat(path, new int[8], rest));
    }

    private static byte[] verb(int number, int responseWords, int... struct) {
        return message(Protocol.COMMAND, 0, Bytes.concat(words(number, responseWords << 16), words(struct)));
    }

    private static byte[] cm(int number, int... struct) {
        return message(Protocol.CM_COMMAND, 0, Bytes.concat(words(number, 1024 << 16), words(struct)));
    }

    private static byte[] message(int kind, int value, byte[] body) {
        return Bytes.concat(Script.of(kind, value, body.length, body.length >> 8), body);
    }

    private static byte[] words(int... words) {
        ByteBuffer bytes = ByteBuffer.allocate(Integer.BYTES * words.length).order(ByteOrder.LITTLE_ENDIAN);
        bytes.asIntBuffer().put(words);
        return bytes.array();
    }
}
