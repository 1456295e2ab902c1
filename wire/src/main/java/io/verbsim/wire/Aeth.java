package io.verbsim.wire;

/** The ACK extended transport header. */
public final class Aeth extends Header {
    public static final int LENGTH = 4;

    /** An ACK that advertises no credits. */
    public static final int ACK = 0x1f;

    /** To be combined with a timer code. */
    public static final int RNR_NAK = 0x20;

    public static final int NAK_SEQUENCE = 0x60;
    public static final int NAK_INVALID_REQUEST = 0x61;
    public static final int NAK_ACCESS = 0x62;
    public static final int NAK_OPERATIONAL = 0x63;
    private static final int VALUE_MASK = 0x1f;

    private static final int SYNDROME = 0;
    private static final int MSN = 1;

    public int syndrome() {
        return buffer.getUnsignedByte(offset + SYNDROME);
    }

    public Aeth syndrome(int value) {
        buffer.setByte(offset + SYNDROME, value);
        return this;
    }

    public int msn() {
        return buffer.getUnsignedMedium(offset + MSN);
    }

    public Aeth msn(int value) {
        buffer.setMedium(offset + MSN, value);
        return this;
    }

    public boolean isAck() {
        return (syndrome() & ~VALUE_MASK) == 0;
    }

    public boolean isRnrNak() {
        return (syndrome() & ~VALUE_MASK) == RNR_NAK;
    }

    /** How long an RNR NAK asks the requester to wait. */
    public long rnrDelayNs() {
        // The table starts 10, 20, 30, 40, 60 us, and from code 2 on doubles every second step. Code 0 is step 32.
        int code = syndrome() & VALUE_MASK;
        int step = code == 0 ? 32 : code;
        return step == 1 ? 10_000 : (step % 2 == 0 ? 10_000L : 15_000L) << (step / 2);
    }
}
