package io.verbsim.wire.iwarp;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.verbsim.wire.Header;

/**
 * An MPA request or reply, which opens the stream in its direction. In the enhanced form of RFC 6581, the two read
 * depths come ahead of the application's private data.
 */
public final class MpaFrame extends Header {
    /** Without the depths and the private data. */
    public static final int LENGTH = 20;

    /** With the depths. */
    public static final int MAX_PRIVATE_LENGTH = 512;

    public static final int MARKERS = 0x80;
    public static final int CRC = 0x40;
    public static final int REJECT = 0x20;

    /** A control flag: the initiator sends a ready-to-receive message, after which either end may send first. */
    public static final int PEER_TO_PEER = 0x8000_0000;

    /** A control flag: that message is a read of no bytes. */
    public static final int READY_BY_READ = 0x4000;

    private static final ByteBuf REQUEST_KEY = Unpooled.wrappedBuffer("MPA ID Req Frame".getBytes(US_ASCII));
    private static final ByteBuf REPLY_KEY = Unpooled.wrappedBuffer("MPA ID Rep Frame".getBytes(US_ASCII));
    private static final int ENHANCED_REVISION = 2;
    private static final int ENHANCED = 0x10;
    private static final int KEY_LENGTH = 16;
    private static final int FLAGS = 16;
    private static final int REVISION = 17;
    private static final int PRIVATE_LENGTH = 18;
    private static final int IRD = 20;
    private static final int ORD = 22;
    private static final int DEPTHS_LENGTH = 4;
    private static final int DEPTH_MASK = 0x3fff;
    private static final int CONTROL_MASK = 0xc000_c000;

    public boolean isRequest() {
        return ByteBufUtil.equals(buffer, offset, REQUEST_KEY, 0, KEY_LENGTH);
    }

    public boolean isReply() {
        return ByteBufUtil.equals(buffer, offset, REPLY_KEY, 0, KEY_LENGTH);
    }

    public int flags() {
        return buffer.getUnsignedByte(offset + FLAGS);
    }

    public boolean has(int flag) {
        return (flags() & flag) != 0;
    }

    public int revision() {
        return buffer.getUnsignedByte(offset + REVISION);
    }

    /** Of the whole frame. */
    public int length() {
        return LENGTH + buffer.getUnsignedShort(offset + PRIVATE_LENGTH);
    }

    /** Whether the frame has the depths and the control flags. */
    public boolean isEnhanced() {
        return revision() == ENHANCED_REVISION && has(ENHANCED) && length() >= LENGTH + DEPTHS_LENGTH;
    }

    /** How many reads the sender serves at once. */
    public int ird() {
        return buffer.getShort(offset + IRD) & DEPTH_MASK;
    }

    /** How many reads the sender has outstanding at once. */
    public int ord() {
        return buffer.getShort(offset + ORD) & DEPTH_MASK;
    }

    public int control() {
        return buffer.getInt(offset + IRD) & CONTROL_MASK;
    }

    /** The application's part. */
    public byte[] privateData() {
        int start = LENGTH + (isEnhanced() ? DEPTHS_LENGTH : 0);
        return ByteBufUtil.getBytes(buffer, offset + start, length() - start);
    }

    /** Writes a whole enhanced frame, and returns its length. */
    public int write(boolean reply, int flags, int control, int ird, int ord, byte[] privateData) {
        buffer.setBytes(offset, reply ? REPLY_KEY : REQUEST_KEY, 0, KEY_LENGTH)
                .setByte(offset + FLAGS, flags | ENHANCED)
                .setByte(offset + REVISION, ENHANCED_REVISION)
                .setShort(offset + PRIVATE_LENGTH, DEPTHS_LENGTH + privateData.length)
                .setInt(offset + IRD, control | ird << Short.SIZE | ord)
                .setBytes(offset + LENGTH + DEPTHS_LENGTH, privateData);
        return length();
    }
}
