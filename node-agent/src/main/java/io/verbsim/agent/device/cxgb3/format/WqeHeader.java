package io.verbsim.agent.device.cxgb3.format;

import io.verbsim.wire.Header;

/** The words that frame a slot of the work queue. Its first flit also starts each message that bypasses the ring. */
public final class WqeHeader extends Header {
    public static final int FLIT = 8;
    public static final int SLOT = 128;

    /** The last flit of a slot repeats the generation. */
    public static final int MAX_FLITS = 15;

    public static final int INIT = 0x10;
    public static final int WRITE = 0x11;
    public static final int SEND = 0x14;
    public static final int READ = 0x16;
    public static final int RECEIVE = 0x17;
    public static final int BIND = 0x18;
    public static final int FAST_REGISTER = 0x19;
    public static final int INVALIDATE = 0x1a;

    public static final int START = 2;
    public static final int END = 1;
    public static final int WHOLE = START | END;

    public static final int COMPLETION = 1;
    public static final int NOTIFY = 2;
    public static final int SOLICITED = 4;
    public static final int READ_FENCE = 8;
    public static final int LOCAL_FENCE = 0x10;

    /** Where the generation is first: the top bit of this word. */
    public static final int GENERATION_WORD = 4;

    /** Where the generation is again: the lowest bit of this word. */
    public static final int LAST_WORD = SLOT - Integer.BYTES;

    private static final int OPCODE = 0;
    private static final int PART = 1;
    private static final int PART_SHIFT = 6;
    private static final int FLAGS = 2;
    private static final int TID_MASK = 0xf_ffff;
    private static final int FLITS = 7;
    private static final int INDEX = 8;

    public void write(int opcode, int part, int flags, int flits) {
        buffer.setLong(offset, 0)
                .setByte(offset + OPCODE, opcode)
                .setByte(offset + PART, part << PART_SHIFT)
                .setByte(offset + FLAGS, flags)
                .setByte(offset + FLITS, flits);
    }

    /** Starts a message that bypasses the ring, and so must name its connection. */
    public void writeMessage(int opcode, int flags, int flits, int tid) {
        write(opcode, 0, flags, flits);
        buffer.setInt(offset + GENERATION_WORD, (tid & TID_MASK) << Byte.SIZE | flits);
    }

    public int opcode() {
        return buffer.getUnsignedByte(offset + OPCODE);
    }

    /** SOP and EOP: whether the slot is the start of a request, its end, or the whole. */
    public int part() {
        return bits(PART, PART_SHIFT, 2);
    }

    public boolean has(int flag) {
        return (buffer.getByte(offset + FLAGS) & flag) != 0;
    }

    public int flits() {
        return buffer.getUnsignedByte(offset + FLITS);
    }

    public int generation() {
        return bits(GENERATION_WORD, 7, 1);
    }

    public void generation(int generation) {
        bits(GENERATION_WORD, 7, 1, generation);
    }

    public int lastGeneration() {
        return buffer.getInt(offset + LAST_WORD) & 1;
    }

    /** Whether both generations are the one given, so that the slot has been written to its end. */
    public boolean hasGeneration(int generation) {
        return generation() == generation && lastGeneration() == generation;
    }

    /** The count of the send queue, which the CQE echoes without looking at it. */
    public int index() {
        return buffer.getIntLE(offset + INDEX);
    }

    public void index(int count) {
        buffer.setIntLE(offset + INDEX, count);
    }
}
