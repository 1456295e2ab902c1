package io.verbsim.cli.soak;

import io.verbsim.cli.traffic.Totals;
import io.verbsim.cli.traffic.Traffic;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.FaultSpec;
import io.verbsim.sdk.FaultStatus;
import io.verbsim.sdk.internal.TimeBase;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.net.Proxy;
import java.net.URI;
import java.net.URLConnection;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Laps of lossy traffic. After each, all clients leave, and what the processes still hold is measured. */
public final class Soak {
    private static final double LOSS = 0.01;
    private static final int CLIENTS = 16;
    private static final int MAX_LAPS = 10;
    private static final Duration SHORTEST_LAP = Duration.ofSeconds(10);
    private static final Duration TIME_TO_FREE = Duration.ofSeconds(5);
    private static final int SCRAPE_TIMEOUT_MS = 30_000;

    /** A server, and the address of its metrics. */
    public record Subject(String name, String http, Supplier<Vitals> vitals) {}

    private final String fabric;
    private final List<Subject> servers;
    private final int rate;
    private final Totals totals = new Totals();
    private final Map<String, History> histories = new LinkedHashMap<>();
    private final List<String> failures = new ArrayList<>();
    private long trafficNs;
    private long leakedObjects;

    public Soak(String fabric, List<Subject> servers, int rate) {
        this.fabric = fabric;
        this.servers = servers;
        this.rate = rate;
    }

    /** Ends early after a lap in which something failed. */
    public Report run(Duration duration, PrintWriter progress) throws IOException {
        try (Cluster cluster = Cluster.builder(fabric).plaintext().connect()) {
            String loss = cluster.faults()
                    .addLasting(FaultSpec.drop().probability(LOSS))
                    .name();
            long laps = Math.max(2, Math.min(MAX_LAPS, duration.dividedBy(SHORTEST_LAP)));
            for (int lap = 1; lap <= laps && failures.isEmpty(); lap++) {
                runTraffic(duration.dividedBy(laps));
                checkAllWasFreed();
                servers.forEach(server -> note(server.name(), server.vitals().get()));
                note("clients", Vitals.take());
                progress.printf("Lap %d of %d: %,d requests so far%n", lap, laps, totals.requests());
            }
            return report(cluster.faults().status(loss));
        }
    }

    private void runTraffic(Duration time) {
        CompletableFuture<String> failure = new CompletableFuture<>();
        long startNs = System.nanoTime();
        Traffic traffic = new Traffic(this::connect, CLIENTS, rate, totals, failure::complete);
        failure.copy()
                .completeOnTimeout("", time.toNanos(), TimeUnit.NANOSECONDS)
                .join();
        traffic.close();
        trafficNs += System.nanoTime() - startNs;
        if (failure.isDone()) {
            failures.add("A client failed: " + failure.join());
        }
    }

    private Cluster connect() {
        return Cluster.builder(fabric)
                .plaintext()
                .direct(ThreadLocalRandom.current().nextBoolean())
                .connect();
    }

    /** An agent learns a moment later that a client has gone. */
    private void checkAllWasFreed() throws IOException {
        long startNs = TimeBase.REAL.nowNs();
        List<String> held = held();
        while (!held.isEmpty() && TimeBase.REAL.leftNs(TIME_TO_FREE.toNanos(), startNs) > 0) {
            TimeBase.REAL.park(Duration.ofMillis(100).toNanos(), () -> "the agents to free what clients held");
            held = held();
        }
        for (String series : held) {
            failures.add("With all clients gone, there is still " + series);
            leakedObjects += series.startsWith("verbsim_resources") ? value(series) : 0;
        }
    }

    private List<String> held() throws IOException {
        List<String> held = new ArrayList<>();
        for (Subject server : servers) {
            URLConnection scrape =
                    URI.create("http://" + server.http() + "/metrics").toURL().openConnection(Proxy.NO_PROXY);
            scrape.setReadTimeout(SCRAPE_TIMEOUT_MS);
            try (InputStream body = scrape.getInputStream()) {
                new String(body.readAllBytes(), StandardCharsets.UTF_8)
                        .lines()
                        .filter(line -> line.matches("verbsim_(resources|memory_used_bytes)\\{.*") && value(line) != 0)
                        .forEach(held::add);
            } catch (IOException e) {
                throw new IOException(server.name() + " no longer serves its metrics: " + e.getMessage(), e);
            }
        }
        return held;
    }

    private static long value(String series) {
        return Math.round(Double.parseDouble(series.substring(series.lastIndexOf(' '))));
    }

    private void note(String process, Vitals vitals) {
        histories
                .computeIfAbsent(process, name -> new History(name, new ArrayList<>()))
                .laps()
                .add(vitals);
    }

    private Report report(FaultStatus loss) {
        histories.values().forEach(history -> failures.addAll(history.failures()));
        if (totals.requests() == 0) {
            failures.add("No request succeeded.");
        }
        Map<String, Long> byOpcode = new LinkedHashMap<>();
        totals.requestsByOperation().forEach((operation, count) -> byOpcode.put(operation.name(), count));
        return new Report(
                failures.isEmpty(),
                failures,
                (double) TimeUnit.NANOSECONDS.toMillis(trafficNs) / 1000,
                totals.visits(),
                totals.requests(),
                byOpcode,
                loss.matches(),
                loss.hits(),
                totals.checkedBytes(),
                totals.wrongBytes(),
                leakedObjects,
                List.copyOf(histories.values()));
    }
}
