package io.verbsim.benchmarks;

import com.google.common.base.Splitter;
import com.google.common.base.Stopwatch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/** A cluster of {@code verbsim up} with two mlx4 nodes, on which the distribution's perftest runs. */
final class Up implements AutoCloseable {
    /** The size and the iterations start perftest's row of results, in which each figure has a column. */
    private static final String FOURTH_COLUMN = "^ *\\d+\\s+\\d+\\s+\\S+\\s+(\\S+)";

    private static final String FIFTH_COLUMN = "^ *\\d+\\s+\\d+\\s+\\S+\\s+\\S+\\s+(\\S+)";

    final double readyMs;
    private final Children children;
    private final Process process;
    final String address;

    Up(Children children) throws IOException {
        this(children, Map.of());
    }

    Up(Children children, Map<String, String> environment) throws IOException {
        this.children = children;
        Stopwatch clock = Stopwatch.createStarted();
        process = children.start(
                environment,
                Splitter.on(' ').splitToList("./verbsim up --port 0 --link-port 0 --http-port 0 --devices mlx4,mlx4"));
        address = Children.await(process, "grpc=(\\S+)");
        Children.await(process, "^(ready)");
        readyMs = (double) clock.elapsed().toMillis();
    }

    /** The time of a whole {@code verbsim run} in which two programs exchange one message. */
    static double runMs(Children children) throws IOException, InterruptedException {
        String program = "ibv_rc_pingpong -g 0 -n 1 -p " + Children.freePort();
        Stopwatch clock = Stopwatch.createStarted();
        Process run = children.start(
                Map.of(),
                List.of("./verbsim", "run", "--server", "node-a", program, "--on", "node-b", program + " node-a"));
        if (run.waitFor() != 0) {
            throw new IOException("The pingpong has failed.");
        }
        return (double) clock.elapsed().toMillis();
    }

    /** It counts all of three seconds, from the first message on. */
    double smallWritesPerSecond() throws IOException, InterruptedException {
        return 1e6 * perftest("ib_write_bw -D 3 -f 0 -s 64", FIFTH_COLUMN);
    }

    double largeWritesMibPerSecond() throws IOException, InterruptedException {
        return perftest("ib_write_bw -D 3 -f 0", FOURTH_COLUMN);
    }

    double typicalSendMicroseconds() throws IOException, InterruptedException {
        return perftest("ib_send_lat -n 30000", FIFTH_COLUMN);
    }

    @Override
    public void close() {
        process.destroy();
        process.onExit().join();
    }

    private double perftest(String test, String column) throws IOException, InterruptedException {
        int port = Children.freePort();
        String exec = "exec --fabric " + address + " --node ";
        String program = " -- " + test + " -F -p " + port;
        Process server = children.verbsim(exec + "node-b" + program);
        while (server.isAlive() && !listens(port)) {
            Thread.sleep(10);
        }
        double figure = Children.figure(children.verbsim(exec + "node-a" + program + " 127.0.0.1"), column);
        server.onExit().join();
        return figure;
    }

    /** The server takes one connection, so trying it would use that up. */
    private static boolean listens(int port) throws IOException {
        Pattern listening = Pattern.compile(String.format(Locale.ROOT, ":%04X 0+:0000 0A ", port));
        for (Path table : List.of(Path.of("/proc/net/tcp"), Path.of("/proc/net/tcp6"))) {
            if (Files.exists(table) && Files.readAllLines(table).stream().anyMatch(listening.asPredicate())) {
                return true;
            }
        }
        return false;
    }
}
