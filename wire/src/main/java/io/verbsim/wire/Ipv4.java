package io.verbsim.wire;

/** An IPv4 header without options. */
public final class Ipv4 extends Header {
    public static final int LENGTH = 20;
    public static final int VERSION_4_NO_OPTIONS = 0x45;
    public static final int DONT_FRAGMENT = 0x4000;
    public static final int PROTOCOL_TCP = 6;
    public static final int PROTOCOL_UDP = 17;

    /** The two low bits of the type of service: the sender reacts to congestion, and a switch has met some. */
    public static final int ECN_CAPABLE = 2;

    public static final int ECN_CONGESTED = 3;
    public static final int DSCP_SHIFT = 2;

    private static final int VERSION_AND_LENGTH = 0;
    private static final int TYPE_OF_SERVICE = 1;
    private static final int TOTAL_LENGTH = 2;
    private static final int IDENTIFICATION = 4;
    private static final int FRAGMENT = 6;
    private static final int TIME_TO_LIVE = 8;
    private static final int PROTOCOL = 9;
    private static final int CHECKSUM = 10;
    private static final int SOURCE = 12;
    private static final int DESTINATION = 16;

    public int versionAndLength() {
        return buffer.getUnsignedByte(offset + VERSION_AND_LENGTH);
    }

    public Ipv4 versionAndLength(int value) {
        buffer.setByte(offset + VERSION_AND_LENGTH, value);
        return this;
    }

    public int typeOfService() {
        return buffer.getUnsignedByte(offset + TYPE_OF_SERVICE);
    }

    public Ipv4 typeOfService(int value) {
        buffer.setByte(offset + TYPE_OF_SERVICE, value);
        return this;
    }

    public int ecn() {
        return typeOfService() & ECN_CONGESTED;
    }

    public Ipv4 ecn(int value) {
        return typeOfService((typeOfService() & ~ECN_CONGESTED) | value);
    }

    public int totalLength() {
        return buffer.getUnsignedShort(offset + TOTAL_LENGTH);
    }

    public Ipv4 totalLength(int value) {
        buffer.setShort(offset + TOTAL_LENGTH, value);
        return this;
    }

    public int identification() {
        return buffer.getUnsignedShort(offset + IDENTIFICATION);
    }

    public Ipv4 identification(int value) {
        buffer.setShort(offset + IDENTIFICATION, value);
        return this;
    }

    public int fragment() {
        return buffer.getUnsignedShort(offset + FRAGMENT);
    }

    public Ipv4 fragment(int value) {
        buffer.setShort(offset + FRAGMENT, value);
        return this;
    }

    public int timeToLive() {
        return buffer.getUnsignedByte(offset + TIME_TO_LIVE);
    }

    public Ipv4 timeToLive(int value) {
        buffer.setByte(offset + TIME_TO_LIVE, value);
        return this;
    }

    public int protocol() {
        return buffer.getUnsignedByte(offset + PROTOCOL);
    }

    public Ipv4 protocol(int value) {
        buffer.setByte(offset + PROTOCOL, value);
        return this;
    }

    public int source() {
        return buffer.getInt(offset + SOURCE);
    }

    public Ipv4 source(int value) {
        buffer.setInt(offset + SOURCE, value);
        return this;
    }

    public int destination() {
        return buffer.getInt(offset + DESTINATION);
    }

    public Ipv4 destination(int value) {
        buffer.setInt(offset + DESTINATION, value);
        return this;
    }

    public boolean checksumIsValid() {
        return sum() == 0xffff;
    }

    public void updateChecksum() {
        buffer.setShort(offset + CHECKSUM, 0);
        buffer.setShort(offset + CHECKSUM, ~sum());
    }

    /** Sets to ones, in a copy of the header, the fields that routers may change. */
    static void maskVariantFields(byte[] copy, int start) {
        copy[start + TYPE_OF_SERVICE] = copy[start + TIME_TO_LIVE] = -1;
        copy[start + CHECKSUM] = copy[start + CHECKSUM + 1] = -1;
    }

    private int sum() {
        long sum = 0;
        for (int at = 0; at < LENGTH; at += Integer.BYTES) {
            sum += buffer.getUnsignedInt(offset + at);
        }
        while (sum > 0xffff) {
            sum = (sum & 0xffff) + (sum >>> 16);
        }
        return (int) sum;
    }
}
