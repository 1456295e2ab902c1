package io.verbsim.fabric.diagnosis;

import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.verbsim.fabric.membership.Directory;
import io.verbsim.fabric.membership.Node;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.v1.DiagnoseRequest;
import io.verbsim.v1.DiagnoseResponse;
import io.verbsim.v1.ExplainRequest;
import io.verbsim.v1.ExplainResponse;
import io.verbsim.v1.FabricGrpc;
import io.verbsim.v1.ListCountersRequest;
import io.verbsim.v1.ListCountersResponse;
import io.verbsim.v1.ListIncidentsRequest;
import io.verbsim.v1.ListIncidentsResponse;
import io.verbsim.v1.ListNodesRequest;
import io.verbsim.v1.ListNodesResponse;
import java.util.Collection;
import java.util.List;
import java.util.function.Supplier;

/** The gRPC service for the cluster as a whole. */
public final class FabricService extends FabricGrpc.FabricImplBase {
    private static final int MAX_INCIDENTS_PER_PAGE = 1000;

    private final Directory directory;
    private final Journal journal;
    private final Scheduler scheduler;

    public FabricService(Directory directory, Journal journal, Scheduler scheduler) {
        this.directory = directory;
        this.journal = journal;
        this.scheduler = scheduler;
    }

    @Override
    public void listNodes(ListNodesRequest request, StreamObserver<ListNodesResponse> response) {
        ListNodesResponse.Builder nodes = ListNodesResponse.newBuilder();
        directory.nodes().forEach(node -> nodes.addNodes(node.toMember()));
        response.onNext(nodes.build());
        response.onCompleted();
    }

    @Override
    public void listIncidents(ListIncidentsRequest request, StreamObserver<ListIncidentsResponse> response) {
        try {
            answerAfterSync(named(request.getNode()), response, () -> page(request));
        } catch (Refused refused) {
            response.onError(refused.toStatus());
        }
    }

    @Override
    public void explain(ExplainRequest request, StreamObserver<ExplainResponse> response) {
        try {
            Node node = directory.require(request.getNode());
            if (!request.hasCompletion() && !request.hasEvent()) {
                throw Refused.invalid(DiagnosisCause.NO_COMPLETION, "there is no completion or event to explain");
            }
            Explanation explanation = new Explanation(directory, journal, node, request);
            answerAfterSync(explanation.witnesses(), response, explanation::write);
        } catch (Refused refused) {
            response.onError(refused.toStatus());
        }
    }

    @Override
    public void diagnose(DiagnoseRequest request, StreamObserver<DiagnoseResponse> response) {
        try {
            if (request.hasQpNum() || !request.getNode().isEmpty()) {
                directory.require(request.getNode());
            }
            answerAfterSync(directory.nodes(), response, new Findings(directory, journal, request)::write);
        } catch (Refused refused) {
            response.onError(refused.toStatus());
        }
    }

    @Override
    public void listCounters(ListCountersRequest request, StreamObserver<ListCountersResponse> response) {
        try {
            Collection<Node> nodes = named(request.getNode());
            answerAfterSync(nodes, response, () -> counters(nodes));
        } catch (Refused refused) {
            response.onError(refused.toStatus());
        }
    }

    /** No name stands for all nodes. */
    private Collection<Node> named(String name) {
        return name.isEmpty() ? directory.nodes() : List.of(directory.require(name));
    }

    private static ListCountersResponse counters(Collection<Node> nodes) {
        ListCountersResponse.Builder all = ListCountersResponse.newBuilder();
        nodes.forEach(node -> node.status()
                .getCountersList()
                .forEach(group -> all.addGroups(group.toBuilder().setName(node.name()))));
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
        // With a handler, answering a caller that gave up meanwhile is ignored and does not throw.
        ((ServerCallStreamObserver<R>) response).setOnCancelHandler(() -> {});
        SyncBarrier.await(scheduler, nodes, () -> {
            response.onNext(answer.get());
            response.onCompleted();
        });
    }
}
