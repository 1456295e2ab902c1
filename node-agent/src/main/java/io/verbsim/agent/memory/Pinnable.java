package io.verbsim.agent.memory;

/** An address space in which memory can be registered. */
public interface Pinnable extends AddressSpace {
    /** Throws {@link MemoryFault} unless the whole range is mapped. */
    void require(long address, long length);

    /** Keeps a range that has passed {@link #require} from being freed. */
    void pin(long address);

    void unpin(long address);

    /** Holds the memory of a region. It throws as {@link #require} does. */
    default Translation hold(long address, long length) {
        return Translation.Range.pin(this, address, length);
    }
}
