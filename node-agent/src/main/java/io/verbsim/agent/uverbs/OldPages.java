package io.verbsim.agent.uverbs;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.check.CheckCause;
import io.verbsim.agent.memory.Arena;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.agent.memory.Quota;
import io.verbsim.agent.table.NumberMap;
import io.verbsim.runtime.incident.IncidentSink;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.incident.Words;
import io.verbsim.runtime.local.ProcessMemory;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.v1.IncidentKind;
import org.jspecify.annotations.Nullable;

/**
 * The pages that a program has unmapped or replaced while regions still held them. They lie at negative addresses, which no
 * program has. They count against the context's quota, past which they read as zeros and take no writes.
 */
final class OldPages {
    private static final int BLOCK_SHIFT = 32;
    private static final int COPY_BYTES = 64 << 10;
    private static final long NO_MEMORY = 0;

    /** The pages that went together. */
    private static final class Block {
        final long addressInProgram;
        final long lostNs;
        long copy = NO_MEMORY;

        /** For shared pages, which need no copy: their second mapping in the program, and what unmaps it. */
        long second;

        @Nullable
        Runnable unmap;

        int holders = 1;
        boolean reported;

        Block(long addressInProgram, long lostNs) {
            this.addressInProgram = addressInProgram;
            this.lostNs = lostNs;
        }
    }

    private final NumberMap<Block> blocks = new NumberMap<>();
    private final Arena copies;
    private final Scheduler scheduler;
    private final IncidentSink incidents;
    private int made;
    private boolean unseenLossReported;

    OldPages(Quota quota, Scheduler scheduler, IncidentSink incidents) {
        this.copies = new Arena(quota, 1, () -> {});
        this.scheduler = scheduler;
        this.incidents = incidents;
    }

    static boolean covers(long address) {
        return address < 0;
    }

    /**
     * Returns the address of new old pages, which the caller must {@link #release}.
     *
     * @param source where their bytes are in the program, or 0 if that is not known
     */
    long add(long start, int length, ProcessMemory program, long source) {
        Block block = new Block(start, scheduler.nowNs());

        try {
            block.copy = copies.allocate(length);
        } catch (Refused overQuota) {
            block.copy = NO_MEMORY;
        }
        if (block.copy != NO_MEMORY && source != 0) {
            copy(program, source, block.copy, length);
        }
        return enter(block);
    }

    /** As {@link #add}, for pages that the program still has at a second address. */
    long addShared(long start, long second, Runnable unmap) {
        Block block = new Block(start, scheduler.nowNs());
        block.second = second;
        block.unmap = unmap;
        return enter(block);
    }

    private long enter(Block block) {
        made = (made + 1) & Integer.MAX_VALUE;
        blocks.put(made, block);
        return Long.MIN_VALUE | (long) made << BLOCK_SHIFT;
    }

    /** Where the bytes at an address of a region lie: in the program, or in a copy here. A use of old pages is recorded. */
    long locate(long address, int length, String how) {
        if (!covers(address)) {
            return address;
        }
        Block block = used(address, length, how);
        return block.unmap == null ? address : block.second + (int) address;
    }

    void retain(long address) {
        blocks.get(number(address)).holders++;
    }

    void release(long address) {
        Block block = blocks.get(number(address));
        if (--block.holders == 0) {
            blocks.remove(number(address));
            if (block.copy != NO_MEMORY) {
                copies.free(block.copy);
            }
            if (block.unmap != null) {
                block.unmap.run();
            }
        }
    }

    void read(long address, ByteBuf into, int index, int length) {
        Block block = blocks.get(number(address));
        if (block.copy == NO_MEMORY) {
            into.setZero(index, length);
        } else {
            copies.read(block.copy + (int) address, into, index, length);
        }
    }

    void write(long address, ByteBuf from, int index, int length) {
        Block block = blocks.get(number(address));
        if (block.copy != NO_MEMORY) {
            copies.write(block.copy + (int) address, from, index, length);
        }
    }

    /** A store has found no pages, as the program has unmapped them without the library's knowledge. It is said once. */
    void onUnseenLoss(long address, int length) {
        if (!unseenLossReported) {
            unseenLossReported = true;
            incidents.record(Reason.of(
                            CheckCause.STALE_REGISTRATION,
                            "%d bytes were written to a region at 0x%x, whose memory the program had unmapped; as on a card, the program does not see them",
                            length,
                            address)
                    .toIncident(IncidentKind.INCIDENT_KIND_ASYNC_ERROR));
        }
    }

    private void copy(ProcessMemory program, long source, long target, int length) {
        ByteBuf bytes = Unpooled.directBuffer(Math.min(length, COPY_BYTES));
        try {
            for (int done = 0; done < length; done += COPY_BYTES) {
                int step = Math.min(COPY_BYTES, length - done);
                if (program.read(source + done, bytes, 0, step)) {
                    copies.write(target + done, bytes, 0, step);
                }
            }
        } catch (MemoryFault noDirectMemory) {
            // The rest reads as zeros, as it does past the quota.
        } finally {
            bytes.release();
        }
    }

    private Block used(long address, int length, String how) {
        Block block = blocks.get(number(address));
        if (!block.reported) {
            block.reported = true;
            incidents.record(Reason.of(
                            CheckCause.STALE_REGISTRATION,
                            "%d bytes were %s a region at 0x%x, whose memory the program had unmapped, freed or replaced %s"
                                    + " earlier; as on a card, the region still leads to the old pages, which the program"
                                    + " no longer sees there",
                            length,
                            how,
                            block.addressInProgram + (int) address,
                            Words.duration(scheduler.nowNs() - block.lostNs))
                    .toIncident(IncidentKind.INCIDENT_KIND_ASYNC_ERROR));
        }
        return block;
    }

    private static int number(long address) {
        return (int) (address >>> BLOCK_SHIFT) & Integer.MAX_VALUE;
    }
}
