package io.verbsim.cli.run;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.primitives.Bytes;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Shows the programs' output a line at a time, each after its node's name, and keeps it in logs. Bytes stay as they are. */
final class Transcript {
    /** A longer line is shown in pieces. */
    private static final int MAX_LINE = 1 << 16;

    private final PrintStream out;
    private final PrintStream err;
    private final @Nullable Path directory;
    private final Multiset<String> programs = HashMultiset.create();

    Transcript(PrintStream out, PrintStream err, @Nullable Path directory) {
        this.out = out;
        this.err = err;
        this.directory = directory;
    }

    /** Returns the threads that copy its two streams. The second program of a node has the log {@code NODE.2.log}. */
    List<Thread> follow(String node, Process process) throws IOException {
        int earlier = programs.add(node, 1);
        Path log = directory == null
                ? null
                : Files.write(
                        directory.resolve(node + (earlier == 0 ? "" : "." + (earlier + 1)) + ".log"), new byte[0]);
        return List.of(
                start(node, process.getInputStream(), out, log), start(node, process.getErrorStream(), err, log));
    }

    private static Thread start(String node, InputStream from, PrintStream to, @Nullable Path log) {
        Thread copier = new Thread(() -> copy(node, from, to, log), "verbsim-output");
        copier.setDaemon(true);
        copier.start();
        return copier;
    }

    private static void copy(String node, InputStream from, PrintStream to, @Nullable Path log) {
        byte[] prefix = (node + " | ").getBytes(StandardCharsets.UTF_8);
        ByteArrayOutputStream line = new ByteArrayOutputStream();
        try (from;
                OutputStream kept = log == null
                        ? OutputStream.nullOutputStream()
                        : Files.newOutputStream(log, StandardOpenOption.APPEND)) {
            for (int next = 0; next >= 0; ) {
                next = from.read();
                if (next >= 0) {
                    line.write(next);
                }
                if (next == '\n' || line.size() == MAX_LINE || (next < 0 && line.size() > 0)) {
                    byte[] shown =
                            Bytes.concat(prefix, line.toByteArray(), next == '\n' ? new byte[0] : new byte[] {'\n'});
                    to.write(shown, 0, shown.length);
                    to.flush();
                    line.writeTo(kept);
                    line.reset();
                }
            }
        } catch (IOException e) {
            to.println("verbsim run: the output of " + node + " is cut short: " + e.getMessage());
        }
    }
}
