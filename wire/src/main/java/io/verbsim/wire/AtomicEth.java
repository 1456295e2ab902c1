package io.verbsim.wire;

/** The atomic extended transport header. The two masks follow it only in masked atomics. */
public final class AtomicEth extends Header {
    public static final int LENGTH = 28;
    public static final int MASKS_LENGTH = 16;

    private static final int ADDRESS = 0;
    private static final int RKEY = 8;
    private static final int SWAP_OR_ADD = 12;
    private static final int COMPARE = 20;
    private static final int SWAP_MASK = 28;
    private static final int COMPARE_MASK = 36;

    public long address() {
        return buffer.getLong(offset + ADDRESS);
    }

    public AtomicEth address(long value) {
        buffer.setLong(offset + ADDRESS, value);
        return this;
    }

    public int rkey() {
        return buffer.getInt(offset + RKEY);
    }

    public AtomicEth rkey(int value) {
        buffer.setInt(offset + RKEY, value);
        return this;
    }

    public long swapOrAdd() {
        return buffer.getLong(offset + SWAP_OR_ADD);
    }

    public AtomicEth swapOrAdd(long value) {
        buffer.setLong(offset + SWAP_OR_ADD, value);
        return this;
    }

    public long compare() {
        return buffer.getLong(offset + COMPARE);
    }

    public AtomicEth compare(long value) {
        buffer.setLong(offset + COMPARE, value);
        return this;
    }

    public long swapMask() {
        return buffer.getLong(offset + SWAP_MASK);
    }

    public AtomicEth swapMask(long value) {
        buffer.setLong(offset + SWAP_MASK, value);
        return this;
    }

    public long compareMask() {
        return buffer.getLong(offset + COMPARE_MASK);
    }

    public AtomicEth compareMask(long value) {
        buffer.setLong(offset + COMPARE_MASK, value);
        return this;
    }
}
