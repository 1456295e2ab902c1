package io.verbsim.fabric.forwarding;

import com.google.common.base.Splitter;
import com.google.common.collect.Sets;
import com.google.common.primitives.Ints;
import io.netty.util.collection.IntObjectHashMap;
import io.netty.util.collection.IntObjectMap;
import io.verbsim.fabric.membership.Directory;
import io.verbsim.fabric.membership.Forwarding;
import io.verbsim.fabric.membership.Node;
import io.verbsim.fabric.topology.Congestion;
import io.verbsim.fabric.topology.HostSpec;
import io.verbsim.fabric.topology.LinkSpec;
import io.verbsim.fabric.topology.LinkTraits;
import io.verbsim.fabric.topology.Names;
import io.verbsim.fabric.topology.Queueing;
import io.verbsim.fabric.topology.Topology;
import io.verbsim.internal.HostLink;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.incident.Words;
import io.verbsim.runtime.link.FrameReceiver;
import io.verbsim.runtime.link.Link;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.runtime.time.Timetable;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.IncidentRecord;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.random.RandomGenerator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The fabric's hosts, switches and links by name, and the places where faults and capture attach. With no topology
 * there is one switch, and each node that has ever joined has the link {@code NODE:switch}. Used only on the fabric's
 * thread.
 */
public final class Network implements Forwarding, Directory.Listener {

    private final Scheduler scheduler;
    private final Map<String, Station> hosts = new LinkedHashMap<>();
    private final Map<String, Station> switches = new LinkedHashMap<>();
    private final Map<String, FabricLink> links = new LinkedHashMap<>();
    private final IntObjectMap<Station> hostsByIpv4 = new IntObjectHashMap<>();
    private final Routes routes = new Routes(switches.values());
    private final Forwarder forwarder;
    private final boolean takesTime;
    private final Congestion congestion;

    private final Map<String, String> descriptions = new HashMap<>();

    private boolean acknowledgeEach;

    /** What a network runs on. The random numbers are for ECN. */
    public record Clockwork(Scheduler scheduler, Timetable events, RandomGenerator random) {
        /** On a host, whose thread may be late. */
        public static Clockwork of(Scheduler scheduler, RandomGenerator random) {
            return new Clockwork(scheduler, new LinkEvents(scheduler), random);
        }
    }

    /** With a topology, it enters the hosts in the directory and closes that to all others. */
    public Network(@Nullable Topology topology, Directory directory, Journal journal, Clockwork clockwork) {
        scheduler = clockwork.scheduler();
        congestion = topology == null ? Congestion.NONE : topology.congestion();
        List<LinkSpec> specs = topology == null ? List.of() : topology.links();
        Set<String> hostNames = topology == null
                ? Set.of()
                : topology.hosts().stream().map(HostSpec::name).collect(Collectors.toSet());
        long hostRate = specs.stream()
                .filter(link -> hostNames.contains(link.a()) || hostNames.contains(link.b()))
                .mapToLong(link -> link.traits().bitsPerSecond())
                .filter(rate -> rate != 0)
                .min()
                .orElse(Long.MAX_VALUE);
        forwarder = new Forwarder(
                new Headers(directory, hostsByIpv4),
                routes,
                new Drops(journal, scheduler),
                clockwork,
                congestion.dcqcn() == null ? Queueing.Ecn.OFF : Queueing.Ecn.USUAL,
                hostRate);
        takesTime = specs.stream().anyMatch(link -> link.traits().takesTime());

        if (topology == null) {
            addSwitch(Names.ONLY_SWITCH);
            directory.listen(this);
            return;
        }
        descriptions.putAll(topology.switchDescriptions());
        topology.hosts().forEach(host -> descriptions.put(host.name(), host.description()));
        topology.switches().forEach(this::addSwitch);
        directory.admitOnly(topology.hosts()).forEach(this::addHost);
        topology.links().forEach(link -> addLink(link, requireStation(link.a()), requireStation(link.b())));
        switches.values()
                .forEach(station -> Objects.requireNonNull(station.buffer).check(station.name()));
    }

    public Collection<Station> hosts() {
        return Collections.unmodifiableCollection(hosts.values());
    }

    public Collection<Station> switches() {
        return Collections.unmodifiableCollection(switches.values());
    }

    public Collection<FabricLink> links() {
        return Collections.unmodifiableCollection(links.values());
    }

    public Station host(Node node) {
        return Objects.requireNonNull(hostsByIpv4.get(node.address().ipv4()));
    }

    /** A host or a switch. */
    public @Nullable Station station(String name) {
        return hosts.containsKey(name) ? hosts.get(name) : switches.get(name);
    }

    /** By its name, or as {@code A:B} or {@code A:B:N} for the first or nth link between two ends, in either order. */
    private @Nullable FabricLink link(String name) {
        List<String> parts = Splitter.on(':').splitToList(name);
        if (links.containsKey(name) || parts.size() < 2 || parts.size() > 3) {
            return links.get(name);
        }
        Station a = station(parts.get(0));
        Integer number = parts.size() == 2 ? Integer.valueOf(1) : Ints.tryParse(parts.get(2));
        if (a == null || number == null || number < 1) {
            return null;
        }
        return a.exits.stream()
                .filter(exit -> exit.to().name().equals(parts.get(1)))
                .skip(number - 1)
                .map(Direction::link)
                .findFirst()
                .orElse(null);
    }

