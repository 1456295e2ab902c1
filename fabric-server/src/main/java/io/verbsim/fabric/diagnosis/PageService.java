package io.verbsim.fabric.diagnosis;

import com.google.common.collect.Sets;
import com.google.common.collect.Streams;
import io.grpc.ServerServiceDefinition;
import io.grpc.stub.StreamObserver;
import io.verbsim.fabric.forwarding.Network;
import io.verbsim.fabric.history.HeaderHistory;
import io.verbsim.fabric.membership.Directory;
import io.verbsim.fabric.membership.Node;
import io.verbsim.fabric.topology.CongestionSettings;
import io.verbsim.fabric.topology.Topology;
import io.verbsim.internal.ListLinkCountersRequest;
import io.verbsim.internal.ListLinkCountersResponse;
import io.verbsim.internal.ListRecentQpsRequest;
import io.verbsim.internal.ListRecentQpsResponse;
import io.verbsim.internal.LocateRequest;
import io.verbsim.internal.LocateResponse;
import io.verbsim.internal.PageGrpc;
import io.verbsim.internal.ReadCongestionRequest;
import io.verbsim.internal.ReadCongestionResponse;
import io.verbsim.internal.ReadLadderRequest;
import io.verbsim.internal.ReadLadderResponse;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.v1.IncidentRecord;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The gRPC service behind the web page, and behind the commands that need more than the API has. */
public final class PageService implements PageGrpc.AsyncService {
    private static final int MAX_RECENT_QPS = 64;

    private final Directory directory;
    private final Network network;
    private final Journal journal;
    private final Scheduler scheduler;
    private final HeaderHistory history;
    private final int httpPort;
    private final Optional<Topology> topology;

    /** The port is zero if there is none, and the topology is that of the fabric file. */
    public PageService(
            Directory directory,
            Network network,
            Journal journal,
            Scheduler scheduler,
            HeaderHistory history,
            int httpPort,
            Optional<Topology> topology) {
        this.directory = directory;
        this.network = network;
        this.journal = journal;
        this.scheduler = scheduler;
        this.history = history;
        this.httpPort = httpPort;
        this.topology = topology;
    }

    /** It has no schema, which keeps this internal service out of reflection. */
    public ServerServiceDefinition definition() {
        ServerServiceDefinition.Builder service = ServerServiceDefinition.builder(PageGrpc.SERVICE_NAME);
        PageGrpc.bindService(this).getMethods().forEach(service::addMethod);
        return service.build();
    }

    @Override
    public void locate(LocateRequest request, StreamObserver<LocateResponse> response) {
        DiagnosisCalls.answer(
                response, LocateResponse.newBuilder().setHttpPort(httpPort).build());
    }

    @Override
    public void listLinkCounters(ListLinkCountersRequest request, StreamObserver<ListLinkCountersResponse> response) {
        ListLinkCountersResponse.Builder all = ListLinkCountersResponse.newBuilder();
        network.links()
                .forEach(link -> link.directions().forEach(direction -> all.addGroups(LinkCounters.of(direction))));
        DiagnosisCalls.answer(response, all.build());
    }

    @Override
    public void readCongestion(ReadCongestionRequest request, StreamObserver<ReadCongestionResponse> response) {
        DiagnosisCalls.answer(
                response, topology.map(CongestionSettings::of).orElse(ReadCongestionResponse.getDefaultInstance()));
    }

    @Override
    public void listRecentQps(ListRecentQpsRequest request, StreamObserver<ListRecentQpsResponse> response) {
        List<Integer> numbers = Stream.ofNullable(directory.byName(request.getNode()))
                .flatMap(history::recentQps)
                .limit(MAX_RECENT_QPS)
                .toList();
        DiagnosisCalls.answer(
                response,
                ListRecentQpsResponse.newBuilder().addAllQpNums(numbers).build());
    }

    /** The first round of questions finds the other end, and the second asks both ends for their work. */
    @Override
    public void readLadder(ReadLadderRequest request, StreamObserver<ReadLadderResponse> response) {
        DiagnosisCalls.ignoreCancel(response);
        IncidentRecord about = complete(request.getAbout());
        long timeNs = about.hasTime() ? Evidence.timeNs(about) : scheduler.nowNs();
        Node node = Conversation.nearNode(directory, about);
        if (node == null) {
            DiagnosisCalls.answer(
                    response,
                    ReadLadderResponse.newBuilder()
                            .addNotes("It belongs to no connection of a known node.")
                            .build());
            return;
        }
        Set<Integer> named = Findings.qpNumbers(about).collect(Collectors.toSet());
        List<Node> asked = Stream.of(node, Evidence.peerOf(directory, about))
                .filter(Objects::nonNull)
                .distinct()
                .toList();
        SyncBarrier.await(scheduler, asked, named, first -> {
            Conversation sketch = Conversation.find(directory, first, node, about, timeNs);
            SyncBarrier.awaitWork(scheduler, sketch.nodes(), Sets.union(named, sketch.qpNumbers()), lives -> {
                Conversation ends = Conversation.find(directory, lives, node, about, timeNs);
                DiagnosisCalls.answer(response, new Ladder(ends, lives, journal, about, timeNs).write(history));
            });
        });
    }

    /** The whole incident, from the journal or from the stalls and the checker's findings that its node last reported. Failing that, what is known of it. */
    private IncidentRecord complete(IncidentRecord wanted) {
        Stream<IncidentRecord> stalls = Stream.ofNullable(directory.byName(wanted.getNode()))
                .flatMap(node -> node.status().getStallsList().stream())
                .map(stall -> stall.toBuilder()
                        .setNode(wanted.getNode())
                        .setTime(wanted.getTime())
                        .build());
        Stream<IncidentRecord> checked = Stream.ofNullable(directory.byName(wanted.getNode()))
                .flatMap(node -> node.status().getFindingsList().stream())
                .map(finding -> finding.toBuilder().setQpNum(wanted.getQpNum()).build());
        return Streams.concat(journal.newestFirst(), stalls, checked)
                .filter(incident -> incident.getTime().equals(wanted.getTime())
                        && incident.getCode().equals(wanted.getCode())
                        && incident.getNode().equals(wanted.getNode())
                        && incident.getQpNum() == wanted.getQpNum())
                .findFirst()
                .orElse(wanted);
    }
}
