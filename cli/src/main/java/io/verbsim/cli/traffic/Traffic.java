package io.verbsim.cli.traffic;

import com.google.common.util.concurrent.Uninterruptibles;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Node;
import io.verbsim.sdk.PortInfo;
import io.verbsim.sdk.Route;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;

/** Clients that come and go until it is closed, each on a connection of its own to whichever nodes are active. */
public final class Traffic implements AutoCloseable {
    private static final Duration PAUSE_AFTER_FAILURE = Duration.ofSeconds(1);

    private final Supplier<Cluster> clusters;
    private final Pace pace;
    private final Totals totals;
    private final Consumer<String> onFailure;
    private final List<Thread> threads = new ArrayList<>();
    private final AtomicInteger turn = new AtomicInteger();

    /**
     * Starts the clients.
     *
     * @param clusters makes a new connection for each client
     * @param onFailure is told, on the client's thread, why a client ended early; another then takes its place
     */
    public Traffic(
            Supplier<Cluster> clusters, int clients, int requestsPerSecond, Totals totals, Consumer<String> onFailure) {
        this.clusters = clusters;
        this.pace = new Pace(requestsPerSecond);
        this.totals = totals;
        this.onFailure = onFailure;
        for (int client = 0; client < clients; client++) {
            Thread thread = new Thread(this::visitUntilStopped, "verbsim-client-" + client);
            thread.setDaemon(true);
            threads.add(thread);
        }
        threads.forEach(Thread::start);
    }

    /** Lets each client finish its round and leave, without waiting for that. */
    public void stop() {
        pace.stop();
    }

    /** Returns once all clients have left. */
    @Override
    public void close() {
        stop();
        threads.forEach(Uninterruptibles::joinUninterruptibly);
    }

    private void visitUntilStopped() {
        RandomGenerator random = new SplittableRandom();
        for (Duration pause = Duration.ZERO; pace.pause(pause); ) {
            try (Cluster cluster = clusters.get()) {
                visit(cluster, random);
                totals.countVisit();
                pause = Duration.ZERO;
            } catch (RuntimeException e) {
                onFailure.accept(Objects.requireNonNullElse(e.getMessage(), e.toString()));
                pause = PAUSE_AFTER_FAILURE;
            }
        }
    }

    private void visit(Cluster cluster, RandomGenerator random) {
        List<Node> active = cluster.nodes().stream()
                .filter(node -> node.state() == PortInfo.State.ACTIVE)
                .toList();
        if (active.isEmpty()) {
            throw new IllegalStateException("No node is active.");
        }
        Node from = active.get(Math.floorMod(turn.getAndIncrement(), active.size()));
        List<Node> peers = active.stream().filter(to -> canReach(from, to)).toList();
        Node to = peers.isEmpty() ? from : peers.get(random.nextInt(peers.size()));
        int mtu = cluster.route(from.name(), to.name()).paths().stream()
                .mapToInt(Route.Path::mtu)
                .min()
                .orElse(Integer.MAX_VALUE);
        new Visit(cluster.open(from.name()), cluster.open(to.name()), mtu, random, pace, totals).run();
    }

    private static boolean canReach(Node from, Node to) {
        return !from.name().equals(to.name())
                && from.linkLayer() == to.linkLayer()
                && from.vlan() == to.vlan()
                && !Collections.disjoint(from.transports(), to.transports());
    }
}
