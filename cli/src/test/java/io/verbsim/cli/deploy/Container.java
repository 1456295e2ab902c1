package io.verbsim.cli.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import io.verbsim.cli.Outcome;
import io.verbsim.cli.Processes;
import io.verbsim.cli.Running;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * What a container engine gives a command, made with bubblewrap: a read-only root, its own mounts and environment,
 * process id 1 and no root rights. This machine's /usr and JDK stand in for the base image.
 */
final class Container {
    private static final String JDK = System.getProperty("java.home");
    private static final String PATH = JDK + "/bin:/usr/local/bin:/usr/bin:/bin";
    private static final String NOBODY = "65534";
    private static final long RETRY_MS = 200;

    private final Processes processes;
    private final Network.Host host;
    private final List<String> options = new ArrayList<>();
    private final List<String> entrypoint = new ArrayList<>();
    private String user = NOBODY;

    Container(Processes processes, Network.Host host) throws IOException {
        this.processes = processes;
        this.host = host;
        Collections.addAll(options, "--unshare-user", "--unshare-pid", "--as-pid-1", "--die-with-parent", "--clearenv");
        Collections.addAll(options, "--proc", "/proc", "--dev", "/dev", "--dir", "/tmp", "--chdir", "/");
        for (String path : List.of("/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/libibverbs.d", JDK)) {
            Collections.addAll(options, "--ro-bind-try", path, path);
        }
        // The JDK of a Linux distribution keeps its settings there.
        try (DirectoryStream<Path> settings = Files.newDirectoryStream(Path.of("/etc"), "java*")) {
            settings.forEach(path -> mount(path, path.toString()));
        }
        mount(host.names(), "/etc/hosts");
        env("PATH", PATH);
    }

    /** Skips the test unless containers can be made here, and would find this program. */
    static void require(Processes processes, String program) throws InterruptedException {
        processes.require(
                "bwrap",
                "--unshare-user",
                "--unshare-pid",
                "--ro-bind",
                "/",
                "/",
                "--proc",
                "/proc",
                "env",
                "PATH=" + PATH,
                program,
                "--version");
    }

    /** Follows the last stage of the Dockerfile, with the jar that Maven has just built. */
    static Container ofImage(Processes processes, Network.Host host) throws IOException {
        Container container = new Container(processes, host);
        String dockerfile = Files.readString(Project.ROOT.resolve("Dockerfile"));
        for (String line : Splitter.on('\n').split(dockerfile.substring(dockerfile.lastIndexOf("\nFROM ")))) {
            List<String> words = Splitter.on(' ').splitToList(line);
            String last = words.get(words.size() - 1);
            switch (words.get(0)) {
                case "COPY" ->
                    container.mount(
                            Project.ROOT.resolve(words.get(words.size() - 2).replaceFirst("^/src/", "")), last);
                case "ENV" -> {
                    List<String> pair = Splitter.on('=').limit(2).splitToList(last);
                    container.env(pair.get(0), pair.get(1).replace("$PATH", PATH));
                }
                case "USER" -> container.user(Splitter.on(':').splitToList(last).get(0));
                case "ENTRYPOINT" -> container.entrypoint(Project.texts(Project.json(last)));
                default -> {}
            }
        }
        return container;
    }

    Network.Host host() {
        return host;
    }

    void user(String id) {
        assertThat(Integer.parseInt(id)).as("the user of a container").isPositive();
        user = id;
    }

    void entrypoint(List<String> words) {
        entrypoint.addAll(words);
    }

    void env(String name, String value) {
        Collections.addAll(options, "--setenv", name, value);
    }

    void mount(Path source, String target) {
        Collections.addAll(options, "--ro-bind", source.toString(), target);
    }

    /** An empty directory that can be written. */
    void scratch(String target) {
        Collections.addAll(options, "--tmpfs", target);
    }

    Running start(List<String> arguments) throws IOException {
        List<String> command = new ArrayList<>(entrypoint);
        command.addAll(arguments);
        return launch(command);
    }

    /** Runs another program with the same files, network and environment. */
    Outcome exec(List<String> command) throws IOException, InterruptedException {
        return launch(command).finish();
    }

    /**
     * Starts another container with the user, network and processes of this started one. Of its mounts it has only the
     * volume, and it has no JVM.
     */
    Running startBeside(Running started, String volume, List<String> command) throws IOException {
        long pid = started.handle().children().findFirst().orElseThrow().pid();
        List<String> words = new ArrayList<>(
                List.of("nsenter", "--target=" + pid, "--user", "--pid", "--mount", "--preserve-credentials"));
        Collections.addAll(
                words,
                "bwrap",
                "--unshare-user",
                "--die-with-parent",
                "--clearenv",
                "--setenv",
                "PATH",
                PATH,
                "--dev-bind",
                "/dev",
                "/dev",
                "--bind",
                "/proc",
                "/proc");
        for (String path : List.of("/usr", "/bin", "/lib", "/lib64", "/etc", volume)) {
            Collections.addAll(words, "--ro-bind-try", path, path);
        }
        Collections.addAll(words, "--tmpfs", JDK, "--");
        words.addAll(command);
        return processes.start(host.command(words));
    }

    /** Repeats a command until it succeeds, and returns its output. */
    String await(List<String> command) throws IOException, InterruptedException {
        Outcome outcome = exec(command);
        for (; outcome.status() != 0; outcome = exec(command)) {
            Thread.sleep(RETRY_MS);
        }
        return outcome.out();
    }

    /** Sends SIGTERM to process 1 of a started container. */
    static Outcome stop(Running started) throws InterruptedException {
        started.handle().children().forEach(ProcessHandle::destroy);
        return started.finish();
    }

    /** The most memory that process 1 has ever had resident. */
    static long peakBytes(Running started) throws IOException {
        long pid = started.handle().children().findFirst().orElseThrow().pid();
        return Files.readAllLines(Path.of("/proc/" + pid + "/status")).stream()
                .filter(line -> line.startsWith("VmHWM:"))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) << 10)
                .sum();
    }

    private Running launch(List<String> command) throws IOException {
        List<String> words = new ArrayList<>(List.of("bwrap"));
        words.addAll(options);
        Collections.addAll(words, "--uid", user, "--gid", user, "--remount-ro", "/", "--");
        words.addAll(command);
        return processes.start(host.command(words));
    }
}
