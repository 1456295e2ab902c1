package io.verbsim.cli.ui;

import com.google.common.base.Strings;
import com.google.common.collect.ImmutableMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.Sets;
import com.google.common.hash.Hashing;
import com.google.common.net.HostAndPort;
import io.grpc.Channel;
import io.verbsim.cli.fault.FaultCommand;
import io.verbsim.cli.inspect.Listings;
import io.verbsim.cli.output.Json;
import io.verbsim.cli.topology.TopologyReport;
import io.verbsim.internal.ListLinkCountersRequest;
import io.verbsim.internal.ListRecentQpsRequest;
import io.verbsim.internal.PageGrpc;
import io.verbsim.internal.ReadLadderRequest;
import io.verbsim.internal.security.Credentials;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Counters;
import io.verbsim.sdk.Explanation;
import io.verbsim.sdk.Incident;
import io.verbsim.sdk.QueuePairInfo;
import io.verbsim.sdk.RegionInfo;
import io.verbsim.sdk.internal.TcpTransport;
import io.verbsim.sdk.internal.Transport;
import io.verbsim.v1.FabricGrpc;
import io.verbsim.v1.FaultRule;
import io.verbsim.v1.ListFaultsRequest;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The data of the page's views. It comes from the calls that the commands make, and has the keys of their JSON. */
final class Views implements AutoCloseable {
    /** The page lists so many QPs and regions of a node, and names the command that lists all. */
    static final int MAX_ROWS = 500;

    private static final Duration ANSWER_TIME = Duration.ofSeconds(20);

    record Overview(
            TopologyReport topology,
            List<?> nodes,
            List<?> links,
            List<FaultCommand.Row> faults,
            List<FaultPlace> faultPlaces,
            List<Finding> findings) {}

    /**
     * @param id stays the same for as long as it is the same failure
     * @param subject null if it belongs to no connection
     */
    record Finding(
            String id,
            String kind,
            String code,
            @Nullable String node,
            String time,
            String text,
            List<?> incidents,
            @Nullable Subject subject) {}

    /** The link, and the nodes and switches, that a fault names. */
    record FaultPlace(String fault, @Nullable String link, List<String> stations) {
        static FaultPlace of(FaultRule rule) {
            return new FaultPlace(
                    rule.getName(),
                    Strings.emptyToNull(rule.getLink()),
                    Stream.of(
                                    List.of(rule.getNode(), rule.getFrom(), rule.getTo()),
                                    rule.getSideList(),
                                    rule.getOtherSideList())
                            .flatMap(List::stream)
                            .filter(name -> !name.isEmpty())
                            .toList());
        }
    }

    /** @param recentQps the QPs, living or ended, that have a ladder */
    record NodeView(
            List<Program> programs,
            List<?> qps,
            int qpCount,
            List<?> regions,
            int regionCount,
            List<?> counters,
            List<Integer> recentQps) {}

    /** The name and pid are null for the clients of the SDK, which are counted as one. */
    record Program(@Nullable String program, @Nullable Integer pid, int qps, int regions) {}

    final Cluster cluster;
    private final Channel channel;

    Views(HostAndPort fabric, Credentials credentials) {
        String address = fabric.toString();
        // The builder takes certificates as files, and so cannot trust the server's own at any address.
        Transport transport = new TcpTransport(credentials, ANSWER_TIME);
        Transport.IN_PROCESS.put(address, transport);
        try {
            cluster = Cluster.builder(address).timeout(ANSWER_TIME).connect();
        } finally {
            Transport.IN_PROCESS.remove(address);
        }
        channel = transport.channel(address);
    }

    /** It leaves out the findings from before that time. */
    Overview overview(Instant since) {
        return new Overview(
                TopologyReport.of(cluster),
                Listings.nodes(cluster.nodes()),
                page().listLinkCounters(ListLinkCountersRequest.getDefaultInstance()).getGroupsList().stream()
                        .map(Listings::linkCounters)
                        .toList(),
                cluster.faults().list().stream().map(FaultCommand.Row::of).toList(),
                FabricGrpc.newBlockingStub(channel)
                        .withDeadlineAfter(ANSWER_TIME)
                        .listFaults(ListFaultsRequest.getDefaultInstance())
                        .getFaultsList()
                        .stream()
                        .map(fault -> FaultPlace.of(fault.getRule()))
                        .toList(),
                cluster.diagnose().stream()
                        .filter(found -> !found.incidents().get(0).time().isBefore(since))
                        .map(Views::finding)
                        .toList());
    }

    NodeView node(String name) {
        List<QueuePairInfo> qps = cluster.queuePairs(name);
        List<RegionInfo> regions = cluster.regions(name);
        Multiset<Program> withQps =
                qps.stream().map(qp -> owner(qp.program(), qp.pid())).collect(ImmutableMultiset.toImmutableMultiset());
        Multiset<Program> withRegions = regions.stream()
                .map(region -> owner(region.program(), region.pid()))
                .collect(ImmutableMultiset.toImmutableMultiset());
        return new NodeView(
                Sets.union(withQps.elementSet(), withRegions.elementSet()).stream()
                        .map(owner ->
                                new Program(owner.program, owner.pid, withQps.count(owner), withRegions.count(owner)))
                        .limit(MAX_ROWS)
                        .toList(),
                Listings.qps(qps.stream().limit(MAX_ROWS).toList(), cluster.nodes()),
                qps.size(),
                Listings.regions(regions.stream().limit(MAX_ROWS).toList()),
                regions.size(),
                Listings.counters(cluster.counters(name).stream()
                        .filter(group -> group.scope() != Counters.Scope.LINK)
                        .toList()),
                page().listRecentQps(
                                ListRecentQpsRequest.newBuilder().setNode(name).build())
                        .getQpNumsList());
    }

    Object rings(String node, int qpNumber) {
        return Listings.rings(cluster.rings(node, qpNumber), cluster.nodes());
    }

    LadderView ladder(Subject subject) {
        return LadderView.of(page().readLadder(ReadLadderRequest.newBuilder()
                .setAbout(subject.toIncident())
                .build()));
    }

    @Override
    public void close() {
        cluster.close();
    }

    private PageGrpc.PageBlockingStub page() {
        return PageGrpc.newBlockingStub(channel).withDeadlineAfter(ANSWER_TIME);
    }

    private static Program owner(Optional<String> program, OptionalInt pid) {
        return new Program(program.orElse(null), Json.orNull(pid), 0, 0);
    }

    private static Finding finding(Explanation found) {
        Incident first = found.incidents().get(0);
        // What is stuck now has the time of the question, and the PSN and sentence may move on.
        Object identity = first.kind() == Incident.Kind.STALL
                ? Arrays.asList(
                        first.node(),
                        first.code(),
                        first.qpNumber(),
                        first.pid(),
                        first.link(),
                        first.qpNumber().isPresent() ? null : first.sentence().replaceAll("\\d", ""))
                : List.of(first.node(), first.code(), first.qpNumber(), first.time());
        return new Finding(
                Hashing.murmur3_32_fixed()
                        .hashUnencodedChars(identity.toString())
                        .toString(),
                first.kind().name(),
                first.code(),
                first.node().orElse(null),
                first.time().toString(),
                found.text(),
                Listings.incidents(found),
                Subject.of(first));
    }
}
