package io.verbsim.fabric;

import io.grpc.stub.StreamObserver;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;

/** Keeps what a call returns. */
class Responses<R> implements StreamObserver<R> {
    final List<R> received = new CopyOnWriteArrayList<>();
    final CompletableFuture<Optional<Throwable>> ended = new CompletableFuture<>();

    @Override
    public void onNext(R response) {
        received.add(response);
    }

    @Override
    public void onError(Throwable error) {
        ended.complete(Optional.of(error));
    }

    @Override
    public void onCompleted() {
        ended.complete(Optional.empty());
    }
}
