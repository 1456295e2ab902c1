package io.verbsim.agent.device.mlx4.format;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.format.CqeOwner;
import io.verbsim.agent.device.format.Syndromes;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.v1.WcStatus;
import io.verbsim.wire.LinkLayer;
import java.util.Objects;

/** A working copy of one CQE. */
public final class CqEntry implements CqeOwner {
    public static final int LENGTH = 32;
    public static final long TIMESTAMP_MASK = (1L << 48) - 1;

    private static final int VLAN_FLAG = 0;
    private static final int QP_NUMBER = 1;
    private static final int IMMEDIATE = 4;
    private static final int GRH_AND_PATH_BITS = 8;
    private static final int SOURCE_QP = 9;
    private static final int LEVEL_AND_VLAN = 12;
    private static final int SOURCE_LID = 14;
    private static final int TIMESTAMP_HIGH = 12;
    private static final int CHECKSUM_STATUS = 16;
    private static final int BYTE_COUNT = 20;
    private static final int WQE_INDEX = 24;
    private static final int VENDOR_ERROR = 26;
    private static final int SYNDROME = 27;
    private static final int LAST_WORD = 28;
    private static final int TIMESTAMP_LOW = 29;
    private static final int KIND = 31;

    private static final int TAGGED = 0x20;
    private static final int VLAN_MASK = 0xfff;
    private static final int PKEY_INDEX_MASK = 0x7f;
    private static final int GRH = 0x80;
    private static final int CHECKSUMS_OK = 1 << 28 | 1 << 22 | 1 << 2;
    private static final int OWNER = 0x80;
    private static final int SEND = 0x40;
    private static final int OPCODE_MASK = 0x1f;
    private static final int ERROR = 0x1e;
    private static final int RESIZE = 0x16;
    private static final int GENERAL_ERROR = 0xff;

    private final ByteBuf bytes = Unpooled.wrappedBuffer(new byte[LENGTH]);

    /** Whether the adapter has written the entry at an index. */
    public static boolean isValid(AddressSpace rings, CqLayout layout, int index) {
        boolean owner = (rings.readInt(layout.entryAddress(index) + LAST_WORD) & OWNER) != 0;
        return owner == layout.ring().onOddLap(index);
    }

    public static void invalidate(AddressSpace rings, CqLayout layout, int index) {
        rings.writeInt(layout.entryAddress(index) + LAST_WORD, layout.ring().onOddLap(index) ? 0 : OWNER);
    }

    public void load(AddressSpace rings, CqLayout layout, int index) {
        rings.read(layout.entryAddress(index), bytes, 0, LENGTH);
    }

    /** Makes this the valid entry at an index. The word with the owner bit goes last. */
    public void store(AddressSpace rings, CqLayout layout, int index) {
        long address = layout.entryAddress(index);
        rings.write(address, bytes, 0, LAST_WORD);
        rings.writeInt(
                address + LAST_WORD,
                (bytes.getInt(LAST_WORD) & ~OWNER) | (layout.ring().onOddLap(index) ? OWNER : 0));
    }

    /** Starts a new entry, with all else zero. */
    public void begin(int qpNumber, boolean send, int wqeIndex) {
        bytes.setZero(0, LENGTH)
                .setMedium(QP_NUMBER, qpNumber)
                .setShort(WQE_INDEX, wqeIndex)
                .setByte(KIND, send ? SEND : 0);
    }

    /** Starts the entry that tells the driver that later ones are in another ring. */
    public void beginResize() {
        begin(0, false, 0);
        opcode(RESIZE);
    }

    boolean owner() {
        return (bytes.getByte(KIND) & OWNER) != 0;
    }

    @Override
    public int qpNumber() {
        return bytes.getUnsignedMedium(QP_NUMBER);
    }

    @Override
    public boolean isSend() {
        return (bytes.getByte(KIND) & SEND) != 0;
    }

    @Override
    public int wqeIndex() {
        return bytes.getUnsignedShort(WQE_INDEX);
    }

    public int opcode() {
        return bytes.getByte(KIND) & OPCODE_MASK;
    }

