package io.verbsim.fabric;

import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.OpenContextRequest;
import io.verbsim.v1.OpenContextResponse;
import io.verbsim.v1.PollCqRequest;
import io.verbsim.v1.PollCqResponse;
import io.verbsim.v1.SessionRequest;
import io.verbsim.v1.SessionResponse;
import io.verbsim.v1.VerbsGrpc;
import io.verbsim.v1.WriteBufferRequest;
import io.verbsim.v1.WriteBufferResponse;
import java.util.concurrent.CompletableFuture;

/** A Verbs service whose answers show which node gave them. Its sessions are in the test's hands. */
final class FakeVerbs extends VerbsGrpc.VerbsImplBase {
    final CompletableFuture<ServerCallStreamObserver<SessionResponse>> session = new CompletableFuture<>();
    final Responses<SessionRequest> sessionRequests = new Responses<>();
    final CompletableFuture<Boolean> waiting = new CompletableFuture<>();
    final CompletableFuture<Boolean> waitCancelled = new CompletableFuture<>();
    private final String name;

    FakeVerbs(String name) {
        this.name = name;
    }

    @Override
    public StreamObserver<SessionRequest> session(StreamObserver<SessionResponse> responses) {
        ServerCallStreamObserver<SessionResponse> call = (ServerCallStreamObserver<SessionResponse>) responses;
        call.disableAutoRequest();
        call.request(1);
        session.complete(call);
        return sessionRequests;
    }

    @Override
    public void openContext(OpenContextRequest request, StreamObserver<OpenContextResponse> response) {
        response.onNext(OpenContextResponse.newBuilder().setNode(name).build());
        response.onCompleted();
    }

    @Override
    public void writeBuffer(WriteBufferRequest request, StreamObserver<WriteBufferResponse> response) {
        response.onError(Refused.busy(
                        () -> "TEST", "%s got %d bytes", name, request.getData().size())
                .at(3)
                .toStatus());
    }

    @Override
    public void pollCq(PollCqRequest request, StreamObserver<PollCqResponse> response) {
        ((ServerCallStreamObserver<PollCqResponse>) response).setOnCancelHandler(() -> waitCancelled.complete(true));
        waiting.complete(true);
    }
}
