package io.verbsim.agent.memory;

/** An address space in which memory can be registered. */
public interface Pinnable extends AddressSpace {
    /** Throws {@link MemoryFault} unless the whole range is mapped. */
    void require(long address, long length);

    /** Keeps a range that has passed {@link #require} from being freed. */
    void pin(long address);

    void unpin(long address);
}
