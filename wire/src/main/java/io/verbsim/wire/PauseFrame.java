package io.verbsim.wire;

import io.netty.buffer.ByteBuf;

/** A frame of priority flow control, IEEE 802.1Qbb. It has no VLAN tag, and no switch forwards it. */
public final class PauseFrame extends Header {
    public static final int LENGTH = 60;

    /** The time of an XOFF. That of an XON is zero. */
    public static final int LONGEST = 0xffff;

    private static final long GROUP = 0x0180_c200_0001L;
    private static final int TYPE_MAC_CONTROL = 0x8808;
    private static final int CLASS_BASED_PAUSE = 0x0101;
    private static final long QUANTUM_BIT_NANOSECONDS = 512 * 1_000_000_000L;

    private static final int DESTINATION = 0;
    private static final int SOURCE = 6;
    private static final int TYPE = 12;
    private static final int OPCODE = 14;
    private static final int ENABLED = 16;
    private static final int TIMES = 18;

    /** How long so many quanta of 512 bit times last. */
    public static long nanoseconds(int quanta, long bitsPerSecond) {
        return quanta * QUANTUM_BIT_NANOSECONDS / bitsPerSecond;
    }

    /** Wraps the frame, and returns whether it is one. No InfiniBand frame can be, as its link version would be 1. */
    public boolean matches(ByteBuf frame, int start, int length) {
        wrap(frame, start);
        return length == LENGTH
                && Mac.get(buffer, offset + DESTINATION) == GROUP
                && buffer.getUnsignedShort(offset + TYPE) == TYPE_MAC_CONTROL
                && buffer.getUnsignedShort(offset + OPCODE) == CLASS_BASED_PAUSE;
    }

    /** Writes the whole frame, for one priority. */
    public void write(long source, int priority, int quanta) {
        buffer.setZero(offset, LENGTH);
        Mac.set(buffer, offset + DESTINATION, GROUP);
        Mac.set(buffer, offset + SOURCE, source);
        buffer.setShort(offset + TYPE, TYPE_MAC_CONTROL)
                .setShort(offset + OPCODE, CLASS_BASED_PAUSE)
                .setShort(offset + ENABLED, 1 << priority)
                .setShort(offset + TIMES + priority * Short.BYTES, quanta);
    }

    public boolean concerns(int priority) {
        return (buffer.getUnsignedShort(offset + ENABLED) & 1 << priority) != 0;
    }

    public int quanta(int priority) {
        return buffer.getUnsignedShort(offset + TIMES + priority * Short.BYTES);
    }
}
