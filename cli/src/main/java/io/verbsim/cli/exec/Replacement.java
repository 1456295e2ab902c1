package io.verbsim.cli.exec;

import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import com.google.common.primitives.Ints;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Replaces the JVM with a program, which so has its pid, streams, signals and exit status. */
final class Replacement {

    private static final int ENOENT = 2;
    private static final int EACCES = 13;

    /** Why the program did not start, and the status that a shell gives for that. */
    record Failure(String why, int status) {}

    private final Map<Integer, Path> inherited;

    /** Made before the command opens anything, so that it can tell the caller's descriptors from its own. */
    Replacement() throws IOException {

        Map<Integer, Path> open = descriptors();
        Path jdk = Path.of(System.getProperty("java.home")).toRealPath();
        open.values().removeIf(file -> file.startsWith(jdk) || file.toString().endsWith(".jar"));
        inherited = open;
    }

    /** Runs the words that end this process's command line, and returns only if that fails. */
    Failure become(List<String> words, Path preload, Map<String, String> environment) throws IOException {
        try {
            System.load(preload.toString());
        } catch (UnsatisfiedLinkError e) {
            throw new IOException("cannot load " + e.getMessage() + "; is TMPDIR mounted noexec?", e);
        }
        String[] variables = environment.entrySet().stream()
                .map(variable -> variable.getKey() + "=" + variable.getValue())
                .toArray(String[]::new);
        // The JVM may have closed a descriptor since, and used its number again.
        Map<Integer, Path> kept = descriptors();
        kept.entrySet().retainAll(inherited.entrySet());
        int errno = execute(words.size(), variables, Ints.toArray(kept.keySet()));
        return switch (errno == EACCES && !exists(words.get(0)) ? ENOENT : errno) {
            case ENOENT -> new Failure("command not found", 127);
            case EACCES -> new Failure("permission denied", 126);
            default -> new Failure("cannot be run (errno " + errno + ")", 126);
        };
    }

    /** A search also ends in EACCES if it has only met a directory that it may not enter. */
    private static boolean exists(String program) {
        return program.contains("/")
                || Splitter.on(':')
                        .splitToStream(Strings.nullToEmpty(System.getenv("PATH")))
                        .anyMatch(directory -> new File(directory, program).exists());
    }

    /** What each descriptor leads to, leaving out those that the listing itself has open. */
    private static Map<Integer, Path> descriptors() throws IOException {
        Map<Integer, Path> open = new HashMap<>();
        for (String number : Objects.requireNonNull(new File("/proc/self/fd").list())) {
            try {
                open.put(Integer.valueOf(number), Files.readSymbolicLink(Path.of("/proc/self/fd", number)));
            } catch (NoSuchFileException closedSince) {
                // The listing has ended, and another thread may have closed more.
            }
        }
        return open;
    }

    private static native int execute(int wordCount, String[] variables, int[] keptDescriptors);
}
