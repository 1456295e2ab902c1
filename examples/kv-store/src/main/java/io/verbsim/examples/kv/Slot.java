package io.verbsim.examples.kv;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Optional;

/**
 * The layout of the table. A slot is a control word and two copies of its entry. The word has the lock's owner in its
 * low half and a version in its high half, and the version says which copy counts. A writer fills the other copy and
 * then raises the version, so one that dies half-way has spoilt nothing.
 */
final class Slot {
    static final int COUNT = 256;
    static final int COPY_BYTES = 2048;
    static final int BYTES = Long.BYTES + 2 * COPY_BYTES;

    static final long OWNER_MASK = 0xffff_ffffL;
    static final long ONE_VERSION = 1L << 32;

    /** The top bit of each half, out of which a masked fetch-add carries nothing. */
    static final long FIELD_TOPS = 1L << 63 | 1L << 31;

    private Slot() {}

    static long wordOffset(int slot) {
        return (long) slot * BYTES;
    }

    static long copyOffset(int slot, int version) {
        return wordOffset(slot) + Long.BYTES + (long) (version & 1) * COPY_BYTES;
    }

    static int owner(long word) {
        return (int) word;
    }

    static int version(long word) {
        return (int) (word >>> 32);
    }

    /** Two lengths, the key and the value. A key is never empty, so zeroed memory holds no entry. */
    record Entry(String key, String value) {
        private static final int ROOM = COPY_BYTES - 2 * Integer.BYTES;

        static Optional<Entry> decode(byte[] copy) {
            ByteBuffer in = ByteBuffer.wrap(copy);
            byte[] key = new byte[in.getInt()];
            byte[] value = new byte[in.getInt()];
            in.get(key).get(value);
            return key.length == 0
                    ? Optional.empty()
                    : Optional.of(new Entry(new String(key, UTF_8), new String(value, UTF_8)));
        }

        byte[] encode() {
            byte[] keyBytes = key.getBytes(UTF_8);
            byte[] valueBytes = value.getBytes(UTF_8);
            if (keyBytes.length == 0 || keyBytes.length + valueBytes.length > ROOM) {
                throw new IllegalArgumentException("An entry needs a key, and has at most " + ROOM + " bytes.");
            }
            return ByteBuffer.allocate(COPY_BYTES)
                    .putInt(keyBytes.length)
                    .putInt(valueBytes.length)
                    .put(keyBytes)
                    .put(valueBytes)
                    .array();
        }
    }
}
