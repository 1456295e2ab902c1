package io.verbsim.wire;

/** The InfiniBand global route header, which has the layout of an IPv6 header. */
public final class Grh extends Header {
    public static final int LENGTH = 40;
    public static final int VERSION = 6;
    public static final int NEXT_BTH = 0x1b;
    public static final int MAX_FLOW_LABEL = 0xf_ffff;

    private static final int FLOW = 0;
    private static final int PAYLOAD_LENGTH = 4;
    private static final int NEXT_HEADER = 6;
    private static final int HOP_LIMIT = 7;
    private static final int SOURCE_HIGH = 8;
    private static final int SOURCE_LOW = 16;
    private static final int DESTINATION_HIGH = 24;
    private static final int DESTINATION_LOW = 32;

    public int payloadLength() {
        return buffer.getUnsignedShort(offset + PAYLOAD_LENGTH);
    }

    public Grh payloadLength(int value) {
        buffer.setShort(offset + PAYLOAD_LENGTH, value);
        return this;
    }

    public int nextHeader() {
        return buffer.getUnsignedByte(offset + NEXT_HEADER);
    }

    public Grh nextHeader(int value) {
        buffer.setByte(offset + NEXT_HEADER, value);
        return this;
    }

    public int hopLimit() {
        return buffer.getUnsignedByte(offset + HOP_LIMIT);
    }

    public Grh hopLimit(int value) {
        buffer.setByte(offset + HOP_LIMIT, value);
        return this;
    }

    public long sourceHigh() {
        return buffer.getLong(offset + SOURCE_HIGH);
    }

    public Grh sourceHigh(long value) {
        buffer.setLong(offset + SOURCE_HIGH, value);
        return this;
    }

    public long sourceLow() {
        return buffer.getLong(offset + SOURCE_LOW);
    }

    public Grh sourceLow(long value) {
        buffer.setLong(offset + SOURCE_LOW, value);
        return this;
    }

    public long destinationHigh() {
        return buffer.getLong(offset + DESTINATION_HIGH);
    }

    public Grh destinationHigh(long value) {
        buffer.setLong(offset + DESTINATION_HIGH, value);
        return this;
    }

    public long destinationLow() {
        return buffer.getLong(offset + DESTINATION_LOW);
    }

    public Grh destinationLow(long value) {
        buffer.setLong(offset + DESTINATION_LOW, value);
        return this;
    }

    public int version() {
        return buffer.getInt(offset + FLOW) >>> 28;
    }

    public int trafficClass() {
        return (buffer.getInt(offset + FLOW) >>> 20) & 0xff;
    }

    public int flowLabel() {
        return buffer.getInt(offset + FLOW) & MAX_FLOW_LABEL;
    }

    /** Writes the first word, version included. */
    public Grh flow(int trafficClass, int flowLabel) {
        buffer.setInt(offset + FLOW, VERSION << 28 | trafficClass << 20 | flowLabel);
        return this;
    }

    static void maskVariantFields(byte[] copy, int start) {
        copy[start + FLOW] |= 0x0f;
        copy[start + FLOW + 1] = copy[start + FLOW + 2] = copy[start + FLOW + 3] = copy[start + HOP_LIMIT] = -1;
    }
}
