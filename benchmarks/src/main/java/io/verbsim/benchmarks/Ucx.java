package io.verbsim.benchmarks;

import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Runs {@code ucx_perftest} over TCP on loopback. */
record Ucx(Children children) {
    private static final Map<String, String> TCP = Map.of("UCX_TLS", "tcp", "UCX_NET_DEVICES", "lo");

    double messagesPerSecond(String test, int size, int count) throws IOException {
        return run(test, size, count, "\\s.*\\s(\\d+)\\s*$");
    }

    /** The median of half a round trip, as perftest reports it too. */
    double typicalMicroseconds(String test, int size, int count) throws IOException {
        return run(test, size, count, "\\s+(\\S+)");
    }

    /** The column is a pattern for what follows the count in the row of results. */
    private double run(String test, int size, int count, String column) throws IOException {
        String port = Integer.toString(Children.freePort());
        Process server = children.start(TCP, List.of("stdbuf", "-oL", "ucx_perftest", "-p", port));
        Children.await(server, "(Waiting) for connection");
        Process client = children.start(
                TCP,
                List.of("ucx_perftest", "127.0.0.1", "-p", port, "-t", test, "-s", "" + size, "-n", "" + count, "-f"));
        double figure = Children.figure(client, "^\\s*(?:Final:)?\\s+" + count + column);
        server.onExit().join();
        return figure;
    }
}
