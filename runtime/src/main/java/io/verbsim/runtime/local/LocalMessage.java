package io.verbsim.runtime.local;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandler;
import io.netty.handler.codec.LengthFieldBasedFrameDecoder;
import java.nio.ByteOrder;

/** One message on a local socket: a 16-bit kind, the body's 16-bit length and a 32-bit value, all little-endian. */
public record LocalMessage(int kind, int value, ByteBuf body) {
    /** The longest body that a program sends. */
    static final int MAX_REQUEST = 4096;

    static final int MAX_GREETING = 0xffff;

    private static final int LENGTH = 2;
    private static final int VALUE = 4;
    private static final int BODY = 8;

    public LocalMessage(int kind, int value) {
        this(kind, value, Unpooled.EMPTY_BUFFER);
    }

    static ChannelHandler framing(int maxBody) {
        return new LengthFieldBasedFrameDecoder(
                ByteOrder.LITTLE_ENDIAN, BODY + maxBody, LENGTH, Short.BYTES, BODY - VALUE, 0, true);
    }

    static LocalMessage decode(ByteBuf frame) {
        return new LocalMessage(
                frame.getUnsignedShortLE(0), frame.getIntLE(VALUE), frame.slice(BODY, frame.readableBytes() - BODY));
    }

    ByteBuf encode(ByteBuf into) {
        return into.writeShortLE(kind)
                .writeShortLE(body.readableBytes())
                .writeIntLE(value)
                .writeBytes(body, body.readerIndex(), body.readableBytes());
    }
}
