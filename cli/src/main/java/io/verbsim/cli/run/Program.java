package io.verbsim.cli.run;

import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** One command on one node, under its keeper. */
final class Program {
    private static final int BY_SIGNAL = 128;
    private static final Map<Integer, String> SIGNALS = Map.of(
            4, "SIGILL", 6, "SIGABRT", 7, "SIGBUS", 8, "SIGFPE", 9, "SIGKILL", 11, "SIGSEGV", 13, "SIGPIPE", 15,
            "SIGTERM");

    /** What the user has asked for. */
    record Order(String node, String command, boolean server) {
        @Override
        public String toString() {
            return (server ? "the server '" : "'") + command + "' on " + node;
        }
    }

    final Order order;
    final ProcessTree processes;
    private final Process keeper;
    private final List<Thread> copiers;
    private boolean stopped;

    Program(Order order, Path keeperFile, Map<String, String> variables, Transcript transcript) throws IOException {
        this.order = order;
        ProcessBuilder builder =
                new ProcessBuilder(keeperFile.toString(), order.server ? "server" : "program", order.command);
        builder.environment().putAll(variables);
        keeper = builder.start();
        processes = new ProcessTree(keeper.toHandle());
        copiers = transcript.follow(order.node, keeper);
    }

    boolean running() {
        return keeper.isAlive();
    }

    /** Whether it has ended by itself, and not well. */
    boolean failed() {
        return !stopped && !running() && status() != 0;
    }

    boolean stopped() {
        return stopped;
    }

    int status() {
        return keeper.exitValue();
    }

    /** Such as {@code ended with status 139 (SIGSEGV)}. */
    String ending() {
        String signal = SIGNALS.get(status() - BY_SIGNAL);
        return "ended with status " + status() + (signal == null ? "" : " (" + signal + ")");
    }

    /** Sends SIGTERM to all its processes. */
    void askToStop() {
        stopped = running();
        keeper.descendants().forEach(ProcessHandle::destroy);
    }

    /** Returns once no process is left, and all the output has been shown. */
    void kill() throws IOException {
        keeper.getOutputStream().close();
        keeper.onExit().join();
        awaitOutput();
    }

    void awaitOutput() {
        copiers.forEach(copier -> Uninterruptibles.joinUninterruptibly(copier, Duration.ofSeconds(5)));
    }
}
