package io.verbsim.wire;

/** The base transport header. */
public final class Bth extends Header {
    public static final int LENGTH = 12;
    public static final int DEFAULT_PARTITION_KEY = 0xffff;
    public static final int MULTICAST_QP = 0xff_ffff;

    private static final int OPCODE = 0;
    private static final int FLAGS = 1;
    private static final int PARTITION_KEY = 2;
    private static final int CONGESTION = 4;
    private static final int DESTINATION_QP = 5;
    private static final int ACK_REQUEST = 8;
    private static final int PSN = 9;

    public int opcode() {
        return buffer.getUnsignedByte(offset + OPCODE);
    }

    public Bth opcode(int value) {
        buffer.setByte(offset + OPCODE, value);
        return this;
    }

    public int partitionKey() {
        return buffer.getUnsignedShort(offset + PARTITION_KEY);
    }

    public Bth partitionKey(int value) {
        buffer.setShort(offset + PARTITION_KEY, value);
        return this;
    }

    public int destinationQp() {
        return buffer.getUnsignedMedium(offset + DESTINATION_QP);
    }

    public Bth destinationQp(int value) {
        buffer.setMedium(offset + DESTINATION_QP, value);
        return this;
    }

    public int psn() {
        return buffer.getUnsignedMedium(offset + PSN);
    }

    public Bth psn(int value) {
        buffer.setMedium(offset + PSN, value);
        return this;
    }

    public boolean solicited() {
        return bits(FLAGS, 7, 1) != 0;
    }

    public Bth solicited(boolean value) {
        bits(FLAGS, 7, 1, value ? 1 : 0);
        return this;
    }

    public boolean migrated() {
        return bits(FLAGS, 6, 1) != 0;
    }

    public Bth migrated(boolean value) {
        bits(FLAGS, 6, 1, value ? 1 : 0);
        return this;
    }

    public int padCount() {
        return bits(FLAGS, 4, 2);
    }

    public Bth padCount(int value) {
        bits(FLAGS, 4, 2, value);
        return this;
    }

    public int version() {
        return bits(FLAGS, 0, 4);
    }

    public boolean ackRequest() {
        return bits(ACK_REQUEST, 7, 1) != 0;
    }

    public Bth ackRequest(boolean value) {
        bits(ACK_REQUEST, 7, 1, value ? 1 : 0);
        return this;
    }

    /** BECN. */
    public Bth backwardCongestion(boolean value) {
        bits(CONGESTION, 6, 1, value ? 1 : 0);
        return this;
    }

    static void maskVariantFields(byte[] copy, int start) {
        copy[start + CONGESTION] = -1;
    }
}