    public void opcode(int value) {
        bytes.setByte(KIND, (bytes.getByte(KIND) & ~OPCODE_MASK) | value);
    }

    public boolean isError() {
        return opcode() == ERROR;
    }

    int syndrome() {
        return bytes.getUnsignedByte(SYNDROME);
    }

    /** Of an error. */
    public WcStatus status() {
        return Objects.requireNonNullElse(Syndromes.STATUSES.get(syndrome()), WcStatus.WC_STATUS_GENERAL_ERR);
    }

    public int vendorError() {
        return bytes.getUnsignedByte(VENDOR_ERROR);
    }

    /** The vendor codes are those that Mellanox cards are seen to report. */
    public void error(WcStatus status) {
        int vendorError = switch (status) {
            case WC_STATUS_WR_FLUSH_ERR -> 0xf9;
            case WC_STATUS_REM_ACCESS_ERR -> 0x88;
            case WC_STATUS_RETRY_EXC_ERR -> 0x81;
            default -> 0;
        };
        opcode(ERROR);
        bytes.setByte(VENDOR_ERROR, vendorError)
                .setByte(
                        SYNDROME,
                        Objects.requireNonNullElse(Syndromes.STATUSES.inverse().get(status), GENERAL_ERROR));
    }

    public int byteCount() {
        return bytes.getInt(BYTE_COUNT);
    }

    public void byteCount(int value) {
        bytes.setInt(BYTE_COUNT, value);
    }

    /** The immediate, the invalidated key, or else the P_Key index. */
    public int immediate() {
        return bytes.getInt(IMMEDIATE);
    }

    public void immediate(int value) {
        bytes.setInt(IMMEDIATE, value);
    }

    public int pkeyIndex() {
        return immediate() & PKEY_INDEX_MASK;
    }

    public boolean hasGrh() {
        return (bytes.getByte(GRH_AND_PATH_BITS) & GRH) != 0;
    }

    public int pathBits() {
        return bytes.getUnsignedByte(GRH_AND_PATH_BITS) & ~GRH;
    }

    public int sourceQp() {
        return bytes.getUnsignedMedium(SOURCE_QP);
    }

    public int sourceLid() {
        return bytes.getUnsignedShort(SOURCE_LID);
    }

    public int serviceLevel(LinkLayer link) {
        return bytes.getUnsignedShort(LEVEL_AND_VLAN) >>> levelShift(link);
    }

    public boolean isTagged() {
        return (bytes.getByte(VLAN_FLAG) & TAGGED) != 0;
    }

    public int vlan() {
        return bytes.getShort(LEVEL_AND_VLAN) & VLAN_MASK;
    }

    /** Says where a datagram came from. Part of that lies where other entries have the timestamp. */
    public void source(Cqe datagram, LinkLayer link) {
        bytes.setByte(VLAN_FLAG, datagram.vlan == 0 ? 0 : TAGGED)
                .setByte(GRH_AND_PATH_BITS, (datagram.hasGrh ? GRH : 0) | datagram.destinationPathBits)
                .setMedium(SOURCE_QP, datagram.sourceQp)
                .setShort(LEVEL_AND_VLAN, datagram.serviceLevel << levelShift(link) | datagram.vlan)
                .setShort(SOURCE_LID, datagram.sourceLid);
    }

    public boolean checksumsOk() {
        return (bytes.getInt(CHECKSUM_STATUS) & CHECKSUMS_OK) == CHECKSUMS_OK;
    }

    public long timestamp() {
        return bytes.getUnsignedInt(TIMESTAMP_HIGH) << Short.SIZE | bytes.getUnsignedShort(TIMESTAMP_LOW);
    }

    public void timestamp(long ns) {
        bytes.setInt(TIMESTAMP_HIGH, (int) (ns >>> Short.SIZE)).setShort(TIMESTAMP_LOW, (int) ns);
    }

    /** A service level has four bits, and an Ethernet priority three. */
    private static int levelShift(LinkLayer link) {
        return Short.SIZE - (link == LinkLayer.ETHERNET ? 3 : 4);
    }
}
