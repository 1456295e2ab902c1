package io.verbsim.fabric.diagnosis;

import com.google.common.collect.Sets;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.verbsim.fabric.forwarding.FabricLink;
import io.verbsim.fabric.forwarding.Network;
import io.verbsim.fabric.membership.Directory;
import io.verbsim.fabric.membership.Node;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.v1.DiagnoseRequest;
import io.verbsim.v1.DiagnoseResponse;
import io.verbsim.v1.ExplainRequest;
import io.verbsim.v1.ExplainResponse;
import io.verbsim.v1.ListCountersRequest;
import io.verbsim.v1.ListCountersResponse;
import io.verbsim.v1.ListIncidentsRequest;
import io.verbsim.v1.ListIncidentsResponse;
import io.verbsim.v1.ListNodesRequest;
import io.verbsim.v1.ListNodesResponse;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The calls that say what is in the cluster, and what has happened to it. */
public final class DiagnosisCalls {
    private static final int MAX_INCIDENTS_PER_PAGE = 1000;

    private final Directory directory;
    private final Network network;
    private final Journal journal;
    private final Scheduler scheduler;

    public DiagnosisCalls(Directory directory, Network network, Journal journal, Scheduler scheduler) {
        this.network = network;
        this.directory = directory;
        this.journal = journal;
        this.scheduler = scheduler;
    }

    public void listNodes(ListNodesRequest request, StreamObserver<ListNodesResponse> response) {
        ListNodesResponse.Builder nodes = ListNodesResponse.newBuilder();
        directory.nodes().forEach(node -> nodes.addNodes(node.toMember()));
        response.onNext(nodes.build());
        response.onCompleted();
    }

    public void listIncidents(ListIncidentsRequest request, StreamObserver<ListIncidentsResponse> response) {
        answerAfterSync(named(request.getNode()), response, () -> page(request));
    }

    public void explain(ExplainRequest request, StreamObserver<ExplainResponse> response) {
        Node node = directory.require(request.getNode());
        if (!request.hasCompletion() && !request.hasEvent()) {
            throw Refused.invalid(DiagnosisCause.NO_COMPLETION, "there is no completion or event to explain");
        }
        boolean hasReason =
                request.getCompletion().hasReason() || request.getEvent().hasReason();
        answerWithLives(
                hasReason ? directory.nodes() : List.of(),
                Findings.qpNumbers(Explanation.reasonIn(request)).collect(Collectors.toSet()),
                response,
                lives -> new Explanation(directory, journal, lives, node, request).write());
    }

    public void diagnose(DiagnoseRequest request, StreamObserver<DiagnoseResponse> response) {
        if (request.hasQpNum() || !request.getNode().isEmpty()) {
            directory.require(request.getNode());
        }
        ignoreCancel(response);
        SyncBarrier.await(scheduler, directory.nodes(), Set.of(), none -> {
            Findings findings = new Findings(directory, journal, network, request);
            Set<Integer> qps = findings.qpNumbers();
            SyncBarrier.await(scheduler, qps.isEmpty() ? List.of() : directory.nodes(), qps, first -> {
                // A dropped packet names only its receiver, and its sender's own peers are found in one more round.
                Set<Integer> more = Sets.union(qps, first.numbers());
                if (more.size() == qps.size()) {
                    answer(response, findings.write(first));
                } else {
                    SyncBarrier.await(
                            scheduler, directory.nodes(), more, lives -> answer(response, findings.write(lives)));
                }
            });
        });
    }

    public void listCounters(ListCountersRequest request, StreamObserver<ListCountersResponse> response) {
        Collection<Node> nodes = named(request.getNode());
        answerAfterSync(nodes, response, () -> counters(nodes, request.getNode().isEmpty()));
    }

    /** No name stands for all nodes. */
    private Collection<Node> named(String name) {
        return name.isEmpty() ? directory.nodes() : List.of(directory.require(name));
    }

    private ListCountersResponse counters(Collection<Node> nodes, boolean whole) {
        ListCountersResponse.Builder all = ListCountersResponse.newBuilder();
        nodes.forEach(node -> node.status()
                .getCountersList()
                .forEach(group -> all.addGroups(group.toBuilder().setName(node.name()))));
        Stream<FabricLink> links =
                whole ? network.links().stream() : nodes.stream().flatMap(node -> network.host(node).links().stream());
        links.forEach(
                link -> all.addGroups(LinkCounters.of(link.forward())).addGroups(LinkCounters.of(link.backward())));
        return all.build();
    }

    private ListIncidentsResponse page(ListIncidentsRequest request) {
        int limit = request.getLimit();
        Journal.Page page = journal.read(
                request.getCursor(),
                limit > 0 ? Math.min(limit, MAX_INCIDENTS_PER_PAGE) : MAX_INCIDENTS_PER_PAGE,
                incident -> request.getNode().isEmpty() || incident.getNode().equals(request.getNode()));
        return ListIncidentsResponse.newBuilder()
                .addAllIncidents(page.incidents())
                .setNextCursor(page.nextCursor())
                .setMissed(page.missed())
                .build();
    }

    private <R> void answerAfterSync(Collection<Node> nodes, StreamObserver<R> response, Supplier<R> answer) {
        answerWithLives(nodes, Set.of(), response, none -> answer.get());
    }

    private <R> void answerWithLives(
            Collection<Node> nodes, Set<Integer> qpNumbers, StreamObserver<R> response, Function<Lives, R> answer) {
        ignoreCancel(response);
        SyncBarrier.await(scheduler, nodes, qpNumbers, lives -> answer(response, answer.apply(lives)));
    }

    /** With a handler, answering a caller that gave up meanwhile is ignored and does not throw. */
    static void ignoreCancel(StreamObserver<?> response) {
        ((ServerCallStreamObserver<?>) response).setOnCancelHandler(() -> {});
    }

    static <R> void answer(StreamObserver<R> response, R answer) {
        response.onNext(answer);
        response.onCompleted();
    }
}
