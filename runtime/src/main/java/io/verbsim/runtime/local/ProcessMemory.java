package io.verbsim.runtime.local;

import com.google.common.io.Resources;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.net.URL;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Iterator;
import java.util.Objects;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The memory of another process. It stays that of the same program, even after an exec or if the pid is used again. An
 * access is not atomic, and passes over page protection, as DMA does.
 *
 * <p>{@code /proc/PID/mem} gives all that, but takes a system call for each range and copies each byte twice. So an access
 * first tries {@code process_vm_readv} or {@code process_vm_writev}. Those stop at a protected page, and Yama may forbid
 * them, so {@code /proc} does what they leave.
 */
public final class ProcessMemory implements AutoCloseable {
    public static final int MAX_PIECES = 1000;

    private static final Logger LOG = LoggerFactory.getLogger(ProcessMemory.class);
    private static final boolean HAS_TRANSFER = loadTransfer();

    private final int pid;
    private final long guard;
    private final Path thread;
    private final FileChannel memory;
    private final long[] onePiece = new long[2];

    /** @param guard the address of a spare byte, which a later program of the same pid will not have mapped */
    public ProcessMemory(int pid, long guard) throws IOException {
        this.pid = pid;
        this.guard = guard;
        try (Stream<Path> threads = Files.list(Path.of("/proc", Integer.toString(pid), "task"))) {
            thread = firstWithMemory(threads.iterator());
        }
        memory = open(thread.resolve("mem"));
    }

    /** Only the jar of the executable has the library, and only if a C compiler built it. */
    private static boolean loadTransfer() {
        URL library = ProcessMemory.class.getResource(
                "/io/verbsim/cli/exec/libverbsim-" + System.getProperty("os.arch") + ".so.dma");
        if (library == null) {
            return false;
        }
        try {
            Path file = Files.createTempFile("verbsim", ".so");
            try {
                System.load(Files.write(file, Resources.toByteArray(library)).toString());
            } finally {
                Files.delete(file);
            }
            return true;
        } catch (IOException | UnsatisfiedLinkError e) {
            LOG.warn("Stock programs will be slower, as the agent cannot load its library: {}", e.getMessage());
            return false;
        }
    }

    /** The first thread is main, which has no memory to give once it has called pthread_exit. */
    private static Path firstWithMemory(Iterator<Path> threads) throws IOException {
        IOException refusal = new IOException("the process has ended");
        while (threads.hasNext()) {
            Path thread = threads.next();
            try (FileChannel opened = open(thread.resolve("mem"))) {
                if (!hasEnded(opened)) {
                    return thread;
                }
            } catch (IOException e) {
                refusal = e;
            }
        }
        throw refusal;
    }

    private static FileChannel open(Path file) throws IOException {
        return FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE);
    }

    /** Maps the file that the process has open under this descriptor. It must have exactly the length given. */
    public ByteBuffer mapFile(int descriptor, int length) throws IOException {
        try (FileChannel file = open(thread.resolve("fd").resolve(Integer.toString(descriptor)))) {
            if (file.size() != length) {
                throw new IOException("descriptor " + descriptor + " is not a file of " + length + " bytes");
            }
            return file.map(FileChannel.MapMode.READ_WRITE, 0, length);
        }
    }

    /** Wakes the threads that wait on the futex at this offset of a {@link #mapFile}. Without the library, they wake by their time limit. */
    public static void wake(ByteBuffer shared, int offset) {
        if (HAS_TRANSFER) {
            wakeAll(shared, offset);
        }
    }

    /** Returns false if part of the range is not mapped, or the process has ended. */
    public boolean read(long address, ByteBuf into, int index, int length) {
        onePiece[0] = address;
        onePiece[1] = length;
        return move(false, onePiece, 1, into, index) == 1;
    }

    /**
     * Reads pieces, one after the other, into consecutive bytes. Returns how many were read before the first that failed.
     *
     * @param pieces the address and then the length of each, for at most {@link #MAX_PIECES}
     */
    public int read(long[] pieces, int count, ByteBuf into, int index) {
        return move(false, pieces, count, into, index);
    }

    /** As {@link #read(long[], int, ByteBuf, int)}. The process sees no byte of a piece before those of earlier pieces. */
    public int write(long[] pieces, int count, ByteBuf from, int index) {
        return move(true, pieces, count, from, index);
    }

    private int move(boolean store, long[] pieces, int count, ByteBuf bytes, int index) {
        int total = 0;
        for (int piece = 0; piece < count; piece++) {
            total += (int) pieces[2 * piece + 1];
        }
        Objects.checkFromIndexSize(index, total, bytes.capacity());
        long moved = HAS_TRANSFER && bytes.hasMemoryAddress()
                ? transfer(pid, guard, store, bytes.memoryAddress() + index, pieces, count)
                : 0;
        for (int piece = 0, start = 0; moved < total; piece++) {
            int end = start + (int) pieces[2 * piece + 1];
            if (moved < end) {
                ByteBuffer rest = bytes.internalNioBuffer(index + (int) moved, end - (int) moved);
                if (!moveByProc(store, pieces[2 * piece] + moved - start, rest)) {
                    return piece;
                }
                moved = end;
            }
            start = end;
        }
        return count;
    }

    private boolean moveByProc(boolean store, long address, ByteBuffer range) {
        int length = range.remaining();
        try {
            return address >= 0 && (store ? memory.write(range, address) : memory.read(range, address)) == length;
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

    /** In {@code preload/src/main/dma/dma.c}. Returns how many bytes it has moved. */
    private static native long transfer(int pid, long guard, boolean store, long bytes, long[] pieces, int count);

    private static native void wakeAll(ByteBuffer shared, int offset);
}
