package io.verbsim.agent.memory;

/** What a fast-register or a bind asks of a key. An adapter fills it in; the key table judges it. */
public final class Mapping {
    /** The key with its new tag. */
    public int key;

    /** The iova of a fast-register, or where in the region a window starts. */
    public long address;

    public long length;

    /** {@link Access} bits. */
    public int access;

    /** For a fast-register. */
    public int pageShift;

    /** For a fast-register: the page addresses, which the key table copies. */
    public long[] pages = {};

    /** For a bind: the key of the region. */
    public int regionKey;

    /** For a bind. */
    public boolean type2;
}
