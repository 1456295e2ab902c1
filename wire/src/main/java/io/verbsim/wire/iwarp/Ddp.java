package io.verbsim.wire.iwarp;

import io.verbsim.wire.Header;

/** The header of a DDP segment, tagged or untagged, with the fields that RDMAP keeps inside it. */
public final class Ddp extends Header {
    public static final int TAGGED_LENGTH = 14;
    public static final int UNTAGGED_LENGTH = 18;

    /** Of both DDP and RDMAP. */
    public static final int VERSION = 1;

    public static final int SEND_QUEUE = 0;
    public static final int READ_QUEUE = 1;
    public static final int TERMINATE_QUEUE = 2;

    private static final int CONTROL = 0;
    private static final int RDMAP_CONTROL = 1;
    private static final int STAG = 2;
    private static final int TAGGED_OFFSET = 6;
    private static final int QUEUE = 6;
    private static final int MSN = 10;
    private static final int MESSAGE_OFFSET = 14;

    private static final int TAGGED_FLAG = 0x80;
    private static final int LAST_FLAG = 0x40;
    private static final int RDMAP_VERSION_SHIFT = 6;

    public boolean tagged() {
        return (buffer.getByte(offset + CONTROL) & TAGGED_FLAG) != 0;
    }

    public boolean last() {
        return (buffer.getByte(offset + CONTROL) & LAST_FLAG) != 0;
    }

    public int length() {
        return tagged() ? TAGGED_LENGTH : UNTAGGED_LENGTH;
    }

    public int version() {
        return bits(CONTROL, 0, 2);
    }

    public int rdmapVersion() {
        return bits(RDMAP_CONTROL, RDMAP_VERSION_SHIFT, 2);
    }

    public int opcode() {
        return bits(RDMAP_CONTROL, 0, 4);
    }

    /** Where a tagged segment goes, or which key a send invalidates. */
    public int stag() {
        return buffer.getInt(offset + STAG);
    }

    public long taggedOffset() {
        return buffer.getLong(offset + TAGGED_OFFSET);
    }

    public int queue() {
        return buffer.getInt(offset + QUEUE);
    }

    /** Each queue numbers its messages from 1. */
    public int msn() {
        return buffer.getInt(offset + MSN);
    }

    public long messageOffset() {
        return buffer.getUnsignedInt(offset + MESSAGE_OFFSET);
    }

    public void writeTagged(RdmapOpcode opcode, boolean last, int stag, long taggedOffset) {
        writeCommon(opcode, last, stag);
        buffer.setLong(offset + TAGGED_OFFSET, taggedOffset);
    }

    public void writeUntagged(RdmapOpcode opcode, boolean last, int stagToInvalidate, int msn, long messageOffset) {
        writeCommon(opcode, last, stagToInvalidate);
        buffer.setInt(offset + QUEUE, opcode.queue()).setInt(offset + MSN, msn).setInt(offset + MESSAGE_OFFSET, (int)
                messageOffset);
    }

    private void writeCommon(RdmapOpcode opcode, boolean last, int stag) {
        buffer.setByte(offset + CONTROL, (opcode.isTagged() ? TAGGED_FLAG : 0) | (last ? LAST_FLAG : 0) | VERSION)
                .setByte(offset + RDMAP_CONTROL, VERSION << RDMAP_VERSION_SHIFT | opcode.code())
                .setInt(offset + STAG, stag);
    }
}
