package io.verbsim.agent.device.mlx4.format;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.Mapping;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.v1.FastReg;

/** A working copy of the page list of a fast-register: page addresses, each with its lowest bit set. */
public final class PageList {
    /** The longest list, and an entry to end it. */
    public static final int BYTES = (Mlx4Limits.MAX_FAST_REG_PAGES + 1) * Long.BYTES;

    private static final long PRESENT = 1;

    private final ByteBuf entries = Unpooled.wrappedBuffer(new byte[BYTES]);

    /** The WQE has no page count, so an absent entry keeps the adapter from reading on into an older list. */
    public void write(AddressSpace rings, long address, FastReg request) {
        int count = request.getPagesCount();
        for (int index = 0; index < count; index++) {
            long page = request.getPages(index);
            // The present bit must not make an odd address pass for an aligned one.
            entries.setLong(index * Long.BYTES, page | PRESENT | (page & PRESENT) << 1);
        }
        entries.setLong(count * Long.BYTES, 0);
        rings.write(address, entries, 0, (count + 1) * Long.BYTES);
    }

    /** Gives a mapping the pages that its range needs, or as many of them as the list has. */
    public void read(AddressSpace rings, long address, Mapping mapping) {
        int count = readPresent(rings, address, pagesNeeded(mapping));
        if (mapping.pages.length != count) {
            mapping.pages = new long[count];
        }
        for (int index = 0; index < count; index++) {
            mapping.pages[index] = entries.getLong(index * Long.BYTES) & ~PRESENT;
        }
    }

    private int readPresent(AddressSpace rings, long address, int most) {
        if (most == 0) {
            return 0;
        }
        try {
            rings.read(address, entries, 0, most * Long.BYTES);
        } catch (MemoryFault unmapped) {
            return 0;
        }
        int count = 0;
        while (count < most && (entries.getLong(count * Long.BYTES) & PRESENT) != 0) {
            count++;
        }
        return count;
    }

    private static int pagesNeeded(Mapping mapping) {
        int shift = mapping.pageShift;
        if (shift < 1 || shift >= Integer.SIZE) {
            return 0;
        }
        long inPage = (1L << shift) - 1;
        long ragged = (mapping.address & inPage) + (mapping.length & inPage);
        long whole = Math.min(mapping.length >>> shift, Mlx4Limits.MAX_FAST_REG_PAGES);
        return (int) Math.min(whole + ((ragged + inPage) >>> shift), Mlx4Limits.MAX_FAST_REG_PAGES);
    }
}
