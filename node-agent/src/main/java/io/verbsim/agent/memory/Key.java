package io.verbsim.agent.memory;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** One entry of the {@link KeyTable}: a memory region, a memory window or a PD's local DMA key. */
public final class Key {
    static final int TAG_BITS = 8;

    public enum Kind {
        REGION("an ordinary memory region"),
        FAST_REG("a fast-register region"),
        LOCAL_DMA("the local DMA key of a PD"),
        WINDOW_1("a type 1 window"),
        WINDOW_2("a type 2 window");

        private final String words;

        Kind(String words) {
            this.words = words;
        }

        public boolean isWindow() {
            return this == WINDOW_1 || this == WINDOW_2;
        }

        @Override
        public String toString() {
            return words;
        }
    }

    /** How a key stopped working, kept so that a later use of it can be explained. */
    record Revocation(int key, String how, long timeNs) {}

    final Kind kind;
    final Domain domain;
    int value;
    int maxPages;

    /** Null while the key maps nothing. */
    @Nullable
    Translation translation;

    long iova;
    long length;
    int access;
    int windows;

    @Nullable
    Accessor boundBy;

    @Nullable
    Revocation revocation;

    boolean destroyed;

    Key(Kind kind, Domain domain, int value) {
        this.kind = kind;
        this.domain = domain;
        this.value = value;
    }

    /** The key with its current tag. */
    public int value() {
        return value;
    }

    public Kind kind() {
        return kind;
    }

    void map(Translation translation, long iova, long length, int access) {
        this.translation = translation;
        this.iova = iova;
        this.length = length;
        this.access = access;
    }

    void revoke(String how, long nowNs) {
        if (translation != null) {
            translation.release();
        }
        if (translation != null || destroyed) {
            revocation = new Revocation(value, how, nowNs);
        }
        translation = null;
        boundBy = null;
    }

    /** In unsigned arithmetic, so that no range wraps back in. */
    boolean covers(long address, long count) {
        long offset = address - iova;
        return Long.compareUnsigned(offset, length) <= 0 && Long.compareUnsigned(count, length - offset) <= 0;
    }

    static String range(long address, long length) {
        return String.format(Locale.ROOT, "%s bytes at 0x%x", Long.toUnsignedString(length), address);
    }
}
