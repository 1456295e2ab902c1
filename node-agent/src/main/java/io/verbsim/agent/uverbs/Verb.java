package io.verbsim.agent.uverbs;

import io.verbsim.agent.verbs.VerbsCause;
import io.verbsim.runtime.incident.Refused;
import java.util.Map;
import java.util.stream.Stream;

/** The commands of {@code rdma/ib_user_verbs.h} that are carried out, with the sizes of their two structs. */
enum Verb {
    GET_CONTEXT(0, 8, 8),
    QUERY_DEVICE(1, 8, 176),
    QUERY_PORT(2, 16, 40),
    ALLOC_PD(3, 8, 4),
    DEALLOC_PD(4, 4, 0),
    REG_MR(9, 40, 12),
    REREG_MR(11, 48, 8),
    DEREG_MR(13, 4, 0),
    ALLOC_MW(14, 16, 8),
    DEALLOC_MW(16, 4, 0),
    CREATE_COMP_CHANNEL(17, 8, 4),
    CREATE_CQ(18, 32, 8),
    RESIZE_CQ(19, 16, 8),
    DESTROY_CQ(20, 16, 8),
    CREATE_QP(24, 56, 32),
    QUERY_QP(25, 16, 128),
    MODIFY_QP(26, 112, 0),
    DESTROY_QP(27, 16, 4),
    ATTACH_MCAST(30, 24, 0),
    DETACH_MCAST(31, 24, 0),
    CREATE_SRQ(32, 32, 16),
    MODIFY_SRQ(33, 16, 0),
    QUERY_SRQ(34, 16, 16),
    DESTROY_SRQ(35, 16, 4),
    QUERY_DEVICE_EX(Command.EXTENDED | 1, 8, 184),
    CREATE_CQ_EX(Command.EXTENDED | 18, 32, 16),
    CREATE_QP_EX(Command.EXTENDED | 24, 64, 40),
    MODIFY_QP_EX(Command.EXTENDED | 26, 120, 8),
    MODIFY_CQ_EX(Command.EXTENDED | 57, 16, 0);

    /** The calls behind the other commands that the stock driver can send. */
    private static final Map<Integer, String> LACKING = Map.of(
            37, "ibv_open_xrcd", Command.EXTENDED | 50, "ibv_create_flow", Command.EXTENDED | 52, "ibv_create_wq");

    final int requestLength;
    final int responseLength;

    private final int code;

    Verb(int code, int requestLength, int responseLength) {
        this.code = code;
        this.requestLength = requestLength;
        this.responseLength = responseLength;
    }

    static Verb of(int code) {
        return Stream.of(values())
                .filter(verb -> verb.code == code)
                .findAny()
                .orElseThrow(() -> Refused.unsupported(
                        VerbsCause.NOT_SUPPORTED,
                        "%s is not emulated",
                        LACKING.getOrDefault(code, "command 0x" + Integer.toHexString(code))));
    }
}
