package io.verbsim.testkit;

import io.verbsim.agent.AgentServer;
import io.verbsim.agent.check.CheckSettings;
import io.verbsim.agent.check.Suppression;
import io.verbsim.agent.timing.Choice;
import io.verbsim.agent.timing.Plan;
import io.verbsim.agent.verbs.NodeLimits;
import io.verbsim.fabric.FabricServer;
import io.verbsim.fabric.topology.FabricFile;
import io.verbsim.runtime.host.LiveHost;
import io.verbsim.runtime.host.VirtualNetwork;
import io.verbsim.runtime.incident.CheckReport;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.Incident;
import io.verbsim.sdk.internal.Transport;
import io.verbsim.testkit.internal.LocalCluster;
import io.verbsim.v1.IncidentRecord;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A fabric and its nodes inside this JVM.
 *
 * <pre>{@code
 * try (TestCluster cluster = TestCluster.builder().nodes(2).virtualTime(true).start()) {
 *   Context a = cluster.open("node-a");
 *   ...
 * }
 * }</pre>
 *
 * <p>In real time it listens on loopback and is thread-safe. In virtual time it opens no socket, time passes only while
 * everyone waits, and the seed fixes every frame and timestamp. The test and its {@linkplain #spawn(String, Callable)
 * tasks} then run one at a time, and change turns only inside calls of the SDK or of this class. So they must not block
 * on each other in any other way, and no other thread may use the cluster.
 */
public final class TestCluster implements AutoCloseable {
    static final String SEED_PROPERTY = "verbsim.seed";

    private static final Duration NOTICE_INTERVAL = Duration.ofNanos(100_000);

    private final long seed;
    private final @Nullable VirtualNetwork network;
    private final Timeline timeline;
    private final Tasks tasks;
    private final LocalCluster servers;
    private final String address;
    private final Cluster client;
    private final CheckSettings check;
    private boolean closed;

    private TestCluster(
            long seed, boolean virtualTime, boolean direct, @Nullable FabricFile file, CheckSettings check) {
        this.check = check;
        this.seed = seed;
        FabricServer.Settings fabric = FabricServer.Settings.anyPorts().with(Optional.ofNullable(file));
        if (virtualTime) {
            network = new VirtualNetwork(seed);
            timeline = new VirtualTime(network.clock(), seed);
            servers = new LocalCluster(network::host, timeline.base(), fabric);
            VirtualTransport transport = new VirtualTransport(network, timeline.base(), servers.address());
            address = transport.address;
            Transport.IN_PROCESS.put(address, transport);
        } else {
            network = null;
            timeline = new RealTime();
            servers = new LocalCluster(LiveHost::onLoopback, timeline.base(), fabric);
            address = servers.address().toString();
        }
        tasks = new Tasks(timeline);
        try {
            client = Cluster.builder(address).plaintext().direct(direct).connect();
        } catch (RuntimeException e) {
            stopServers();
            throw e;
        }
    }

    /** By default two mlx4 nodes on Ethernet, in real time. */
    public static Builder builder() {
        return new Builder();
    }

    /** For {@link Cluster#connect}. In real time it serves child processes too; in virtual time only this JVM. */
    public String address() {
        return address;
    }

    /** A connection to the cluster, which closes with it. */
    public Cluster client() {
        return client;
    }

    /** Opens a context through {@link #client}. */
    public Context open(String node) {
        return client.open(node);
    }

    /** In the order in which they were added, dead or alive. */
    public List<String> nodeNames() {
        return servers.nodeNames();
    }

    /** The seed, which a test should also use for its own random choices. */
    public long seed() {
        return seed;
    }

    public boolean isVirtualTime() {
        return network != null;
    }

    /** The clock of completions and incidents. Virtual time starts at the epoch. */
    public Instant now() {
        return timeline.now();
    }

    /**
     * Lets the cluster and the other tasks run for this long.
     *
     * @throws java.util.concurrent.CancellationException if interrupted
     */
    public void sleep(Duration duration) {
        tasks.sleep(duration);
    }

    /**
     * Runs a client or server beside the test, on a thread of its own. What it throws reaches the test from {@link
     * Task#join}, or else from {@link #close}. In virtual time it starts when the caller next waits, and if everyone
     * waits without a timeout for what cannot come, the test's wait throws an {@link AssertionError} that names them.
     *
     * @param name for messages
     */
    public <T> Task<T> spawn(String name, Callable<T> task) {
        return tasks.spawn(Objects.requireNonNull(name), task);
    }

