package io.verbsim.cli;

import com.google.common.base.Splitter;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;

/** A process and its output, with waits that a test's timeout can interrupt. */
public final class Running {
    private final Process process;
    private final BlockingQueue<Optional<String>> unread = new LinkedBlockingQueue<>();
    private final StringBuilder out = new StringBuilder();
    private final StringBuilder err = new StringBuilder();
    private final List<Thread> readers;

    Running(Process process) {
        this.process = process;
        readers = List.of(
                new Thread(this::readOutput),
                new Thread(() -> read(process.errorReader(), line -> err.append(line + "\n"))));
        readers.forEach(Thread::start);
    }

    private void readOutput() {
        read(process.inputReader(), line -> {
            out.append(line + "\n");
            unread.add(Optional.of(line));
        });
        unread.add(Optional.empty());
    }

    private static void read(BufferedReader reader, Consumer<String> onLine) {
        try (reader) {
            for (String line = reader.readLine(); line != null; line = reader.readLine()) {
                onLine.accept(line);
            }
        } catch (IOException closed) {
            // Killing a process closes its streams.
        }
    }

    /** Unlike the process itself, its handle sends signals without closing the streams. */
    public ProcessHandle handle() {
        return process.toHandle();
    }

    /** Writes a line to its standard input. */
    public void say(String line) {
        new PrintWriter(process.outputWriter(), true).println(line);
    }

    /** Returns the next line of output that starts with the text. */
    public String awaitLine(String start) throws InterruptedException {
        for (Optional<String> line = unread.take(); line.isPresent(); line = unread.take()) {
            if (line.get().startsWith(start)) {
                return line.get();
            }
        }
        throw new AssertionError("No line started with '" + start + "': " + finish());
    }

    /** The addresses that a server prints, by name. */
    public Map<String, String> awaitListening() throws InterruptedException {
        return Splitter.on(' ')
                .withKeyValueSeparator('=')
                .split(awaitLine("listening ").substring("listening ".length()));
    }

    public Map<String, String> awaitReady() throws InterruptedException {
        Map<String, String> addresses = awaitListening();
        awaitLine("ready");
        return addresses;
    }

    public Outcome terminate() throws InterruptedException {
        handle().destroy();
        return finish();
    }

    public Outcome finish() throws InterruptedException {
        int status = process.waitFor();
        for (Thread reader : readers) {
            reader.join();
        }
        return new Outcome(status, out.toString(), err.toString());
    }
}
