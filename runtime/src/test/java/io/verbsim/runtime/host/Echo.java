package io.verbsim.runtime.host;

import com.google.common.net.HostAndPort;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import io.verbsim.internal.JoinRequest;
import io.verbsim.internal.JoinResponse;
import io.verbsim.internal.MembershipGrpc;
import java.util.concurrent.CompletableFuture;

/** A streaming service that answers each message, and a client of it. */
final class Echo extends MembershipGrpc.MembershipImplBase {
    final CompletableFuture<Boolean> cancelled = new CompletableFuture<>();
    int received;

    @Override
    public StreamObserver<JoinRequest> join(StreamObserver<JoinResponse> responses) {
        return new StreamObserver<>() {
            @Override
            public void onNext(JoinRequest request) {
                received++;
                responses.onNext(JoinResponse.getDefaultInstance());
            }

            @Override
            public void onError(Throwable error) {
                cancelled.complete(true);
            }

            @Override
            public void onCompleted() {
                responses.onCompleted();
            }
        };
    }

    Call call(Host from, HostAndPort address) {
        return from.call(() -> new Call(from.dialGrpc(address), JoinRequest.getDefaultInstance()));
    }

    static final class Call implements StreamObserver<JoinResponse> {
        final CompletableFuture<Boolean> answered = new CompletableFuture<>();
        final CompletableFuture<Status> ended = new CompletableFuture<>();

        Call(ManagedChannel channel, JoinRequest request) {
            MembershipGrpc.newStub(channel).join(this).onNext(request);
        }

        @Override
        public void onNext(JoinResponse response) {
            answered.complete(true);
        }

        @Override
        public void onError(Throwable error) {
            ended.complete(Status.fromThrowable(error));
        }

        @Override
        public void onCompleted() {
            ended.complete(Status.OK);
        }
    }
}
