package io.verbsim.agent.memory;

import java.util.Locale;
import java.util.Objects;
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
    int pd;
    private @Nullable Pinnable memory;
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
        this.pd = domain.number();
        this.memory = domain.memory();
        this.value = value;
    }

    /** The key with its current tag. */
    public int value() {
        return value;
    }

    public Kind kind() {
        return kind;
    }

    public int pd() {
        return pd;
    }

    public boolean isDestroyed() {
        return destroyed;
    }

    /** How many pages a fast-register region was allocated for. */
    public int maxPages() {
        return maxPages;
    }

    /** Whether it maps memory, which the methods after this one describe. */
    public boolean isMapped() {
        return translation != null;
    }

    public long iova() {
        return iova;
    }

    public long length() {
        return length;
    }

    public int access() {
        return access;
    }

    /** Where in memory an offset from the iova leads. One before it, within the first page, is allowed. */
    public long addressAt(long offset) {
        return Objects.requireNonNull(translation).address(offset);
    }

    /** That of a fast-register; otherwise 0. */
    public int pageShift() {
        return translation instanceof Translation.Pages pages ? pages.shift() : 0;
    }

    /** The key of the region that a window is bound to. */
    public int regionKey() {
        return binding().region().value;
    }

    /** Where a window starts, as the key of its region reaches it. */
    public long addressInRegion() {
        return binding().region().iova + binding().start();
    }

    /** How many bytes from this offset on lie next to each other in memory. */
    public long contiguousAt(long offset) {
        return Objects.requireNonNull(translation).contiguous(offset);
    }

    Pinnable memory() {
        return Objects.requireNonNull(memory);
    }

    /** A destroyed key is remembered for long, and its memory would keep the whole of its client on the heap. */
    void destroy(String how, long nowNs) {
        destroyed = true;
        revoke(how, nowNs);
        memory = null;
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
    public boolean covers(long address, long count) {
        long offset = address - iova;
        return Long.compareUnsigned(offset, length) <= 0 && Long.compareUnsigned(count, length - offset) <= 0;
    }

    private Translation.Window binding() {
        return (Translation.Window) Objects.requireNonNull(translation);
    }

    static String range(long address, long length) {
        return String.format(Locale.ROOT, "%s bytes at 0x%x", Long.toUnsignedString(length), address);
    }
}