    /** As {@link #spawn(String, Callable)}, for a task that returns nothing. */
    public Task<@Nullable Void> spawn(String name, Task.Action task) {
        return tasks.spawn(Objects.requireNonNull(name), callable(task));
    }

    /** As {@link #spawn(String, Callable)}, with a number for a name. */
    public <T> Task<T> spawn(Callable<T> task) {
        return tasks.spawn(null, task);
    }

    /** As {@link #spawn(String, Task.Action)}, with a number for a name. */
    public Task<@Nullable Void> spawn(Task.Action task) {
        return tasks.spawn(null, callable(task));
    }

    private static Callable<@Nullable Void> callable(Task.Action task) {
        return () -> {
            task.run();
            return null;
        };
    }

    /**
     * Stops a node as {@code kill -9} would, and returns once the fabric has noticed. Its contexts are lost, and its
     * peers hear nothing more from it. Killing a dead node does nothing.
     */
    public void kill(String node) {
        servers.kill(node);
        while (servers.fabric().hasAgent(node)) {
            sleep(NOTICE_INTERVAL);
        }
    }

    /** Starts a node afresh with the addresses it had, killing it first if it runs. Returns once its link is up. */
    public void restart(String node) {
        kill(node);
        servers.start(node);
    }

    /**
     * Interrupts the tasks that still run, closes {@link #client} and stops the servers. It then throws what any task
     * has thrown and no join has. A second close does nothing.
     *
     * @throws AssertionError with the checker's reports, if it has found an error
     */
    @Override
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        try (Verdict unused = this::stopAndJudge;
                client) {
            stopTasks();
        }
    }

    private interface Verdict extends AutoCloseable {
        @Override
        void close();
    }

    private void stopAndJudge() {
        List<IncidentRecord> findings;
        try {
            findings = servers.takeFindings();
        } finally {
            stopServers();
        }
        if (findings.stream().anyMatch(CheckReport::isError)) {
            throw new AssertionError(findings.stream()
                    .map(CheckReport::text)
                    .collect(Collectors.joining("\n", "The checker has found:\n", "")));
        }
    }

    /** What awkward timing has chosen so far. */
    List<Choice> choices() {
        return servers.choices();
    }

    void stopTasks() {
        tasks.close();
    }

    private void stopServers() {
        Transport.IN_PROCESS.remove(address);
        servers.close();
    }

    /** On a connection of its own, since the test may have closed {@link #client}. */
    List<Incident> incidents() {
        try (Cluster own = Cluster.builder(address).plaintext().connect()) {
            return own.incidents();
        }
    }

    VirtualNetwork network() {
        return Objects.requireNonNull(network, "only a cluster in virtual time has a virtual network");
    }

    private AgentServer.Settings settings(NodeSpec node, int index) {
        return new AgentServer.Settings(
                Objects.requireNonNullElse(node.name, LocalCluster.nodeName(index)),
                node.device,
                io.verbsim.wire.LinkLayer.valueOf(node.linkLayer.name()),
                node.vlan,
                node.strict,
                servers.address(),
                0,
                NodeLimits.DEFAULT,
                check);
    }

    /** Describes a cluster. It can start any number of them. */
    public static final class Builder {
        private static final int MAX_NODES = 4096;

        private final List<NodeSpec> nodes = new ArrayList<>();
        private boolean virtualTime;
        private boolean direct;
        private boolean check;
        private boolean awkwardTiming;
        private final List<Suppression> suppressions = new ArrayList<>();
        private @Nullable Long seed;
        private @Nullable FabricFile file;

        private Builder() {}

        /** Adds this many mlx4 nodes on Ethernet. */
        public Builder nodes(int count) {
            return nodes(count, NodeSpec.of(NodeSpec.DEFAULT_DEVICE));
        }

        /** Adds this many nodes that are alike. A cluster has at most 4096. */
        public Builder nodes(int count, NodeSpec node) {
            if (count < 1 || count > MAX_NODES - nodes.size()) {
                throw new IllegalArgumentException("Cannot add " + count + " nodes to " + nodes.size()
                        + ": a cluster has from 1 to " + MAX_NODES + ".");
            }
            nodes.addAll(Collections.nCopies(count, Objects.requireNonNull(node)));
            return this;
        }

        /** Adds a node. */
        public Builder node(NodeSpec node) {
            return nodes(1, node);
        }

        /**
         * Shapes the cluster by a fabric file, the output of {@code ibnetdiscover} or an ibsim file, and starts a node
         * for each of its hosts. What the file leaves open about a host comes from the nodes added here, taken in turn,
         * which may then have no names.
         *
         * @throws IllegalArgumentException with the line and the cause, if the file cannot be used
         */
        public Builder fabricFile(Path file) {
            this.file = LocalCluster.reader().read(file);
            return this;
        }

        /** As {@link #fabricFile}, for the text of a file. */
        public Builder fabric(String text) {
            file = LocalCluster.reader().parse("the fabric text", text);
            return this;
        }

        /** Whether the cluster runs in virtual time, where timeouts cost no real waiting and a run can be repeated. */
        public Builder virtualTime(boolean virtualTime) {
            this.virtualTime = virtualTime;
            return this;
        }

        /** Whether {@link TestCluster#client} goes straight to the agents, as {@link Cluster.Builder#direct}. */
        public Builder direct(boolean direct) {
            this.direct = direct;
            return this;
        }

        /** Whether the nodes run the checker. {@link TestCluster#close} then fails if it has found an error. */
        public Builder check(boolean check) {
            this.check = check;
            return this;
        }

        /**
         * Has the checker keep quiet about {@code CODE}, or about {@code CODE:METHOD} where that method is in a finding's stack.
         *
         * @throws IllegalArgumentException if the checker has no such code
         */
        public Builder suppress(String... findings) {
            Arrays.stream(findings).map(Suppression::parse).forEach(suppressions::add);
            return this;
        }

        /**
         * Whether the seed chooses timing that is legal but awkward: late requests, data, completions and events, lost
         * packets, and pauses. A single delay lasts up to 250 ms, so the test's timeouts need to be some seconds.
         */
        public Builder awkwardTiming(boolean awkwardTiming) {
            this.awkwardTiming = awkwardTiming;
            return this;
        }

        /** By default the system property {@code verbsim.seed}, or else a new seed for each cluster. */
        public Builder seed(long seed) {
            this.seed = seed;
            return this;
        }

        /**
         * Returns once every node's link is up.
         *
         * @throws IllegalArgumentException if a node has an unknown device, a bad VLAN, or a bad or repeated name
         */
        public TestCluster start() {
            List<NodeSpec> all = nodes.isEmpty() ? new Builder().nodes(2).nodes : nodes;
            if (file != null && all.stream().anyMatch(node -> node.name != null)) {
                throw new IllegalArgumentException("The fabric file names the nodes, so a NodeSpec cannot.");
            }
            if (file != null && file.topology().hosts().size() > MAX_NODES) {
                throw new IllegalArgumentException("The fabric file has "
                        + file.topology().hosts().size() + " hosts, and a cluster has at most " + MAX_NODES + ".");
            }
            TestCluster cluster = new TestCluster(
                    seed != null ? seed : defaultSeed(),
                    virtualTime,
                    direct,
                    file,
                    new CheckSettings(check, List.copyOf(suppressions)));
            try {
                if (awkwardTiming) {
                    cluster.servers.follow(new Plan.Seeded(cluster.seed));
                }
                List<AgentServer.Settings> agents = IntStream.range(0, all.size())
                        .mapToObj(index -> cluster.settings(all.get(index), index))
                        .toList();
                (file == null ? agents : LocalCluster.agentsFor(file, agents)).forEach(cluster.servers::add);
                return cluster;
            } catch (RuntimeException e) {
                cluster.close();
                throw e;
            }
        }

        static long defaultSeed() {
            String replayed = System.getProperty(SEED_PROPERTY);
            try {
                return replayed == null
                        ? ThreadLocalRandom.current().nextLong(Long.MAX_VALUE)
                        : Long.parseLong(replayed);
            } catch (NumberFormatException e) {
                throw new IllegalArgumentException(
                        SEED_PROPERTY + " must be a whole number, not '" + replayed + "'.", e);
            }
        }
    }
}
