package io.verbsim.cli.run;

import com.google.common.base.Splitter;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The processes below a keeper, as {@code /proc} shows them. Any of them may end while it is looked at. */
record ProcessTree(ProcessHandle keeper) {
    private static final String LISTENING = "0A";
    private static final int STATE_COLUMN = 3;
    private static final int INODE_COLUMN = 9;
    private static final int UNIX_INODE_COLUMN = 6;

    /** Whether one of them has a listening TCP socket, or is among the others that listen. */
    boolean listens(Set<Long> otherwise) {
        List<ProcessHandle> all = keeper.descendants().toList();
        if (all.stream().anyMatch(process -> otherwise.contains(process.pid()))) {
            return true;
        }
        Set<String> held = all.stream()
                .flatMap(process -> entries(process, "fd"))
                .map(ProcessTree::target)
                .filter(file -> file.startsWith("socket:"))
                .collect(Collectors.toCollection(HashSet::new));
        // The device is a Unix socket, and Linux takes milliseconds to list those of TCP.
        rows("unix")
                .filter(row -> row.size() > UNIX_INODE_COLUMN)
                .forEach(row -> held.remove("socket:[" + row.get(UNIX_INODE_COLUMN) + "]"));
        return !held.isEmpty()
                && Stream.of("tcp", "tcp6")
                        .flatMap(ProcessTree::rows)
                        .anyMatch(row -> row.get(STATE_COLUMN).equals(LISTENING)
                                && held.contains("socket:[" + row.get(INODE_COLUMN) + "]"));
    }

    /** Whether a thread is running, or waits only for a CPU or a disk. */
    boolean busy() {
        return keeper.descendants()
                .flatMap(process -> entries(process, "task"))
                .map(thread -> read(thread.resolve("stat")))
                .anyMatch(stat -> stat.matches("(?s).*\\) [RD] [^)]*"));
    }

    /** Such as {@code rping (pid 12)}, for those that have no child, since the others wait for theirs. */
    List<String> leaves() {
        return keeper.descendants()
                .filter(process -> process.children().findAny().isEmpty())
                .map(process -> read(directory(process).resolve("comm")).strip() + " (pid " + process.pid() + ")")
                .toList();
    }

    private static Stream<List<String>> rows(String table) {
        return read(Path.of("/proc/net", table)).lines().map(Splitter.on(' ').omitEmptyStrings()::splitToList);
    }

    private static Path directory(ProcessHandle process) {
        return Path.of("/proc", Long.toString(process.pid()));
    }

    private static Stream<Path> entries(ProcessHandle process, String folder) {
        File[] files = directory(process).resolve(folder).toFile().listFiles();
        return files == null ? Stream.empty() : Stream.of(files).map(File::toPath);
    }

    private static String target(Path link) {
        try {
            return Files.readSymbolicLink(link).toString();
        } catch (IOException closed) {
            return "";
        }
    }

    private static String read(Path file) {
        try {
            return Files.readString(file, StandardCharsets.ISO_8859_1);
        } catch (IOException ended) {
            return "";
        }
    }
}
