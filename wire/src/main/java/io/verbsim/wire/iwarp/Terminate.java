package io.verbsim.wire.iwarp;

import io.netty.buffer.ByteBuf;
import io.verbsim.wire.Header;
import java.util.List;
import java.util.Map;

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

    private static final List<String> LAYERS = List.of("RDMAP", "DDP", "MPA");

    private static final Map<Integer, String> MEANINGS = Map.ofEntries(
            Map.entry(error(0, 0, 0), "local catastrophic error"),
            Map.entry(error(0, 1, 0), "invalid STag"),
            Map.entry(error(0, 1, 1), "base or bounds violation"),
            Map.entry(error(0, 1, 2), "access rights violation"),
            Map.entry(error(0, 1, 3), "STag not associated with the stream"),
            Map.entry(error(0, 1, 4), "tagged offset wraps"),
            Map.entry(error(0, 1, 9), "STag cannot be invalidated"),
            Map.entry(error(0, 2, 5), "invalid version"),
            Map.entry(error(0, 2, 6), "unexpected opcode"),
            Map.entry(error(0, 2, 9), "STag cannot be invalidated"),
            Map.entry(error(1, 0, 0), "local catastrophic error"),
            Map.entry(error(1, 1, 1), "base or bounds violation"),
            Map.entry(error(1, 1, 4), "invalid version"),
            Map.entry(error(1, 2, 1), "invalid queue number"),
            Map.entry(error(1, 2, 2), "no buffer available"),
            Map.entry(error(1, 2, 3), "MSN out of range"),
            Map.entry(error(1, 2, 4), "invalid message offset"),
            Map.entry(error(1, 2, 5), "message too long for the buffer"),
            Map.entry(error(1, 2, 6), "invalid version"),
            Map.entry(error(2, 0, 2), "CRC error"),
            Map.entry(error(2, 3, 2), "CRC error"));

    /** The first two bytes of the Terminate Control field. */
    public static int error(int layer, int type, int code) {
        return layer << 12 | type << 8 | code;
    }

    /** Such as "1/2/2 (DDP: no buffer available)", or the numbers alone for an error that is not known. */
    public static String describe(int error) {
        String numbers = (error >>> 12) + "/" + (error >>> 8 & 0xf) + "/" + (error & 0xff);
        String meaning = MEANINGS.get(error);
        return meaning == null ? numbers : numbers + " (" + LAYERS.get(error >>> 12) + ": " + meaning + ")";
    }

    public int error() {
        return buffer.getUnsignedShort(offset + ERROR);
    }

    /** Writes an error that no segment caused, and returns the length. */
    public int write(int error) {
        buffer.setShort(offset + ERROR, error).setShort(offset + HEADER_CONTROL, 0);
        return LENGTH;
    }

    /** Writes an error with the headers of its segment, as many as are whole, and returns the length. */
    public int write(int error, ByteBuf segment, int segmentOffset, int segmentLength) {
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
