package io.verbsim.agent;

import com.google.common.net.HostAndPort;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.verbsim.agent.check.CheckSettings;
import io.verbsim.agent.check.Findings;
import io.verbsim.agent.cm.CmNode;
import io.verbsim.agent.cm.Destination;
import io.verbsim.agent.device.Device;
import io.verbsim.agent.device.Devices;
import io.verbsim.agent.hosted.HostedNode;
import io.verbsim.agent.hosted.connection.Gsi;
import io.verbsim.agent.programs.Connection;
import io.verbsim.agent.programs.Starts;
import io.verbsim.agent.rpc.VerbsService;
import io.verbsim.agent.timing.Choice;
import io.verbsim.agent.timing.LateFrames;
import io.verbsim.agent.timing.Plan;
import io.verbsim.agent.timing.Timing;
import io.verbsim.agent.transport.Stat;
import io.verbsim.agent.ucma.Ucma;
import io.verbsim.agent.uplink.Cables;
import io.verbsim.agent.uplink.FabricUplink;
import io.verbsim.agent.uverbs.Uverbs;
import io.verbsim.agent.verbs.Counters;
import io.verbsim.agent.verbs.Node;
import io.verbsim.agent.verbs.NodeLimits;
import io.verbsim.agent.verbs.NodeMetrics;
import io.verbsim.internal.HostLink;
import io.verbsim.internal.NodeStatus;
import io.verbsim.internal.Sync;
import io.verbsim.runtime.host.Host;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.link.Link;
import io.verbsim.runtime.metrics.Exporter;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.v1.DeviceAttr;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.PortAddress;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A running agent. It serves verbs at once, and keeps trying to join the fabric until it is closed. */
public final class AgentServer implements AutoCloseable {
    private static final int JOURNAL_CAPACITY = 4096;

    /**
     * What an agent is, and where it listens.
     *
     * @param vlan zero for untagged frames
     * @param strict whether a device that speaks iWARP refuses RC, as the real one would
     * @param port of the Verbs service; zero picks a free one
     */
    public record Settings(
            String name,
            String device,
            LinkLayer linkLayer,
            int vlan,
            boolean strict,
            HostAndPort fabric,
            int port,
            NodeLimits limits,
            CheckSettings check) {
        /** With no checker. */
        public Settings(
                String name,
                String device,
                LinkLayer linkLayer,
                int vlan,
                boolean strict,
                HostAndPort fabric,
                int port,
                NodeLimits limits) {
            this(name, device, linkLayer, vlan, strict, fabric, port, limits, CheckSettings.OFF);
        }
    }

    private final Host host;
    private final String name;
    private final CompositeMeterRegistry meters = new CompositeMeterRegistry();
    private final Node node;
    private final CmNode cm;
    private final Ucma ucma;
    private final Findings findings;
    private final LateFrames lateFrames;
    private final Starts starts = new Starts();
    private final HostAndPort address;
    private final CompletableFuture<PortAddress> joined = new CompletableFuture<>();
    private final CompletableFuture<String> refused = new CompletableFuture<>();
    private @Nullable FabricUplink uplink;

    private AgentServer(Host host, Settings settings) {
        Scheduler scheduler = host.scheduler();
        Device device = Devices.create(settings.device(), scheduler::nowNs);
        meters.add(host.meters()).config().commonTags(Exporter.NODE_LABEL, settings.name());
        Journal journal = new Journal(settings.name(), scheduler, meters, JOURNAL_CAPACITY);
        host.reportTo(journal);
        this.host = host;
        this.node = new Node(
                device.adapter(),
                settings.linkLayer(),
                settings.strict(),
                settings.limits(),
                scheduler,
                host.random(),
                journal,
                meters);
        this.name = settings.name();
        this.findings = new Findings(name, settings.check().suppressions(), scheduler, journal);
        if (settings.check().on()) {
            node.check(findings);
        }
        this.lateFrames = new LateFrames(node.port(), settings.linkLayer(), scheduler);
        host.exporter().ifPresent(this::export);
        HostedNode hosted = new HostedNode(node, device);
        DeviceAttr attributes = node.queryDevice();
        this.cm = new CmNode(
                new CmNode.Device(
                        attributes.getDevice(), attributes.getTransportsList(), attributes.getLocalCaAckDelay()),
                node.port(),
                receiver -> new Gsi(hosted, scheduler, journal, (from, mad) -> {
                    node.releaseCompletions();
                    receiver.accept(from, mad);
                }),
                host,
                journal,
                this::resolve);
        this.ucma = new Ucma(node, cm, scheduler);
        VerbsService verbs = new VerbsService(settings.name(), hosted, cm, scheduler, host.random(), journal);
        this.address = host.serveGrpc(settings.port(), List.of(verbs.bindService()));
        Optional<String> localSocket = device.adapter()
                .userAbi()
                .map(abi -> new Connection.Services(
                        new Uverbs(node, abi, scheduler, journal), ucma, this::resolve, starts, journal))
                .flatMap(services -> host.serveLocal(peer -> Connection.accept(services, peer)));
        FabricUplink.Settings membership = new FabricUplink.Settings(
                settings.fabric(),
                settings.name(),
                attributes.getDevice(),
                attributes.getTransportsList(),
                address,
                settings.linkLayer(),
                settings.vlan(),
                localSocket.orElse(""));
        host.run(() -> uplink = new FabricUplink(host, membership, journal, new UplinkListener(), lateFrames));
    }

