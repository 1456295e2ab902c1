package io.verbsim.fuzz;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.netty.buffer.Unpooled;
import io.verbsim.agent.uverbs.UverbsParts;
import io.verbsim.runtime.local.ProcessMemory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/**
 * Memory that an agent can open as a program's: the unused end of the stack of a child that only waits for input. The
 * JVM's own would not do, since a fuzzed command may name any address.
 */
final class BorrowedMemory implements AutoCloseable {
    static final int LENGTH = 1 << 16;

    /** The child's descriptor of the file that stands for the library's mailbox. */
    static final int MAILBOX = 3;

    final long address;
    private final Path mailbox = Files.createTempFile("mailbox", "");
    private final Process child;

    BorrowedMemory() throws IOException {
        child = new ProcessBuilder("sh", "-c", "exec cat " + MAILBOX + "<>\"$0\"", mailbox.toString()).start();
        // Once it echoes, it has its final stack.
        child.getOutputStream().write('.');
        child.getOutputStream().flush();
        assertEquals('.', child.getInputStream().read());
        address = Files.readAllLines(Path.of("/proc/" + child.pid() + "/maps")).stream()
                .filter(line -> line.endsWith("[stack]"))
                .map(line -> Long.parseUnsignedLong(line.substring(0, line.indexOf('-')), 16))
                .findFirst()
                .orElseThrow();
    }

    int pid() {
        return (int) child.pid();
    }

    boolean holds(long start, long end) {
        return start >= address && start <= end && end <= address + LENGTH;
    }

    void clear() throws IOException {
        Files.write(mailbox, new byte[UverbsParts.MAILBOX_LENGTH], StandardOpenOption.WRITE);
        try (ProcessMemory memory = new ProcessMemory(pid(), address)) {
            assertEquals(1, memory.write(new long[] {address, LENGTH}, 1, Unpooled.wrappedBuffer(new byte[LENGTH]), 0));
        }
    }

    @Override
    public void close() throws IOException {
        child.destroyForcibly();
        Files.delete(mailbox);
    }
}
