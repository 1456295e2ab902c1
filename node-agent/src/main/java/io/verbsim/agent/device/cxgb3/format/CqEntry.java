package io.verbsim.agent.device.cxgb3.format;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.memory.AddressSpace;

/** A CQE, with bytes of its own. An asynchronous message holds one too. */
public final class CqEntry {
    public static final int LENGTH = 16;

    /** The sink STag of the read with which an initiator may open a connection. */
    public static final int OPENING_STAG = 1;

    public static final int MAX_QP_NUMBER = (1 << 19) - 1;

    private static final int HEADER = 0;
    private static final int BYTE_COUNT = 4;
    private static final int STAG = 8;
    private static final int INDEX = 8;
    private static final int MSN = 12;

    private static final int QP_SHIFT = 12;
    private static final int SOFTWARE = 1 << 11;
    private static final int GENERATION_SHIFT = 10;
    private static final int STATUS_SHIFT = 5;
    private static final int STATUS_MASK = 0x1f;
    private static final int SEND_QUEUE = 1 << 4;
    private static final int OPCODE_MASK = 0xf;

    public final ByteBuf bytes = Unpooled.wrappedBuffer(new byte[LENGTH]);

    public static boolean isValid(AddressSpace rings, Ring ring, int index) {
        return (rings.readInt(ring.addressOf(index)) >>> GENERATION_SHIFT & 1) == Generation.at(ring, index);
    }

    /** Whatever the ring says, an entry from it is not the driver's own. */
    public void load(AddressSpace rings, Ring ring, int index) {
        rings.read(ring.addressOf(index), bytes, 0, LENGTH);
        bytes.setInt(HEADER, header() & ~SOFTWARE);
    }

    /** Stores last the word that makes the entry valid. */
    public void store(AddressSpace rings, Ring ring, int index) {
        rings.write(ring.addressOf(index) + BYTE_COUNT, bytes, BYTE_COUNT, LENGTH - BYTE_COUNT);
        rings.writeInt(ring.addressOf(index), header() | Generation.at(ring, index) << GENERATION_SHIFT);
    }

    public void copyFrom(CqEntry other) {
        bytes.setBytes(0, other.bytes, 0, LENGTH);
    }

    public CqEntry begin(int qpNumber, boolean send, int opcode, int status) {
        bytes.setZero(0, LENGTH)
                .setInt(
                        HEADER,
                        (qpNumber & MAX_QP_NUMBER) << QP_SHIFT
                                | status << STATUS_SHIFT
                                | (send ? SEND_QUEUE : 0)
                                | opcode);
        return this;
    }

    public int qpNumber() {
        return header() >>> QP_SHIFT & MAX_QP_NUMBER;
    }

    public int generation() {
        return header() >>> GENERATION_SHIFT & 1;
    }

    public boolean isSoftware() {
        return (header() & SOFTWARE) != 0;
    }

    public CqEntry software() {
        bytes.setInt(HEADER, header() | SOFTWARE);
        return this;
    }

    public int status() {
        return header() >>> STATUS_SHIFT & STATUS_MASK;
    }

    public boolean failed() {
        return status() != CqeStatus.SUCCESS.code();
    }

    /** Whether its type is SQ. A read response has the type RQ, and a bad read request from the peer SQ. */
    public boolean isSend() {
        return (header() & SEND_QUEUE) != 0;
    }

    public int opcode() {
        return header() & OPCODE_MASK;
    }

    /** With {@link CqeStatus#INFINIBAND}, the number of the status instead. */
    public int byteCount() {
        return bytes.getInt(BYTE_COUNT);
    }

    public CqEntry byteCount(int count) {
        bytes.setInt(BYTE_COUNT, count);
        return this;
    }

    /** On the type SQ: the count that the WQE had. */
    public int index() {
        return bytes.getIntLE(INDEX);
    }

    public CqEntry index(int count) {
        bytes.setIntLE(INDEX, count);
        return this;
    }

    /** On the type RQ: the STag that was invalidated, or the sink of a read. */
    public int stag() {
        return bytes.getInt(STAG);
    }

    public int msn() {
        return bytes.getInt(MSN);
    }

    public CqEntry inbound(int stag, int msn) {
        bytes.setInt(STAG, stag).setInt(MSN, msn);
        return this;
    }

    private int header() {
        return bytes.getInt(HEADER);
    }
}
