package io.verbsim.fabric;

import com.google.common.net.HostAndPort;
import io.verbsim.fabric.capture.CaptureCalls;
import io.verbsim.fabric.diagnosis.DiagnosisCalls;
import io.verbsim.fabric.diagnosis.PageService;
import io.verbsim.fabric.fault.FaultCalls;
import io.verbsim.fabric.forwarding.Network;
import io.verbsim.fabric.forwarding.TopologyCalls;
import io.verbsim.fabric.history.HeaderHistory;
import io.verbsim.fabric.membership.Admission;
import io.verbsim.fabric.membership.Directory;
import io.verbsim.fabric.membership.HeadStart;
import io.verbsim.fabric.membership.LoopbackBlock;
import io.verbsim.fabric.membership.MembershipService;
import io.verbsim.fabric.relay.VerbsRelay;
import io.verbsim.fabric.topology.FabricFile;
import io.verbsim.internal.ResolveRequest;
import io.verbsim.internal.ResolveResponse;
import io.verbsim.runtime.host.Host;
import io.verbsim.runtime.incident.Histories;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.runtime.metrics.Exporter;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;

/** The fabric on a host, live or virtual. */
public final class FabricServer implements AutoCloseable {
    private static final int JOURNAL_CAPACITY = 32_768;

    /**
     * The ports to serve. Zero picks a free one.
     *
     * @param httpPort empty for no probes and no metrics
     * @param file empty for one ideal switch that any agent may join
     * @param headStart how long new agents wait for those of an earlier fabric to come back
     * @param seed from which faults that name none take theirs; by default the host chooses
     */
    public record Settings(
            int port,
            int linkPort,
            OptionalInt httpPort,
            Optional<FabricFile> file,
            Duration headStart,
            OptionalLong seed) {
        /** One ideal switch. */
        public Settings(int port, int linkPort, OptionalInt httpPort) {
            this(port, linkPort, httpPort, Optional.empty(), Duration.ZERO, OptionalLong.empty());
        }

        public Settings with(Optional<FabricFile> file) {
            return new Settings(port, linkPort, httpPort, file, headStart, seed);
        }

        public Settings seeded(long fixed) {
            return new Settings(port, linkPort, httpPort, file, headStart, OptionalLong.of(fixed));
        }

        /** For a fabric whose agents can outlive it. None comes back to a port that is picked anew. */
        public Settings restartable() {
            return new Settings(port, linkPort, httpPort, file, port == 0 ? Duration.ZERO : HeadStart.USUAL, seed);
        }

        /** Free ports, and no HTTP. */
        public static Settings anyPorts() {
            return new Settings(0, 0, OptionalInt.empty());
        }
    }

    private final Host host;
    private final Directory directory = new Directory(Directory.MAX_NODES);
    private RandomGenerator faultSeeds;
    private final FaultCalls faults;
    private final MembershipService membership;
    private final HostAndPort address;
    private final HostAndPort linkAddress;
    private final Optional<HostAndPort> httpAddress;

    private FabricServer(Host host, Settings settings) {
        this.host = host;
        Journal journal = new Journal("", host.scheduler(), host.meters(), JOURNAL_CAPACITY);
        host.reportTo(journal);
        Network network = new Network(
                settings.file().map(FabricFile::topology).orElse(null),
                directory,
                journal,
                Network.Clockwork.of(host.scheduler(), host.random()));
        faultSeeds = settings.seed().isPresent()
                ? new SplittableRandom(settings.seed().getAsLong())
                : host.random();
        faults = host.call(() -> new FaultCalls(
                network,
                host.scheduler(),
                () -> faultSeeds.nextLong(),
                journal,
                settings.file().map(FabricFile::faults).orElse(List.of())));
        host.exporter().ifPresent(exporter -> host.run(() -> FabricMetrics.export(exporter, network, faults, journal)));
        HeaderHistory history = new HeaderHistory(host.scheduler());
        if (Histories.KEPT) {
            network.witness(history);
        }
        Admission admission = new Admission(host, directory, journal, network);
        HeadStart headStart = new HeadStart(host.scheduler(), settings.headStart());
        linkAddress = host.serveLinks(settings.linkPort(), admission);
        httpAddress = settings.httpPort().stream().mapToObj(host::serveHttp).findFirst();
        membership = new MembershipService(
                admission,
                directory,
                headStart,
                linkAddress.getPort(),
                LoopbackBlock.claim(host, linkAddress.getPort()));
        address = host.serveGrpc(
                settings.port(),
                List.of(
                        membership.definition(),
                        new FabricService(
                                        new DiagnosisCalls(directory, network, journal, host.scheduler()),
                                        new TopologyCalls(network, directory),
                                        faults,
                                        new CaptureCalls(network, host.scheduler()))
                                .bindService(),
                        new PageService(
                                        directory,
                                        network,
                                        journal,
                                        host.scheduler(),
                                        history,
                                        httpAddress.map(HostAndPort::getPort).orElse(0),
                                        settings.file().map(FabricFile::topology))
                                .definition(),
                        VerbsRelay.definition(directory)));
        host.ready(true);
    }

    /**
     * Returns once the fabric is serving. Called from outside the host's thread.
     *
     * @throws UncheckedIOException with one sentence, after closing the host, if a port cannot be had
     */
    public static FabricServer start(Host host, Settings settings) {
        try {
            return new FabricServer(host, settings);
        } catch (RuntimeException e) {
            host.close();
            throw e;
        }
    }

    /** Faults that are added from now on and name no seed take theirs from this one. Called from outside the host's thread. */
    public void seedFaults(long seed) {
        host.run(() -> faultSeeds = new SplittableRandom(seed));
    }

    /** Called from outside the host's thread. */
    public boolean hasFaults() {
        return host.call(faults::any);
    }

    /** Where a node's programs reach it. Called from outside the host's thread. */
    public ResolveResponse locate(String node) {
        return host.call(() -> membership.resolve(
                ResolveRequest.newBuilder().setHost(node).setFrom(node).build()));
    }

    /** Where agents and clients call. */
    public HostAndPort address() {
        return address;
    }

    public HostAndPort linkAddress() {
        return linkAddress;
    }

    public Optional<HostAndPort> httpAddress() {
        return httpAddress;
    }

    public Optional<Exporter> exporter() {
        return host.exporter();
    }

    /** Whether an agent holds the node's name, even if its link is down. Called from outside the host's thread. */
    public boolean hasAgent(String node) {
        return host.call(() -> directory.require(node).agent() != null);
    }

    /** Closes the host. */
    @Override
    public void close() {
        host.close();
    }
}
