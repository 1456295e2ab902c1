package io.verbsim.wire.mad;

import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.verbsim.wire.Gid;
import io.verbsim.wire.Header;
import java.util.Objects;

/** A management datagram. The constants are the fields of its common header. */
public final class Mad extends Header {
    public static final int LENGTH = 256;

    /** The general services QP, which every port has, and its well-known Q_Key. */
    public static final int GSI_QP = 1;

    public static final int GSI_QKEY = 0x8001_0000;

    public static final Field BASE_VERSION = Field.inHeader(0, 8);
    public static final Field MANAGEMENT_CLASS = Field.inHeader(1, 8);
    public static final Field CLASS_VERSION = Field.inHeader(2, 8);
    public static final Field METHOD = Field.inHeader(3, 8);
    public static final Field TRANSACTION_ID = Field.inHeader(8, 64);
    public static final Field ATTRIBUTE_ID = Field.inHeader(16, 16);

    static final int HEADER_LENGTH = 24;

    /** A view of the array. */
    public static Mad of(byte[] bytes) {
        Mad mad = new Mad();
        mad.wrap(Unpooled.wrappedBuffer(bytes), 0);
        return mad;
    }

    public byte[] toBytes() {
        return ByteBufUtil.getBytes(buffer, offset, LENGTH);
    }

    public int get(Field field) {
        return (int) getLong(field);
    }

    public long getLong(Field field) {
        return (window(field) >>> field.shift()) & field.mask();
    }

    /** Keeps as many low bits of the value as the field has. */
    public Mad set(Field field, long value) {
        long place = field.mask() << field.shift();
        long window = (window(field) & ~place) | ((value << field.shift()) & place);
        for (int at = field.endByte() - 1; at >= field.firstByte(); at--, window >>>= Byte.SIZE) {
            buffer.setByte(offset + at, (int) window);
        }
        return this;
    }

    public byte[] bytes(Span span) {
        return ByteBufUtil.getBytes(buffer, offset + span.offset(), span.length());
    }

    /** Pads the value with zeros. */
    public Mad set(Span span, byte[] value) {
        Objects.checkFromIndexSize(0, value.length, span.length());
        buffer.setZero(offset + span.offset(), span.length()).setBytes(offset + span.offset(), value);
        return this;
    }

    public Gid gid(Span span) {
        int at = offset + span.offset();
        return new Gid(buffer.getLong(at), buffer.getLong(at + Long.BYTES));
    }

    public Mad set(Span span, Gid gid) {
        int at = offset + span.offset();
        buffer.setLong(at, gid.high()).setLong(at + Long.BYTES, gid.low());
        return this;
    }

    /** The bytes that the field touches. */
    private long window(Field field) {
        long window = 0;
        for (int at = field.firstByte(); at < field.endByte(); at++) {
            window = (window << Byte.SIZE) | buffer.getUnsignedByte(offset + at);
        }
        return window;
    }
}
