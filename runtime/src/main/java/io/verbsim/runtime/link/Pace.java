package io.verbsim.runtime.link;

/** When one direction of a link with a rate is next free. It keeps fractions of a nanosecond, so no error adds up. */
public final class Pace {
    private static final long BIT_NANOSECONDS_PER_BYTE = Byte.SIZE * 1_000_000_000L;
    private static final int ETHERNET_MIN_FRAME = 60;

    /** Preamble, FCS and the gap between frames. */
    private static final int ETHERNET_FRAMING = 8 + 4 + 12;

    /** The delimiters at the start and the end of a packet. */
    private static final int INFINIBAND_FRAMING = 2;

    private final long bitsPerSecond;
    private long freeNs;
    private long remainder;

    public Pace(long bitsPerSecond) {
        this.bitsPerSecond = bitsPerSecond;
    }

    /** How much of the link a frame of this length takes. */
    public static int wireBytes(boolean ethernet, int length) {
        return ethernet ? Math.max(length, ETHERNET_MIN_FRAME) + ETHERNET_FRAMING : length + INFINIBAND_FRAMING;
    }

    /** Sends a frame after those before it, and returns when its last bit has left, rounded up. */
    public long send(long nowNs, boolean ethernet, int length) {
        if (nowNs > freeNs) {
            freeNs = nowNs;
            remainder = 0;
        }
        long work = wireBytes(ethernet, length) * BIT_NANOSECONDS_PER_BYTE + remainder;
        freeNs += work / bitsPerSecond;
        remainder = work % bitsPerSecond;
        return remainder == 0 ? freeNs : freeNs + 1;
    }

    /** How long the link stays busy, rounded down. */
    public long backlogNs(long nowNs) {
        return Math.max(0, freeNs - nowNs);
    }

    public long backlogBytes(long nowNs) {
        return (long) ((double) backlogNs(nowNs) * bitsPerSecond / BIT_NANOSECONDS_PER_BYTE);
    }

    /** Forgets what was waiting. */
    public void clear() {
        freeNs = 0;
    }
}
