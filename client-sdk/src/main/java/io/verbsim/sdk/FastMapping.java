package io.verbsim.sdk;

import io.verbsim.v1.FastReg;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Pages for a {@link FastRegion}, and the key that will reach them. It is only a description until {@link
 * SendRequest#fastRegister} has run; later requests on the same QP may use its key without waiting.
 */
public final class FastMapping extends RegisteredMemory {
    final FastReg wire;

    private FastMapping(FastReg wire) {
        super(wire.getIova(), wire.getLength(), wire.getKey(), wire.getKey());
        this.wire = wire;
    }

    /** The same mapping under a key with this low byte, in place of the region's next one. */
    public FastMapping tag(int tag) {
        return new FastMapping(
                wire.toBuilder().setKey(Values.withTag(wire.getKey(), tag)).build());
    }

    @Override
    public String toString() {
        return Values.text(wire);
    }

    /** Collects the page list. Only the pages are required. */
    public static final class Builder {
        private final FastRegion region;
        private final FastReg.Builder wire = FastReg.newBuilder();
        private long pageSize = Buffer.PAGE_SIZE;
        private @Nullable Long firstPageOffset;
        private @Nullable Long iova;
        private @Nullable Long length;

        Builder(FastRegion region) {
            this.region = region;
        }

        /** Appends the page that starts at this offset of any buffer of the context. */
        public Builder page(Buffer buffer, long offset) {
            buffer.handle.useIn(region.handle.session);
            return page(buffer.addressOf(offset, 1));
        }

        /** Appends the page at this address, which the device requires to be a multiple of the page size. */
        public Builder page(long address) {
            wire.addPages(address);
            return this;
        }

        /** A power of two, by default {@link Buffer#PAGE_SIZE}. */
        public Builder pageSize(long bytes) {
            if (bytes <= 0 || Long.bitCount(bytes) != 1) {
                throw new IllegalArgumentException("The page size must be a power of two, but is " + bytes + ".");
            }
            pageSize = bytes;
            return this;
        }

        /** Where in the first page the memory starts: by default where the iova says, or else at 0. */
        public Builder firstPageOffset(long offset) {
            firstPageOffset = offset;
            return this;
        }

        /**
         * The address by which the first byte is reached, by default its own. Its remainder by the page size is the
         * first-page offset.
         */
        public Builder iova(long address) {
            iova = address;
            return this;
        }

        /** By default the memory ends with the last page. */
        public Builder length(long bytes) {
            length = Values.size("length", bytes);
            return this;
        }

        /** By default only local read. */
        public Builder access(Access... access) {
            wire.setAccess(Codes.ACCESS.encodeBits(access));
            return this;
        }

        /**
         * Takes the region's next tag.
         *
         * @throws IllegalArgumentException if the first-page offset lies outside the page or contradicts the iova
         */
        public FastMapping build() {
            long implied = iova == null ? 0 : iova & (pageSize - 1);
            long offset = Values.within(
                    "first-page offset", Objects.requireNonNullElse(firstPageOffset, implied), 0, pageSize - 1);
            if (iova != null && offset != implied) {
                throw new IllegalArgumentException(
                        "The iova 0x" + Long.toHexString(iova) + " lies " + implied + " bytes into a page of "
                                + pageSize + ", which contradicts the first-page offset " + offset + ".");
            }
            int pages = wire.getPagesCount();
            long first = pages == 0 ? 0 : wire.getPages(0) & -pageSize;
            return new FastMapping(wire.setPageShift(Long.numberOfTrailingZeros(pageSize))
                    .setIova(Objects.requireNonNullElse(iova, first + offset))
                    .setLength(Objects.requireNonNullElse(length, Math.max(0, pages * pageSize - offset)))
                    .setKey(region.nextKey())
                    .build());
        }
    }
}
