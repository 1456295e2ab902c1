package io.verbsim.testkit.internal;

import com.google.common.collect.Maps;
import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
import io.verbsim.agent.AgentServer;
import io.verbsim.agent.device.Devices;
import io.verbsim.agent.timing.Choice;
import io.verbsim.agent.timing.Plan;
import io.verbsim.fabric.FabricServer;
import io.verbsim.fabric.topology.FabricFile;
import io.verbsim.fabric.topology.FabricReader;
import io.verbsim.fabric.topology.HostSpec;
import io.verbsim.fabric.topology.Names;
import io.verbsim.runtime.host.Host;
import io.verbsim.runtime.incident.CheckReport;
import io.verbsim.sdk.internal.TimeBase;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.wire.LinkLayer;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A fabric and its agents in one JVM, each on a host of its own. It is thread-safe. */
public final class LocalCluster implements AutoCloseable {
    /** The name of the fabric's host. */
    public static final String FABRIC = "fabric";

    private static final Duration JOIN_TIMEOUT = Duration.ofSeconds(30);

    private final Function<String, Host> hosts;
    private final TimeBase time;
    private final FabricServer fabric;
    private final Map<String, AgentServer.Settings> nodes = new LinkedHashMap<>();
    private final Map<String, AgentServer> running = new LinkedHashMap<>();
    private final List<IncidentRecord> findingsOfKilled = new ArrayList<>();
    private @Nullable Plan plan;
    private boolean closed;

    /**
     * Starts the fabric.
     *
     * @param hosts makes a new host for {@link #FABRIC} or for the node of that name
     */
    public LocalCluster(Function<String, Host> hosts, TimeBase time, FabricServer.Settings settings) {
        this.hosts = hosts;
        this.time = time;
        this.fabric = FabricServer.start(hosts.apply(FABRIC), settings);
    }

    /** The default name of the node at an index: node-a to node-z, then node-aa and so on. */
    public static String nodeName(int index) {
        return Names.node(index);
    }

    /** A reader of fabric files that knows the devices that agents have. */
    public static FabricReader reader() {
        return new FabricReader(Maps.toMap(
                Devices.names(),
                name -> Devices.create(name, () -> 0).adapter().traits().linkLayers()));
    }

    /** The agents for the hosts of a file. What it leaves open comes from the templates, taken in turn. */
    public static List<AgentServer.Settings> agentsFor(FabricFile file, List<AgentServer.Settings> templates) {
        List<AgentServer.Settings> agents = new ArrayList<>();
        for (HostSpec host : file.topology().hosts()) {
            AgentServer.Settings template = templates.get(agents.size() % templates.size());
            boolean tagged = host.vlan() != null && host.vlan() != 0;
            LinkLayer layer =
                    Objects.requireNonNullElse(host.linkLayer(), tagged ? LinkLayer.ETHERNET : template.linkLayer());
            agents.add(new AgentServer.Settings(
                    host.name(),
                    Objects.requireNonNullElse(host.device(), template.device()),
                    layer,
                    Objects.requireNonNullElse(host.vlan(), layer == LinkLayer.ETHERNET ? template.vlan() : 0),
                    template.strict(),
                    template.fabric(),
                    template.port(),
                    template.limits(),
                    template.check()));
        }
        return agents;
    }

    public FabricServer fabric() {
        return fabric;
    }

    /** Where agents and clients on this machine call, even if the fabric listens on every address. */
    public HostAndPort address() {
        return nearest(fabric.address());
    }

    /** The address at which this machine reaches a server that is bound to this one. */
    public static HostAndPort nearest(HostAndPort bound) {
        String host = bound.getHost();
        return InetAddresses.isInetAddress(host)
                        && InetAddresses.forString(host).isAnyLocalAddress()
                ? HostAndPort.fromParts(InetAddress.getLoopbackAddress().getHostAddress(), bound.getPort())
                : bound;
    }

    /**
     * Starts a node, and returns once its link is up.
     *
     * @throws IllegalArgumentException with one sentence if the name is taken or the settings are refused
     */
    public AgentServer add(AgentServer.Settings settings) {
        synchronized (this) {
            if (settings.name().equals(FABRIC) || nodes.putIfAbsent(settings.name(), settings) != null) {
                throw new IllegalArgumentException("The name " + settings.name() + " is taken.");
            }
        }
        return start(settings.name());
    }

    public synchronized List<AgentServer> agents() {
        return List.copyOf(running.values());
    }

    /** Gives awkward timing to the contexts that are opened from now on, or with null ends it. */
    public synchronized void follow(@Nullable Plan next) {
        plan = next;
        running.values().forEach(agent -> agent.follow(next));
    }

    /** What the latest plan has chosen so far, node by node. */
    public List<Choice> choices() {
        return agents().stream().flatMap(agent -> agent.choices().stream()).toList();
    }

    /** Returns what the nodes' checkers have found, errors first. They then forget it. */
    public synchronized List<IncidentRecord> takeFindings() {
        List<IncidentRecord> all = new ArrayList<>(findingsOfKilled);
        findingsOfKilled.clear();
        running.values().forEach(agent -> all.addAll(agent.takeFindings()));
        all.sort(Comparator.comparing(finding -> !CheckReport.isError(finding)));
        return all;
    }

    /** In the order added, dead or alive. */
    public synchronized List<String> nodeNames() {
        return List.copyOf(nodes.keySet());
    }

    /** Starts a node that was killed, and returns once its link is up. */
    public AgentServer start(String name) {
        AgentServer agent;
        synchronized (this) {
            AgentServer.Settings settings = settings(name);
            if (running.containsKey(name)) {
                throw new IllegalStateException(name + " is already running.");
            }
            agent = AgentServer.start(hosts.apply(name), settings);
            agent.follow(plan);
            running.put(name, agent);
        }
        try {
            awaitJoin(name, agent.joined());
            return agent;
        } catch (RuntimeException e) {
            kill(name);
            throw e;
        }
    }

    private void awaitJoin(String name, CompletableFuture<?> joined) {
        if (!time.await(joined, JOIN_TIMEOUT.toNanos(), () -> name + " to join the fabric")) {
            throw Thread.currentThread().isInterrupted()
                    ? new IllegalStateException(
                            "Interrupted while " + name + " was joining.", new InterruptedException())
                    : new IllegalStateException(
                            name + " did not join the fabric within " + JOIN_TIMEOUT.toSeconds() + " s.");
        }
        try {
            joined.join();
        } catch (CompletionException e) {
            throw new IllegalArgumentException(
                    name + " cannot start: "
                            + Objects.requireNonNull(e.getCause()).getMessage(),
                    e);
        }
    }

    /** Stops a node as {@code kill -9} would, if it is running. The fabric notices a moment later. */
    public synchronized void kill(String name) {
        AgentServer agent = running.remove(settings(name).name());
        if (agent != null) {
            findingsOfKilled.addAll(agent.takeFindings());
            agent.close();
        }
    }

    private AgentServer.Settings settings(String name) {
        if (closed) {
            throw new IllegalStateException("The cluster is closed.");
        }
        AgentServer.Settings settings = nodes.get(name);
        if (settings == null) {
            throw new IllegalArgumentException("The cluster has no node " + name + ", only " + nodes.keySet() + ".");
        }
        return settings;
    }

    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            running.values().forEach(AgentServer::close);
            fabric.close();
        }
    }
}
