package io.verbsim.cli.process;

import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Servers in processes of their own, none of which outlives this one, however it ends. */
public final class ChildServers implements AutoCloseable {
    private static final Pattern LISTENING = Pattern.compile("listening grpc=(\\S+) .*http=(\\S+).*");
    private static final long START_SECONDS = 60;
    private static final long STOP_SECONDS = 5;

    private final Class<?> main;
    private final List<Process> processes = new ArrayList<>();
    private volatile boolean closed;

    public record Addresses(String grpc, String http) {}

    public record Server(String name, Process process, CompletableFuture<Addresses> addresses) {
        public long pid() {
            return process.pid();
        }

        /** Returns the server's gRPC address. */
        public String awaitReady() {
            return addresses.join().grpc();
        }

        public String http() {
            return addresses.join().http();
        }

        /** Sends one byte to a server that is ready, and returns the line that it answers with. */
        public String ask() {
            try {
                process.getOutputStream().write('\n');
                process.getOutputStream().flush();
                return Optional.ofNullable(process.inputReader().readLine()).orElseThrow(EOFException::new);
            } catch (IOException e) {
                throw new UncheckedIOException(name + " has ended.", e);
            }
        }
    }

    /** The main class of the children runs a command, and must exit when its standard input ends. */
    public ChildServers(Class<?> main) {
        this.main = main;
        Runtime.getRuntime().addShutdownHook(new Thread(this::close, "verbsim-stop"));
    }

    public Server startFabric() throws IOException {
        return start("fabric", "fabric", "--port=0", "--link-port=0", "--http-port=0");
    }

    public Server startAgent(String node, String device, String fabric) throws IOException {
        return start(
                node,
                "agent",
                "--name=" + node,
                "--device=" + device,
                "--fabric=" + fabric,
                "--port=0",
                "--http-port=0");
    }

    private synchronized Server start(String name, String... arguments) throws IOException {
        if (closed) {
            throw new IllegalStateException("The servers are being stopped.");
        }
        ProcessBuilder builder = new ProcessBuilder(command(arguments)).redirectError(ProcessBuilder.Redirect.INHERIT);
        builder.environment().keySet().removeIf(variable -> variable.startsWith("VERBSIM_"));
        Process process = builder.start();
        processes.add(process);
        CompletableFuture<Addresses> address =
                CompletableFuture.supplyAsync(() -> readAddress(name, process), task -> new Thread(task, name).start());
        CompletableFuture.delayedExecutor(START_SECONDS, TimeUnit.SECONDS)
                .execute(() -> address.completeExceptionally(
                        new IllegalStateException(name + " was not ready after " + START_SECONDS + " s.")));
        return new Server(name, process, address);
    }

    /** Whether a signal has closed the servers under their user, whose errors then mean nothing. */
    public boolean interrupted() {
        return closed;
    }

    private List<String> command(String... arguments) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        // They live too briefly, or work too little, for the optimizing compiler to pay.
        Collections.addAll(command, "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");
        command.add("--enable-native-access=ALL-UNNAMED");
        if (Runtime.version().feature() >= 23) {
            command.add("--sun-misc-unsafe-memory-access=allow");
        }
        ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                .filter(flag -> flag.startsWith("-XX:SharedArchiveFile=") || flag.startsWith("-Xlog:cds"))
                .forEach(command::add);
        command.add("-Dorg.slf4j.simpleLogger.defaultLogLevel=warn");
        Collections.addAll(command, "-cp", System.getProperty("java.class.path"), main.getName());
        Collections.addAll(command, arguments);
        return command;
    }

    private static Addresses readAddress(String name, Process process) {
        Addresses address = null;
        for (Iterator<String> lines = process.inputReader().lines().iterator(); lines.hasNext(); ) {
            String line = lines.next();
            Matcher listening = LISTENING.matcher(line);
            if (listening.matches()) {
                address = new Addresses(listening.group(1), listening.group(2));
            } else if (address != null && line.equals("ready")) {
                return address;
            }
        }
        throw new IllegalStateException(name + " ended before it was ready.");
    }

    @Override
    public synchronized void close() {
        closed = true;
        processes.forEach(Process::destroy);
        for (Process process : processes) {
            process.onExit()
                    .completeOnTimeout(process, STOP_SECONDS, TimeUnit.SECONDS)
                    .join();
            process.destroyForcibly().onExit().join();
        }
    }
}
