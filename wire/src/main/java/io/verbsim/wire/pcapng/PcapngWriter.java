package io.verbsim.wire.pcapng;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.verbsim.wire.LinkLayer;

/** Appends little-endian blocks to a buffer, which its owner may empty between calls. Times are in nanoseconds. */
public final class PcapngWriter {
    /**
     * Where frames are seen.
     *
     * @param id its place among the interfaces of the file, from zero
     * @param snapLength the most bytes that are kept of a frame
     */
    public record Interface(int id, LinkLayer linkLayer, int snapLength) {}

    private static final int SECTION_HEADER = 0x0a0d0d0a;
    private static final int INTERFACE_DESCRIPTION = 1;
    private static final int INTERFACE_STATISTICS = 5;
    private static final int ENHANCED_PACKET = 6;

    private static final int BYTE_ORDER_MAGIC = 0x1a2b3c4d;
    private static final int MAJOR_VERSION = 1;
    private static final int MINOR_VERSION = 0;
    private static final long UNKNOWN_SECTION_LENGTH = -1;

    private static final int END_OF_OPTIONS = 0;
    private static final int OPT_COMMENT = 1;
    private static final int SHB_USERAPPL = 4;
    private static final int IF_NAME = 2;
    private static final int IF_DESCRIPTION = 3;
    private static final int IF_TSRESOL = 9;
    private static final int ISB_STARTTIME = 2;
    private static final int ISB_ENDTIME = 3;
    private static final int ISB_IFRECV = 4;
    private static final int ISB_IFDROP = 5;

    private static final int LINKTYPE_ETHERNET = 1;

    /** Wireshark decodes InfiniBand inside ERF records, and not under LINKTYPE_INFINIBAND. */
    private static final int LINKTYPE_ERF = 197;

    private static final int ERF_HEADER_LENGTH = 16;
    private static final int ERF_TYPE_INFINIBAND = 21;
    private static final int ERF_VARYING_LENGTH = 0x04;

    private static final int DECIMAL_PLACES = 9;
    private static final long NS_PER_SECOND = 1_000_000_000;

    /** An option's length has 16 bits, and a char takes up to three bytes. */
    private static final int MAX_TEXT_CHARS = 0xffff / 3;

    private final ByteBuf out;
    private int interfaces;

    /** Begins the file with its section header. */
    public PcapngWriter(ByteBuf out, String application) {
        this.out = out;
        int block = begin(SECTION_HEADER);
        out.writeIntLE(BYTE_ORDER_MAGIC)
                .writeShortLE(MAJOR_VERSION)
                .writeShortLE(MINOR_VERSION)
                .writeLongLE(UNKNOWN_SECTION_LENGTH);
        text(SHB_USERAPPL, application);
        end(block);
    }

    public Interface addInterface(LinkLayer linkLayer, int snapLength, String name, String description) {
        boolean erf = linkLayer == LinkLayer.INFINIBAND;
        int block = begin(INTERFACE_DESCRIPTION);
        out.writeShortLE(erf ? LINKTYPE_ERF : LINKTYPE_ETHERNET)
                .writeShortLE(0)
                .writeIntLE(snapLength + (erf ? ERF_HEADER_LENGTH : 0));
        text(IF_NAME, name);
        text(IF_DESCRIPTION, description);
        option(IF_TSRESOL, Byte.BYTES).writeByte(DECIMAL_PLACES);
        pad(Byte.BYTES);
        end(block);
        return new Interface(interfaces++, linkLayer, snapLength);
    }

    /** An empty comment is left out. */
    public void frame(Interface on, long timeNs, ByteBuf buffer, int offset, int length, String comment) {
        int kept = Math.min(length, on.snapLength);
        int header = on.linkLayer == LinkLayer.INFINIBAND ? ERF_HEADER_LENGTH : 0;
        int block = begin(ENHANCED_PACKET);
        out.writeIntLE(on.id);
        time(timeNs);
        out.writeIntLE(header + kept).writeIntLE(header + length);
        if (header != 0) {
            erfHeader(timeNs, kept, length);
        }
        out.writeBytes(buffer, offset, kept);
        pad(header + kept);
        text(OPT_COMMENT, comment);
        end(block);
    }

    /**
     * Says what became of an interface's frames.
     *
     * @param seen including those that were missed
     */
    public void statistics(Interface on, long startNs, long endNs, long seen, long missed) {
        int block = begin(INTERFACE_STATISTICS);
        out.writeIntLE(on.id);
        time(endNs);
        option(ISB_STARTTIME, Long.BYTES);
        time(startNs);
        option(ISB_ENDTIME, Long.BYTES);
        time(endNs);
        option(ISB_IFRECV, Long.BYTES).writeLongLE(seen);
        option(ISB_IFDROP, Long.BYTES).writeLongLE(missed);
        end(block);
    }

    /** Wireshark prefers this time, in 32.32 fixed point, to the block's. Rounding up keeps its nanosecond. */
    private void erfHeader(long timeNs, int kept, int length) {
        long fraction = (((timeNs % NS_PER_SECOND) << Integer.SIZE) + NS_PER_SECOND - 1) / NS_PER_SECOND;
        int lossCounter = 0;
        out.writeIntLE((int) fraction)
                .writeIntLE((int) (timeNs / NS_PER_SECOND))
                .writeByte(ERF_TYPE_INFINIBAND)
                .writeByte(ERF_VARYING_LENGTH)
                .writeShort(ERF_HEADER_LENGTH + kept)
                .writeShort(lossCounter)
                .writeShort(length);
    }

    private int begin(int type) {
        int block = out.writerIndex();
        out.writeIntLE(type).writeIntLE(0);
        return block;
    }

    private void end(int block) {
        option(END_OF_OPTIONS, 0);
        int length = out.writerIndex() + Integer.BYTES - block;
        out.writeIntLE(length).setIntLE(block + Integer.BYTES, length);
    }

    private ByteBuf option(int code, int length) {
        return out.writeShortLE(code).writeShortLE(length);
    }

    private void text(int code, String text) {
        if (!text.isEmpty()) {
            byte[] bytes =
                    text.substring(0, Math.min(text.length(), MAX_TEXT_CHARS)).getBytes(UTF_8);
            option(code, bytes.length).writeBytes(bytes);
            pad(bytes.length);
        }
    }

    private void time(long timeNs) {
        out.writeIntLE((int) (timeNs >>> Integer.SIZE)).writeIntLE((int) timeNs);
    }

    private void pad(int length) {
        out.writeZero(-length & (Integer.BYTES - 1));
    }
}
