package io.verbsim.wire;

/** The datagram extended transport header. */
public final class Deth extends Header {
    public static final int LENGTH = 8;

    private static final int QKEY = 0;
    private static final int SOURCE_QP = 5;

    public int qkey() {
        return buffer.getInt(offset + QKEY);
    }

    public Deth qkey(int value) {
        buffer.setInt(offset + QKEY, value);
        return this;
    }

    public int sourceQp() {
        return buffer.getUnsignedMedium(offset + SOURCE_QP);
    }

    public Deth sourceQp(int value) {
        buffer.setMedium(offset + SOURCE_QP, value);
        return this;
    }
}
