package io.verbsim.sdk;

import io.grpc.Channel;
import io.grpc.stub.ClientCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.verbsim.v1.SessionRequest;
import io.verbsim.v1.SessionResponse;
import io.verbsim.v1.VerbsGrpc;
import java.util.Objects;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * The gRPC stream under a session. Only the transport's executor writes to it, so a batch is cut as late as it can be
 * and callers never serialize or wait for a socket.
 */
final class CommandStream {
    private final Monitor monitor;
    private final Outbox outbox;
    private final Executor executor;
    private final Runnable drain = this::drain;
    private @Nullable ClientCallStreamObserver<SessionRequest> requests;
    private boolean draining;
    private boolean ended;

    CommandStream(Monitor monitor, Outbox outbox, Executor executor) {
        this.monitor = monitor;
        this.outbox = outbox;
        this.executor = executor;
    }

    void start(Channel channel, StreamObserver<SessionResponse> responses) {
        // The gRPC context of the caller, who may be serving a call of its own, must not end this stream.
        executor.execute(io.grpc.Context.ROOT.wrap(() -> {
            requests = (ClientCallStreamObserver<SessionRequest>)
                    VerbsGrpc.newStub(channel).session(responses);
        }));
    }

    /** Called under the monitor. Returns whether the caller must call {@link #send} once it has left the monitor. */
    boolean claim() {
        if (draining || ended || !outbox.due()) {
            return false;
        }
        draining = true;
        return true;
    }

    void send() {
        executor.execute(drain);
    }

    /** Sends what is due. Called without the monitor. */
    void pump() {
        synchronized (monitor) {
            if (!claim()) {
                return;
            }
        }
        send();
    }

    /** Ends the stream, which frees the context. An orderly end follows a close that the agent has answered. */
    void end(boolean orderly) {
        synchronized (monitor) {
            if (ended) {
                return;
            }
            ended = true;
        }
        executor.execute(() -> {
            if (orderly) {
                Objects.requireNonNull(requests).onCompleted();
            } else {
                Objects.requireNonNull(requests).cancel("The client gave up the context", null);
            }
        });
    }

    private void drain() {
        while (true) {
            SessionRequest batch;
            synchronized (monitor) {
                draining = !ended && outbox.due();
                if (!draining) {
                    return;
                }
                batch = outbox.takeBatch();
            }
            Objects.requireNonNull(requests).onNext(batch);
        }
    }
}
