package io.verbsim.runtime.local;

import com.google.common.base.Splitter;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;

/**
 * The memory of another process, through {@code /proc}. It stays that of the same program, even if the pid is used
 * again. An access is neither ordered nor atomic, and passes over page protection, as DMA does.
 */
public final class ProcessMemory implements AutoCloseable {
    private static final Splitter MAP_FIELDS = Splitter.onPattern("[- ]").limit(3);

    private final Path directory;
    private final FileChannel memory;

    public ProcessMemory(long pid) throws IOException {
        directory = Path.of("/proc", Long.toString(pid));
        memory = FileChannel.open(directory.resolve("mem"), StandardOpenOption.READ, StandardOpenOption.WRITE);
    }

    /** Returns false if part of the range is not mapped, or the process has ended. */
    public boolean read(long address, ByteBuf into, int index, int length) {
        ByteBuffer range = into.internalNioBuffer(index, length);
        try {
            return address >= 0 && memory.read(range, address) == length;
        } catch (IOException unmapped) {
            return false;
        }
    }

    /** As {@link #read}. What lies before an unmapped page is stored. */
    public boolean write(long address, ByteBuf from, int index, int length) {
        ByteBuffer range = from.internalNioBuffer(index, length);
        try {
            return address >= 0 && memory.write(range, address) == length;
        } catch (IOException unmapped) {
            return false;
        }
    }

    /** Whether the process itself may read the whole range, and if asked, write it. */
    public boolean allows(long address, long length, boolean write) {
        if (address < 0 || length < 0 || address + length < 0) {
            return false;
        }
        long reached = address;
        for (String line : maps()) {
            List<String> fields = MAP_FIELDS.splitToList(line);
            if (Long.compareUnsigned(Long.parseUnsignedLong(fields.get(0), 16), reached) <= 0
                    && fields.get(2).startsWith(write ? "rw" : "r")) {
                reached = Math.max(reached, Long.parseUnsignedLong(fields.get(1), 16));
            }
        }
        return reached >= address + length;
    }

    public boolean hasEnded() {
        return maps().isEmpty();
    }

    @Override
    public void close() throws IOException {
        memory.close();
    }

    /** In ascending order. A process that has ended has none. */
    private List<String> maps() {
        try {
            return Files.readAllLines(directory.resolve("maps"), StandardCharsets.ISO_8859_1);
        } catch (IOException ended) {
            return List.of();
        }
    }
}
