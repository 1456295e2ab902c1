package io.verbsim.agent.memory;

import java.util.Arrays;

/** A reusable scatter or gather list. An entry names registered memory, or inline bytes that lie in the ring. */
public final class SgeList {
    /** In place of a key, since no unsigned one equals it. */
    private static final long INLINE = -1;

    private long[] addresses = new long[2];
    private long[] lengths = new long[2];
    private long[] keys = new long[2];
    private int count;
    private long totalLength;

    public void clear() {
        count = 0;
        totalLength = 0;
    }

    /** An empty entry is left out, so its key is never checked. */
    public void add(long address, long length, int lkey) {
        append(address, length, Integer.toUnsignedLong(lkey));
    }

    public void addInline(long ringAddress, int length) {
        append(ringAddress, length, INLINE);
    }

    public int count() {
        return count;
    }

    public long totalLength() {
        return totalLength;
    }

    public long address(int entry) {
        return addresses[entry];
    }

    public long length(int entry) {
        return lengths[entry];
    }

    public int lkey(int entry) {
        return (int) keys[entry];
    }

    public boolean isInline(int entry) {
        return keys[entry] == INLINE;
    }

    private void append(long address, long length, long key) {
        if (length == 0) {
            return;
        }
        if (count == addresses.length) {
            addresses = Arrays.copyOf(addresses, 2 * count);
            lengths = Arrays.copyOf(lengths, 2 * count);
            keys = Arrays.copyOf(keys, 2 * count);
        }
        addresses[count] = address;
        lengths[count] = length;
        keys[count++] = key;
        totalLength += length;
    }
}
