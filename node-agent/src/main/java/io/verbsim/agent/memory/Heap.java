package io.verbsim.agent.memory;

/** An address space from which memory can be allocated. */
public interface Heap extends AddressSpace {
    /**
     * Returns the address of zeroed, page-aligned memory.
     *
     * @throws Refused with ENOMEM past the quota
     */
    long allocate(long length);

    void free(long address);
}