    /** As {@link #station}, or a refusal that lists some of those there are. */
    public Station requireStation(String name) {
        Station station = station(name);
        if (station == null) {
            throw unknown(
                    NetworkCause.UNKNOWN_STATION,
                    "node or switch",
                    name,
                    Sets.union(switches.keySet(), hosts.keySet()));
        }
        return station;
    }

    /** The link of that name or between those ends, or a refusal that lists some of those there are. */
    public FabricLink requireLink(String name) {
        FabricLink link = link(name);
        if (link == null) {
            throw unknown(NetworkCause.UNKNOWN_LINK, "link", name, links.keySet());
        }
        return link;
    }

    /** One of the shortest paths between two hosts, up to where it ends if there is none. */
    public List<Direction> path(Station from, Station to) {
        return forwarder.path(from, to, 0);
    }

    /** The pause storms, slow receivers, deadlocks and congestion with victims that there are or have been. */
    public List<IncidentRecord> pauseFindings() {
        return forwarder.modelsCongestion ? new PauseTrees(forwarder, links.values()).findings() : List.of();
    }

    /** For two hosts, the one of the {@link #pauseFindings} that stops their traffic now. */
    public BiFunction<Station, Station, Optional<IncidentRecord>> stoppages() {
        return new PauseTrees(forwarder, links.values()).stoppages();
    }

    /** Sets the one interceptor. Null removes it, and with it all its cost. */
    public void intercept(@Nullable Interceptor interceptor) {
        forwarder.interceptor = interceptor;
    }

    /** Has every agent acknowledge each message by itself, or lets them acknowledge many at once again. */
    public void acknowledgeEach(boolean on) {
        hosts().forEach(host -> Objects.requireNonNull(host.node()).acknowledgeEach(on));
        acknowledgeEach = on;
    }

    /** Sets the one witness, before any agent has joined. */
    public void witness(Witness witness) {
        forwarder.drops.witness = witness;
    }

    public void addObserver(Observer observer) {
        forwarder.drops.observers.add(observer);
    }

    /** It may be called from inside the observer. */
    public void removeObserver(Observer observer) {
        forwarder.drops.observers.remove(observer);
    }

    @Override
    public FrameReceiver plugIn(Node node, Peer agent, Link link) {
        node.acknowledgeEach(acknowledgeEach);
        Station host = host(node);
        host.agentLink = new AgentLink(host, agent, link, forwarder);
        return host.agentLink;
    }

    @Override
    public boolean takesTime() {
        return takesTime;
    }

    @Override
    public int pathMtu(Node from, Node to) {
        return new EqualPaths(routes, host(from), host(to)).mtu();
    }

    @Override
    public String whyCutOff(Node node) {
        return host(node).uplink().link().whyDown();
    }

    @Override
    public HostLink hostLink(Node node) {
        Station host = host(node);
        LinkTraits own = host.uplink().traits;
        HostLink.Builder link = HostLink.newBuilder();
        if (congestion.dcqcn() != null && own.bitsPerSecond() != 0) {
            link.setDcqcn(congestion.dcqcn());
        }
        return link.setModelsCongestion(forwarder.modelsCongestion && own.bitsPerSecond() != 0)
                .setTrustsVlan(own.queueing().trustsVlan())
                .setBitsPerSecond(own.bitsPerSecond())
                .setMtu(own.mtu())
                .setRoundTripNs(takesTime ? 2 * routes.farthestNs(host) : 0)
                .build();
    }

    @Override
    public void onAdded(Node node) {
        String name = LinkSpec.defaultName(node.name(), Names.ONLY_SWITCH, 1);
        addLink(
                new LinkSpec(name, node.name(), Names.ONLY_SWITCH, LinkTraits.IDEAL),
                addHost(node),
                Objects.requireNonNull(switches.get(Names.ONLY_SWITCH)));
    }

    @Override
    public void onForgotten(Node node) {
        Direction uplink = host(node).uplink();
        uplink.to().exits.remove(uplink.reverse());
        links.remove(uplink.link().name());
        hosts.remove(node.name());
        hostsByIpv4.remove(node.address().ipv4());
    }

    String description(Station station) {
        return descriptions.getOrDefault(station.name(), "");
    }

    Routes routes() {
        return routes;
    }

    void onChanged(FabricLink link) {
        routes.forget();
        for (Direction direction : link.directions()) {
            Node node = direction.from().node();
            if (node != null && direction.from().uplink() == direction) {
                node.carrier(link.isUp());
            }
        }
    }

    private void addSwitch(String name) {
        switches.put(name, new Station(name, null, switches.size(), new SharedBuffer(congestion.of(name))));
    }

    private Station addHost(Node node) {
        Station host = new Station(node.name(), node, Station.NO_INDEX, null);
        hosts.put(node.name(), host);
        hostsByIpv4.put(node.address().ipv4(), host);
        return host;
    }

    private void addLink(LinkSpec spec, Station a, Station b) {
        FabricLink link = new FabricLink(this, forwarder, spec, a, b);
        links.put(spec.name(), link);
        forwarder.modelsCongestion |= link.forward().modelsCongestion();
        a.exits.add(link.forward());
        b.exits.add(link.backward());
        if (!a.isHost() && !b.isHost()) {
            a.trunks.add(link.forward());
            b.trunks.add(link.backward());
        }
    }

    private static Refused unknown(NetworkCause cause, String what, String name, Set<String> known) {

        return Refused.of(
                ErrorNumber.ERROR_NUMBER_ENODEV,
                Reason.of(cause, "there is no %s '%.80s'; the fabric has %s", what, name, Words.some(known)));
    }
}
