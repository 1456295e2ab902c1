package io.verbsim.wire;

/** A UDP header. */
public final class Udp extends Header {
    public static final int LENGTH = 8;
    public static final int ROCE_V2_PORT = 4791;

    private static final int SOURCE_PORT = 0;
    private static final int DESTINATION_PORT = 2;
    private static final int DATAGRAM_LENGTH = 4;
    private static final int CHECKSUM = 6;

    public int sourcePort() {
        return buffer.getUnsignedShort(offset + SOURCE_PORT);
    }

    public Udp sourcePort(int value) {
        buffer.setShort(offset + SOURCE_PORT, value);
        return this;
    }

    public int destinationPort() {
        return buffer.getUnsignedShort(offset + DESTINATION_PORT);
    }

    public Udp destinationPort(int value) {
        buffer.setShort(offset + DESTINATION_PORT, value);
        return this;
    }

    public int length() {
        return buffer.getUnsignedShort(offset + DATAGRAM_LENGTH);
    }

    public Udp length(int value) {
        buffer.setShort(offset + DATAGRAM_LENGTH, value);
        return this;
    }

    public Udp checksum(int value) {
        buffer.setShort(offset + CHECKSUM, value);
        return this;
    }

    /** The source port that spreads RoCEv2 flows over paths: from the flow label, or else the two QP numbers. */
    public static int entropyPort(int flowLabel, int sourceQp, int destinationQp) {
        long mixed = (long) sourceQp * destinationQp;
        mixed ^= mixed >>> 20;
        int label = flowLabel != 0 ? flowLabel : (int) (mixed ^ mixed >>> 40) & Grh.MAX_FLOW_LABEL;
        return 0xc000 | ((label ^ label >>> 14) & 0x3fff);
    }

    static void maskVariantFields(byte[] copy, int start) {
        copy[start + CHECKSUM] = copy[start + CHECKSUM + 1] = -1;
    }
}
