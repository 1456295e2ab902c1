package io.verbsim.runtime.local;

import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/**
 * The memory of another process, through {@code /proc}. It stays that of the same program, even if the pid is used
 * again. An access is neither ordered nor atomic, and passes over page protection, as DMA does.
 */
public final class ProcessMemory implements AutoCloseable {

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

    /** Blocks for a time that grows with the number of mappings, and may be called on any thread. */
    public MemoryMap readMap() {
        try {
            return new MemoryMap(Files.readAllLines(directory.resolve("maps"), StandardCharsets.ISO_8859_1));
        } catch (IOException ended) {
            return MemoryMap.EMPTY;
        }
    }

    /** Linux answers a read with the end of the file once the address space is gone, and with EIO at a mere hole. */
    public boolean hasEnded() {
        try {
            return memory.read(ByteBuffer.allocate(1), 0) < 0;
        } catch (IOException unmapped) {
            return false;
        }
    }

    @Override
    public void close() throws IOException {
        memory.close();
    }
}
