package io.verbsim.wire;

/** An Ethernet II header, with or without an 802.1Q tag. */
public final class Ethernet extends Header {
    public static final int LENGTH = 14;
    public static final int TAG_LENGTH = 4;
    public static final int TYPE_IPV4 = 0x0800;

    public static final int TYPE_ROCE_V1 = 0x8915;

    /** The id above it is reserved. */
    public static final int MAX_VLAN = 4094;

    private static final int TYPE_VLAN = 0x8100;
    private static final int VLAN_MASK = 0xfff;
    private static final int PRIORITY_SHIFT = 13;

    private static final int DESTINATION = 0;
    private static final int SOURCE = 6;
    private static final int TYPE = 12;
    private static final int TAG_CONTROL = 14;

    public long destination() {
        return Mac.get(buffer, offset + DESTINATION);
    }

    public long source() {
        return Mac.get(buffer, offset + SOURCE);
    }

    public boolean tagged() {
        return buffer.getUnsignedShort(offset + TYPE) == TYPE_VLAN;
    }

    public int length() {
        return tagged() ? LENGTH + TAG_LENGTH : LENGTH;
    }

    /** Zero if untagged. */
    public int vlan() {
        return tagged() ? buffer.getUnsignedShort(offset + TAG_CONTROL) & VLAN_MASK : 0;
    }

    /** Zero if untagged. */
    public int priority() {
        return tagged() ? buffer.getUnsignedShort(offset + TAG_CONTROL) >>> PRIORITY_SHIFT : 0;
    }

    /** The type of what follows the header and its tag. */
    public int type() {
        return buffer.getUnsignedShort(offset + length() - Short.BYTES);
    }

    /** Writes the whole header, with a tag unless the VLAN is zero. */
    public void write(long destination, long source, int vlan, int priority, int type) {
        Mac.set(buffer, offset + DESTINATION, destination);
        Mac.set(buffer, offset + SOURCE, source);
        if (vlan == 0) {
            buffer.setShort(offset + TYPE, type);
        } else {
            buffer.setShort(offset + TYPE, TYPE_VLAN)
                    .setShort(offset + TAG_CONTROL, priority << PRIORITY_SHIFT | vlan)
                    .setShort(offset + TYPE + TAG_LENGTH, type);
        }
    }
}
