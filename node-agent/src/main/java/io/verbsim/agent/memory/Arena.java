package io.verbsim.agent.memory;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.table.NumberMap;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.ErrorNumber;

/**
 * Off-heap memory of one context. Allocations lie 16 GiB apart and addresses are not reused, so an access that runs
 * off the end of one, or comes after it was freed, faults rather than hitting another.
 */
public final class Arena implements Heap, Pinnable, AutoCloseable {
    public static final int PAGE_SIZE = 4096;
    private static final int SLOT_SHIFT = 34;
    private static final long MAX_LENGTH = 1L << (SLOT_SHIFT - 1);
    private static final long OFFSET_MASK = (1L << SLOT_SHIFT) - 1;
    private static final int LAST_SLOT = (1 << (Long.SIZE - SLOT_SHIFT - 1)) - 1;

    private final NumberMap<Allocation> allocations = new NumberMap<>();
    private final Quota quota;
    private final Runnable onWrite;
    private int nextSlot;

    /** Different first slots give different addresses, so that one context's address is not valid in the next. */
    public Arena(Quota quota, int firstSlot, Runnable onWrite) {
        this.quota = quota;
        this.nextSlot = firstSlot;
        this.onWrite = onWrite;
    }

    @Override
    public long allocate(long length) {
        if (length <= 0 || length > MAX_LENGTH) {
            Reason reason = Reason.of(
                    MemoryCause.MEMORY_QUOTA,
                    "a buffer holds from 1 to %d bytes, not %s",
                    MAX_LENGTH,
                    Long.toUnsignedString(length));
            throw Refused.of(length == 0 ? ErrorNumber.ERROR_NUMBER_EINVAL : ErrorNumber.ERROR_NUMBER_ENOMEM, reason);
        }
        if (nextSlot == LAST_SLOT) {
            throw Refused.noMemory(MemoryCause.MEMORY_QUOTA, "the context has used up its addresses; open a new one");
        }
        quota.charge(inPages(length));
        allocations.put(nextSlot, new Allocation(length));
        return (long) nextSlot++ << SLOT_SHIFT;
    }

    @Override
    public void free(long address) {
        Allocation allocation = allocations.find(slot(address));
        if (allocation == null || (address & OFFSET_MASK) != 0) {
            throw Refused.invalid(MemoryCause.NO_SUCH_BUFFER, "no buffer of this context starts at 0x%x", address);
        }
        if (allocation.pins > 0) {
            throw Refused.busy(
                    MemoryCause.BUFFER_IN_USE, "the buffer at 0x%x is still part of a memory region", address);
        }
        allocations.remove(slot(address));
        release(allocation);
    }

    @Override
    public void read(long address, ByteBuf into, int index, int length) {
        find(address, length).read(address & OFFSET_MASK, into, index, length);
    }

    @Override
    public void write(long address, ByteBuf from, int index, int length) {
        find(address, length).write(address & OFFSET_MASK, from, index, length);
        onWrite.run();
    }

    @Override
    public int readInt(long address) {
        return find(address, Integer.BYTES).readInt(address & OFFSET_MASK);
    }

    @Override
    public void writeInt(long address, int value) {
        find(address, Integer.BYTES).writeInt(address & OFFSET_MASK, value);
        onWrite.run();
    }

    @Override
    public void require(long address, long length) {
        find(address, length);
    }

    @Override
    public void pin(long address) {
        find(address, 0).pins++;
    }

    @Override
    public void unpin(long address) {
        find(address, 0).pins--;
    }

    @Override
    public void close() {
        allocations.values().forEach(this::release);
        allocations.clear();
    }

    private Allocation find(long address, long length) {
        Allocation allocation = allocations.find(slot(address));
        if (allocation == null || length < 0 || length > allocation.length() - (address & OFFSET_MASK)) {
            String range = Key.range(address, length);
            throw new MemoryFault(
                    allocation == null
                            ? Reason.of(MemoryCause.NO_SUCH_BUFFER, "%s are in no buffer of this context", range)
                            : Reason.of(
                                    MemoryCause.NO_SUCH_BUFFER,
                                    "%s run past the end of the buffer of %s",
                                    range,
                                    Key.range(address & ~OFFSET_MASK, allocation.length())));
        }
        return allocation;
    }

    private void release(Allocation allocation) {
        allocation.release();
        quota.refund(inPages(allocation.length()));
    }

    private static int slot(long address) {
        return (int) (address >>> SLOT_SHIFT);
    }

    private static long inPages(long length) {
        return (length + PAGE_SIZE - 1) & -PAGE_SIZE;
    }
}
