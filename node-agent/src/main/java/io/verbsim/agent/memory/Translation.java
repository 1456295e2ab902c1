package io.verbsim.agent.memory;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** From an offset within what a key maps to an address in memory. It holds that memory until it is released. */
public interface Translation {
    long address(long offset);

    /** How many bytes from this offset on lie next to each other in memory. */
    default long contiguous(long offset) {
        return Long.MAX_VALUE;
    }

    void release();

    /** One range, and the memory in which it is pinned. */
    record Range(@Nullable Pinnable memory, long start) implements Translation {
        /** The whole address space, as the local DMA key sees it. Nothing is pinned. */
        static final Range IDENTITY = new Range(null, 0);

        static Range pin(Pinnable memory, long start, long length) {
            memory.require(start, length);
            memory.pin(start);
            return new Range(memory, start);
        }

        @Override
        public long address(long offset) {
            return start + offset;
        }

        @Override
        public void release() {
            if (memory != null) {
                memory.unpin(start);
            }
        }
    }

    /** Part of an ordinary region, which cannot go while the window is bound. */
    record Window(Key region, long start) implements Translation {
        @Override
        public long contiguous(long offset) {
            return region.contiguousAt(start + offset);
        }

        @Override
        public long address(long offset) {
            return region.addressAt(start + offset);
        }

        @Override
        public void release() {
            region.windows--;
        }
    }

    /** The scattered pages of a fast-register. */
    final class Pages implements Translation {
        private static final int MIN_SHIFT = 9;
        private static final int MAX_SHIFT = 31;

        private final Pinnable memory;
        private final long[] pages;
        private final int shift;
        private final long firstOffset;

        /** Pins the pages, or throws {@link MemoryFault} having pinned none. */
        Pages(Pinnable memory, Mapping mapping, int maxPages) {
            if (mapping.pageShift < MIN_SHIFT || mapping.pageShift > MAX_SHIFT) {
                throw MemoryFault.of(
                        MemoryCause.BAD_MAPPING,
                        "a page has from 2^%d to 2^%d bytes, not 2^%d",
                        MIN_SHIFT,
                        MAX_SHIFT,
                        mapping.pageShift);
            }
            this.memory = memory;
            this.shift = mapping.pageShift;
            long size = 1L << shift;
            this.firstOffset = mapping.address & (size - 1);
            if (mapping.length <= 0 || mapping.length > mapping.pages.length * size - firstOffset) {
                throw MemoryFault.of(
                        MemoryCause.BAD_MAPPING,
                        "%d pages of %d bytes cannot map %s bytes that start %d bytes into the first",
                        mapping.pages.length,
                        size,
                        Long.toUnsignedString(mapping.length),
                        firstOffset);
            }
            long end = firstOffset + mapping.length;
            this.pages = Arrays.copyOf(mapping.pages, (int) ((end + size - 1) >>> shift));
            if (pages.length > maxPages) {
                throw MemoryFault.of(
                        MemoryCause.BAD_MAPPING,
                        "it maps %d pages, but the region was allocated for %d",
                        pages.length,
                        maxPages);
            }
            for (int page = 0; page < pages.length; page++) {
                if ((pages[page] & (size - 1)) != 0) {
                    throw MemoryFault.of(
                            MemoryCause.BAD_MAPPING,
                            "page %d, at 0x%x, is not aligned to the page size of %d",
                            page,
                            pages[page],
                            size);
                }
                memory.require(pages[page], Math.min(size, end - page * size));
            }
            Arrays.stream(pages).forEach(memory::pin);
        }

        int shift() {
            return shift;
        }

        @Override
        public long address(long offset) {
            long at = firstOffset + offset;
            return pages[(int) (at >>> shift)] + (at & ((1L << shift) - 1));
        }

        @Override
        public long contiguous(long offset) {
            return (1L << shift) - ((firstOffset + offset) & ((1L << shift) - 1));
        }

        @Override
        public void release() {
            Arrays.stream(pages).forEach(memory::unpin);
        }
    }
}
