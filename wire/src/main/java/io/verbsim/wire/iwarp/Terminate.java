package io.verbsim.wire.iwarp;

import io.netty.buffer.ByteBuf;
import io.verbsim.wire.Header;

/** What follows the DDP header of a TERMINATE: the error, and then the headers of the segment that caused it. */
public final class Terminate extends Header {
    /** Without those headers. */
    public static final int LENGTH = 4;

    private static final int ERROR = 0;
    private static final int HEADER_CONTROL = 2;
    private static final int SEGMENT_LENGTH = 4;
    private static final int HEADERS = 6;

    private static final int HAS_SEGMENT_LENGTH = 0x8000;
    private static final int HAS_DDP_HEADER = 0x4000;
    private static final int HAS_READ_REQUEST = 0x2000;

    /** The layer, the type and the code, as {@link TerminateError#value} has them. */
    public int error() {
        return buffer.getUnsignedShort(offset + ERROR);
    }

    /** Writes an error that no segment caused, and returns the length. */
    public int write(TerminateError error) {
        buffer.setShort(offset + ERROR, error.value()).setShort(offset + HEADER_CONTROL, 0);
        return LENGTH;
    }

    /** Writes an error with the headers of its segment, as many as are whole, and returns the length. */
    public int write(TerminateError error, ByteBuf segment, int segmentOffset, int segmentLength) {
        Ddp ddp = new Ddp();
        ddp.wrap(segment, segmentOffset);
        write(error);
        if (segmentLength < Ddp.TAGGED_LENGTH || segmentLength < ddp.length()) {
            return LENGTH;
        }
        boolean read = !ddp.tagged()
                && ddp.opcode() == RdmapOpcode.READ_REQUEST.code()
                && segmentLength >= ddp.length() + ReadRequest.LENGTH;
        int quoted = ddp.length() + (read ? ReadRequest.LENGTH : 0);
        buffer.setShort(offset + HEADER_CONTROL, HAS_SEGMENT_LENGTH | HAS_DDP_HEADER | (read ? HAS_READ_REQUEST : 0))
                .setShort(offset + SEGMENT_LENGTH, segmentLength)
                .setBytes(offset + HEADERS, segment, segmentOffset, quoted);
        return HEADERS + quoted;
    }
}
