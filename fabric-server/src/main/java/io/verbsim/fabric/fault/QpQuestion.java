package io.verbsim.fabric.fault;

import io.grpc.stub.StreamObserver;
import io.verbsim.fabric.membership.Agent;
import io.verbsim.fabric.membership.Node;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.ListQpsRequest;
import io.verbsim.v1.ListQpsResponse;
import io.verbsim.v1.QpRecord;
import io.verbsim.v1.VerbsGrpc;
import java.util.function.Consumer;

/** Asks a node's agent about one QP. Asked during a client's call, it is cancelled with that call. */
final class QpQuestion implements StreamObserver<ListQpsResponse> {
    private final Node node;
    private final int number;
    private final Consumer<QpRecord> onFound;
    private final Consumer<Refused> onMissing;

    QpQuestion(Node node, int number, Consumer<QpRecord> onFound, Consumer<Refused> onMissing) {
        this.node = node;
        this.number = number;
        this.onFound = onFound;
        this.onMissing = onMissing;
    }

    void ask() {
        Agent agent = node.agent();
        if (agent == null) {
            missing(", since its agent is not running");
        } else {
            VerbsGrpc.newStub(agent.verbs())
                    .listQps(
                            ListQpsRequest.newBuilder()
                                    .setAfterQpNum(number - 1)
                                    .build(),
                            this);
        }
    }

    @Override
    public void onNext(ListQpsResponse response) {
        response.getQpsList().stream()
                .filter(qp -> qp.getQpNum() == number)
                .findFirst()
                .ifPresentOrElse(onFound, () -> missing(""));
    }

    @Override
    public void onError(Throwable failure) {
        missing(" that the fabric could learn of, since its agent did not answer");
    }

    @Override
    public void onCompleted() {}

    private void missing(String why) {
        onMissing.accept(Refused.of(
                ErrorNumber.ERROR_NUMBER_ENOENT,
                Reason.of(FaultCause.FAULT_CANNOT_MATCH, "%s has no QP %d%s", node.name(), number, why)));
    }
}
