package io.verbsim.sdk;

/**
 * Memory that a key reaches. The ranges that it gives are plain numbers and are not checked here: one that is out of
 * bounds, or whose key is no longer valid, fails in the device as it would on hardware.
 */
public abstract sealed class RegisteredMemory permits MemoryRegion, FastMapping {
    private final long address;
    private final long length;
    private final int lkey;
    private final int rkey;

    RegisteredMemory(long address, long length, int lkey, int rkey) {
        this.address = address;
        this.length = length;
        this.lkey = lkey;
        this.rkey = rkey;
    }

    /** The address by which the keys reach the first byte: the iova. */
    public final long address() {
        return address;
    }

    public final long length() {
        return length;
    }

    /** The key for requests of this node. */
    public final int lkey() {
        return lkey;
    }

    /** The key for a peer's requests. */
    public final int rkey() {
        return rkey;
    }

    /** All of it, for a local request. */
    public final Sge sge() {
        return sge(0, length);
    }

    /** Part of it, for a local request. */
    public final Sge sge(long offset, long length) {
        return new Sge(address + offset, length, lkey);
    }

    /** A place in it, for a peer's request. */
    public final RemoteAddress remote(long offset) {
        return new RemoteAddress(address + offset, rkey);
    }
}
