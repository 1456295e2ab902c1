package io.verbsim.wire.iwarp;

import io.verbsim.wire.Header;

/** A TCP header. Of the options, only the two that a SYN needs are understood. */
public final class Tcp extends Header {
    /** Without options. */
    public static final int LENGTH = 20;

    public static final int SYN_OPTIONS_LENGTH = 8;
    public static final int NO_OPTION = -1;

    public static final int FIN = 0x01;
    public static final int SYN = 0x02;
    public static final int RST = 0x04;
    public static final int PSH = 0x08;
    public static final int ACK = 0x10;

    private static final int SOURCE_PORT = 0;
    private static final int DESTINATION_PORT = 2;
    private static final int SEQUENCE = 4;
    private static final int ACKNOWLEDGEMENT = 8;
    private static final int DATA_OFFSET = 12;
    private static final int FLAGS = 13;
    private static final int WINDOW = 14;
    private static final int CHECKSUM = 16;

    private static final int OPTION_END = 0;
    private static final int OPTION_PAD = 1;
    private static final int OPTION_MSS = 2;
    private static final int OPTION_WINDOW_SCALE = 3;
    private static final int MSS_LENGTH = 4;
    private static final int WINDOW_SCALE_LENGTH = 3;
    private static final int OPTION_VALUE = 2;

    public int sourcePort() {
        return buffer.getUnsignedShort(offset + SOURCE_PORT);
    }

    public int destinationPort() {
        return buffer.getUnsignedShort(offset + DESTINATION_PORT);
    }

    public Tcp ports(int source, int destination) {
        buffer.setShort(offset + SOURCE_PORT, source).setShort(offset + DESTINATION_PORT, destination);
        return this;
    }

    public int sequence() {
        return buffer.getInt(offset + SEQUENCE);
    }

    public Tcp sequence(int value) {
        buffer.setInt(offset + SEQUENCE, value);
        return this;
    }

    public int acknowledgement() {
        return buffer.getInt(offset + ACKNOWLEDGEMENT);
    }

    public Tcp acknowledgement(int value) {
        buffer.setInt(offset + ACKNOWLEDGEMENT, value);
        return this;
    }

    /** With options. */
    public int length() {
        return bits(DATA_OFFSET, 4, 4) * Integer.BYTES;
    }

    public int flags() {
        return buffer.getUnsignedByte(offset + FLAGS);
    }

    public boolean has(int flag) {
        return (flags() & flag) != 0;
    }

    public Tcp flags(int value) {
        buffer.setByte(offset + FLAGS, value);
        return this;
    }

    /** As on the wire, before scaling. */
    public int window() {
        return buffer.getUnsignedShort(offset + WINDOW);
    }

    public Tcp window(int value) {
        buffer.setShort(offset + WINDOW, value);
        return this;
    }

    public int maxSegmentSize() {
        int at = find(OPTION_MSS, MSS_LENGTH);
        return at == NO_OPTION ? NO_OPTION : buffer.getUnsignedShort(at + OPTION_VALUE);
    }

    public int windowScale() {
        int at = find(OPTION_WINDOW_SCALE, WINDOW_SCALE_LENGTH);
        return at == NO_OPTION ? NO_OPTION : buffer.getUnsignedByte(at + OPTION_VALUE);
    }

    /** Fills {@link #SYN_OPTIONS_LENGTH} bytes. The scale may be {@link #NO_OPTION}. */
    public void synOptions(int maxSegmentSize, int windowScale) {
        int scale = OPTION_PAD << 24 | OPTION_WINDOW_SCALE << 16 | WINDOW_SCALE_LENGTH << 8 | windowScale;
        buffer.setInt(offset + LENGTH, OPTION_MSS << 24 | MSS_LENGTH << 16 | maxSegmentSize)
                .setInt(offset + LENGTH + MSS_LENGTH, windowScale == NO_OPTION ? OPTION_END : scale);
    }

    /** Zeroes the fixed part, and says how long the options are. */
    void clear(int optionsLength) {
        buffer.setLong(offset, 0).setLong(offset + Long.BYTES, 0).setInt(offset + CHECKSUM, 0);
        bits(DATA_OFFSET, 4, 4, (LENGTH + optionsLength) / Integer.BYTES);
    }

    void checksum(int value) {
        buffer.setShort(offset + CHECKSUM, value);
    }

    private int find(int kind, int length) {
        int end = offset + length();
        for (int at = offset + LENGTH; at + length <= end && buffer.getByte(at) != OPTION_END; ) {
            int size = buffer.getUnsignedByte(at + 1);
            if (buffer.getByte(at) == kind && size == length) {
                return at;
            }
            at += buffer.getByte(at) == OPTION_PAD ? 1 : Math.max(OPTION_VALUE, size);
        }
        return NO_OPTION;
    }
}
