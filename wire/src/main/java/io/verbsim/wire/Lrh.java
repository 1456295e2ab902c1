package io.verbsim.wire;

/** The InfiniBand local route header. */
public final class Lrh extends Header {
    public static final int LENGTH = 8;
    public static final int NEXT_BTH = 2;
    public static final int NEXT_GRH = 3;
    public static final int FIRST_MULTICAST_LID = 0xc000;
    public static final int PERMISSIVE_LID = 0xffff;

    private static final int LANE_AND_VERSION = 0;
    private static final int LEVEL_AND_NEXT = 1;
    private static final int DESTINATION = 2;
    private static final int PACKET_WORDS = 4;
    private static final int SOURCE = 6;

    public int destination() {
        return buffer.getUnsignedShort(offset + DESTINATION);
    }

    public Lrh destination(int value) {
        buffer.setShort(offset + DESTINATION, value);
        return this;
    }

    public int source() {
        return buffer.getUnsignedShort(offset + SOURCE);
    }

    public Lrh source(int value) {
        buffer.setShort(offset + SOURCE, value);
        return this;
    }

    public Lrh virtualLane(int value) {
        bits(LANE_AND_VERSION, 4, 4, value);
        return this;
    }

    public int serviceLevel() {
        return bits(LEVEL_AND_NEXT, 4, 4);
    }

    public Lrh serviceLevel(int value) {
        bits(LEVEL_AND_NEXT, 4, 4, value);
        return this;
    }

    public int nextHeader() {
        return bits(LEVEL_AND_NEXT, 0, 2);
    }

    public Lrh nextHeader(int value) {
        bits(LEVEL_AND_NEXT, 0, 2, value);
        return this;
    }

    /** The bytes from here to the end of the ICRC. */
    public int packetLength() {
        return (buffer.getUnsignedShort(offset + PACKET_WORDS) & 0x7ff) * Integer.BYTES;
    }

    public Lrh packetLength(int bytes) {
        buffer.setShort(offset + PACKET_WORDS, bytes / Integer.BYTES);
        return this;
    }

    public static boolean isMulticast(int lid) {
        return lid >= FIRST_MULTICAST_LID && lid != PERMISSIVE_LID;
    }

    static void maskVariantFields(byte[] copy, int start) {
        copy[start + LANE_AND_VERSION] |= (byte) 0xf0;
    }
}