    /**
     * Starts an agent that owns the host. Called from outside the host's thread.
     *
     * @throws IllegalArgumentException if there is no such device, or it does not have the link layer
     * @throws UncheckedIOException if the port cannot be had
     */
    public static AgentServer start(Host host, Settings settings) {
        try {
            return new AgentServer(host, settings);
        } catch (RuntimeException e) {
            host.close();
            throw e;
        }
    }

    /** Shows the node's metrics there too. Called from outside the host's thread, once for an exporter. */
    public void export(Exporter exporter) {
        host.run(() -> {
            meters.add(exporter.registry());
            NodeMetrics.export(node, name, exporter);
        });
    }

    /** The processes that listen through librdmacm, or are in a multicast group. Called from outside the host's thread. */
    public Set<Long> listeningProcesses() {
        return host.call(ucma::listeningProcesses);
    }

    /** Gives awkward timing to the contexts that are opened from now on, or with null ends it. Called from outside the host's thread. */
    public void follow(@Nullable Plan plan) {
        host.run(() -> {
            Timing timing = plan == null ? null : new Timing(plan, name, host.scheduler());
            node.timing(timing);
            lateFrames.follow(timing);
        });
    }

    /** What the latest plan has chosen so far. Called from outside the host's thread. */
    public List<Choice> choices() {
        return host.call(
                () -> Optional.ofNullable(node.timing()).map(Timing::choices).orElse(List.of()));
    }

    /** Returns what the checker has found, which it then forgets. Called from outside the host's thread. */
    public List<IncidentRecord> takeFindings() {
        return host.call(findings::take).stream()
                .flatMap(finding -> finding.resolve().stream())
                .toList();
    }

    /** A counter of the node's port. Called from outside the host's thread. */
    public long count(Stat stat) {
        return host.call(() -> node.port().stats().get(stat));
    }

    /** Whether a client or a program has the device open. Called from outside the host's thread. */
    public boolean inUse() {
        return host.call(() -> !node.contexts().isEmpty());
    }

    /** Where the Verbs service listens. */
    public HostAndPort address() {
        return address;
    }

    /** Completes when the link first comes up, or fails with an IllegalStateException if the fabric refuses. */
    public CompletableFuture<PortAddress> joined() {
        return joined;
    }

    /** Completes with one sentence if the fabric ever turns the node away for good. */
    public CompletableFuture<String> refused() {
        return refused;
    }

    /** Stops at once, as a killed process would, and frees the node's memory. */
    @Override
    public void close() {
        host.run(node.port()::unplug);
        host.close();
        host.run(cm::close);
        host.run(node::close);
    }

    private void resolve(String name, Consumer<Destination> onFound, Consumer<Reason> onFailure) {
        Objects.requireNonNull(uplink).resolve(name, onFound, onFailure);
    }

    private final class UplinkListener implements FabricUplink.Listener {
        @Override
        public void onCabled(HostLink cable) {
            node.port().cable(Cables.of(cable));
        }

        @Override
        public void onCarrier(boolean up) {
            node.carrier(up);
        }

        @Override
        public void onHold(int destination, boolean on) {
            node.port().hold(destination, on);
        }

        @Override
        public void onAcknowledgeEach(boolean on) {
            node.acknowledgeEach(on);
        }

        @Override
        public void onLinkUp(PortAddress granted, Link link) {
            node.linkUp(granted, link);
            cm.linkUp();
            host.ready(true);
            joined.complete(granted);
        }

        @Override
        public void onLinkDown() {
            node.linkDown();
            host.ready(false);
        }

        @Override
        public void onRefused(String why) {
            joined.completeExceptionally(new IllegalStateException(why));
            refused.complete(why);
        }

        @Override
        public NodeStatus status(Sync sync) {
            return NodeStatus.newBuilder()
                    .addAllCounters(Counters.of(node.port().stats()))
                    .addAllStalls(node.stalls())
                    .addAllStalls(ucma.waits())
                    .addAllStalls(starts.unused())
                    .addAllFindings(findings.list())
                    .addAllLives(node.lives(Set.copyOf(sync.getQpNumsList())))
                    .addAllWork(node.work(Set.copyOf(sync.getWorkQpNumsList())))
                    .build();
        }
    }
}
