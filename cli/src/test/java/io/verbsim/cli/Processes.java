package io.verbsim.cli;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.common.base.Splitter;
import com.google.common.base.Suppliers;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Starts programs for a test, and kills those that it leaves. */
public final class Processes implements AfterEachCallback {
    public static final String JAVA =
            Path.of(System.getProperty("java.home"), "bin", "java").toString();
    public static final String JAR =
            Path.of("target", "verbsim.jar").toAbsolutePath().toString();
    private static final Supplier<String> ARCHIVE = Suppliers.memoize(Processes::archiveClasses);

    private final List<Process> started = new ArrayList<>();

    /** The command that runs the shaded jar. */
    public static List<String> verbsim(String arguments) {
        List<String> command = new ArrayList<>(List.of(
                JAVA,
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:SharedArchiveFile=" + ARCHIVE.get(),
                "-Xlog:cds*=off"));
        if (Runtime.version().feature() >= 23) {
            command.add("--sun-misc-unsafe-memory-access=allow");
        }
        Collections.addAll(command, "-jar", JAR);
        command.addAll(Splitter.on(' ').splitToList(arguments));
        return command;
    }

    /** As the launcher does. The tests start so many JVMs that this saves far more than it takes. */
    private static String archiveClasses() {
        File archive = new File(JAR + "." + Runtime.version() + ".jsa");
        // Whichever JVM of the tests comes first makes it for both.
        try (FileChannel turn = FileChannel.open(Path.of(JAR + ".lock"), CREATE, WRITE);
                FileLock unused = turn.lock()) {
            if (archive.lastModified() <= new File(JAR).lastModified()) {
                Files.deleteIfExists(archive.toPath());
                new ProcessBuilder(
                                JAVA,
                                "-XX:TieredStopAtLevel=1",
                                "-XX:+UseSerialGC",
                                "-XX:ArchiveClassesAtExit=" + archive,
                                "-cp",
                                JAR,
                                Rehearsal.class.getName())
                        .redirectErrorStream(true)
                        .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                        .start()
                        .onExit()
                        .join();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return archive.toString();
    }

    public Running start(List<String> command) throws IOException {
        return start(Map.of(), command);
    }

    public Running start(Map<String, String> environment, List<String> command) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(command);
        // A JVM that finds one of its own variables says so on standard error.
        builder.environment().keySet().removeIf(name -> name.matches("VERBSIM_.*|JAVA_OPTS|.*JAVA.*_OPTIONS"));
        builder.environment().putAll(environment);
        Process process = builder.start();
        started.add(process);
        return new Running(process);
    }

    /** Skips the test if the command does not run here, except in CI, where that is a failure. */
    public void require(String... command) throws InterruptedException {
        boolean runs;
        try {
            runs = start(List.of(command)).finish().status() == 0;
        } catch (IOException missing) {
            runs = false;
        }
        String need = "This test needs '" + String.join(" ", command) + "' to run";
        assumeTrue(runs || "true".equals(System.getenv("CI")), need);
        assertThat(runs).as(need).isTrue();
    }

    @Override
    public void afterEach(ExtensionContext context) {
        started.forEach(Process::destroyForcibly);
    }
}
