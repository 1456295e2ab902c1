package io.verbsim.sdk;

import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.StreamObserver;
import io.verbsim.sdk.internal.TimeBase;
import io.verbsim.v1.FabricGrpc;
import io.verbsim.v1.FaultRecord;
import io.verbsim.v1.FaultRule;
import io.verbsim.v1.KeepFaultRequest;
import io.verbsim.v1.KeepFaultResponse;
import java.time.Duration;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The call that keeps a fault in force, and brings news of its hits. */
final class FaultStream implements StreamObserver<KeepFaultResponse> {
    private final Channels channels;
    private final ClientCall<KeepFaultRequest, KeepFaultResponse> call;
    private final Monitor monitor;
    private volatile @Nullable FaultRecord latest;
    private volatile @Nullable Throwable error;
    private volatile boolean ended;

    FaultStream(Channels channels) {
        this.channels = channels;
        call = channels.to(channels.fabricAddress).newCall(FabricGrpc.getKeepFaultMethod(), CallOptions.DEFAULT);
        monitor = new Monitor(channels.transport.time());
    }

    /** Returns once the fault is in force. */
    void start(FaultRule rule) {
        ClientCalls.asyncServerStreamingCall(
                call, KeepFaultRequest.newBuilder().setRule(rule).build(), this);
        try {
            awaitFabric(() -> latest != null || ended);
            checkNotLost();
        } catch (RuntimeException e) {
            cancel();
            throw e;
        }
    }

    FaultStatus latest() {
        return new FaultStatus(Objects.requireNonNull(latest));
    }

    boolean ended() {
        return ended;
    }

    /** Returns false if the time or the fault ends first. */
    boolean awaitHits(long hits, Duration timeout, String awaited) {
        return monitor.await(() -> ended || latest().hits() >= hits, TimeBase.timeoutNs(timeout), () -> awaited)
                && latest().hits() >= hits;
    }

    void awaitEnd() {
        awaitFabric(() -> ended);
    }

    void checkNotLost() {
        Throwable failure = error;
        if (failure != null) {
            throw Refusals.within(failure)
                    .<VerbsimException>map(refusal -> new RefusedException("KeepFault was", refusal, null))
                    .orElseGet(() -> new UnavailableException(
                            "The fault was lost with the fabric at " + channels.fabricAddress + ": "
                                    + Refusals.why(failure),
                            failure));
        }
    }

    void cancel() {
        synchronized (this) {
            if (ended) {
                return;
            }
            ended = true;
        }
        call.cancel("The client closed the fault", null);
        monitor.wake();
    }

    @Override
    public void onNext(KeepFaultResponse response) {
        latest = response.getFault();
        monitor.wake();
    }

    @Override
    public void onError(Throwable failure) {
        if (!ended) {
            error = failure;
        }
        onCompleted();
    }

    @Override
    public void onCompleted() {
        ended = true;
        monitor.wake();
    }

    private void awaitFabric(BooleanSupplier answered) {
        if (!monitor.await(answered, TimeBase.timeoutNs(channels.timeout), () -> "the fabric's answer about a fault")) {
            throw channels.unanswered();
        }
    }
}
