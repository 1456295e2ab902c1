package io.verbsim.agent.memory;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One block of an {@link Arena}. Its chunks take real memory when first written, and read as zeros until then. */
final class Allocation {
    private static final int CHUNK_SHIFT = 16;
    private static final int CHUNK_SIZE = 1 << CHUNK_SHIFT;

    private final long length;
    private final @Nullable ByteBuf[] chunks;
    int pins;

    Allocation(long length) {
        this.length = length;
        this.chunks = new ByteBuf[(int) ((length + CHUNK_SIZE - 1) >>> CHUNK_SHIFT)];
    }

    long length() {
        return length;
    }

    void read(long offset, ByteBuf into, int index, int count) {
        for (int done = 0; done < count; ) {
            int within = within(offset + done);
            int step = Math.min(count - done, CHUNK_SIZE - within);
            ByteBuf chunk = chunks[chunkOf(offset + done)];
            if (chunk == null) {
                into.setZero(index + done, step);
            } else {
                chunk.getBytes(within, into, index + done, step);
            }
            done += step;
        }
    }

    void write(long offset, ByteBuf from, int index, int count) {
        for (int done = 0; done < count; ) {
            int within = within(offset + done);
            int step = Math.min(count - done, CHUNK_SIZE - within);
            backed(offset + done).setBytes(within, from, index + done, step);
            done += step;
        }
    }

    int readInt(long offset) {
        ByteBuf chunk = chunks[chunkOf(offset)];
        return chunk == null ? 0 : chunk.getInt(within(offset));
    }

    void writeInt(long offset, int value) {
        backed(offset).setInt(within(offset), value);
    }

    void release() {
        Arrays.stream(chunks).filter(Objects::nonNull).forEach(ByteBuf::release);
    }

    private ByteBuf backed(long offset) {
        ByteBuf chunk = chunks[chunkOf(offset)];
        if (chunk == null) {
            int size = (int) Math.min(CHUNK_SIZE, length - (offset - within(offset)));
            try {
                chunk = PooledByteBufAllocator.DEFAULT.directBuffer(size, size).setZero(0, size);
            } catch (OutOfMemoryError full) {
                throw MemoryFault.of(
                        MemoryCause.MEMORY_QUOTA,
                        "the agent's JVM has no direct memory left; raise -XX:MaxDirectMemorySize");
            }
            chunks[chunkOf(offset)] = chunk;
        }
        return chunk;
    }

    private static int chunkOf(long offset) {
        return (int) (offset >>> CHUNK_SHIFT);
    }

    private static int within(long offset) {
        return (int) offset & (CHUNK_SIZE - 1);
    }
}
