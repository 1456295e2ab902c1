package io.verbsim.runtime.local;

import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Iterator;
import java.util.stream.Stream;

/**
 * The memory of another process, through {@code /proc}. It stays that of the same program, even if the pid is used
 * again. An access is neither ordered nor atomic, and passes over page protection, as DMA does.
 */
public final class ProcessMemory implements AutoCloseable {

    private final FileChannel memory;

    public ProcessMemory(long pid) throws IOException {
        Path process = Path.of("/proc", Long.toString(pid));
        try (Stream<Path> threads = Files.list(process.resolve("task"))) {
            memory = openAny(threads.iterator());
        }
    }

    /** The first thread is main, which has no memory to give once it has called pthread_exit. */
    private static FileChannel openAny(Iterator<Path> threads) throws IOException {
        IOException refusal = new IOException("the process has ended");
        while (threads.hasNext()) {
            try {
                FileChannel opened = FileChannel.open(
                        threads.next().resolve("mem"), StandardOpenOption.READ, StandardOpenOption.WRITE);
                if (!hasEnded(opened)) {
                    return opened;
                }
                opened.close();
            } catch (IOException e) {
                refusal = e;
            }
        }
        throw refusal;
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

    public boolean hasEnded() {
        return hasEnded(memory);
    }

    /** Linux answers a read with the end of the file once the address space is gone, and with EIO at a mere hole. */
    private static boolean hasEnded(FileChannel memory) {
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
