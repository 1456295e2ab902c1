package io.verbsim.sdk;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.StreamObserver;
import io.verbsim.sdk.internal.TcpTransport;
import io.verbsim.sdk.internal.TimeBase;
import io.verbsim.sdk.internal.Transport;
import io.verbsim.v1.Refusal;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A client's channels to the fabric and the agents, and its unary calls to the fabric. */
final class Channels implements AutoCloseable {
    final String fabricAddress;
    final Transport transport;
    final Duration timeout;

    private boolean closed;

    Channels(String fabricAddress, Duration timeout, CredentialSettings credentials) {
        this.fabricAddress = fabricAddress;
        this.transport = Objects.requireNonNullElseGet(
                Transport.IN_PROCESS.get(fabricAddress),
                () -> new TcpTransport(credentials.resolve(System.getenv()), timeout));
        this.timeout = timeout;
    }

    synchronized Channel to(String address) {
        checkOpen();
        return transport.channel(address);
    }

    synchronized void checkOpen() {
        if (closed) {
            throw new IllegalStateException("The connection to the cluster at " + fabricAddress + " is closed.");
        }
    }

    /** A call that only observes. A program may spin on it, so time gets to pass. */
    <Q, R> R look(MethodDescriptor<Q, R> method, Q request) {
        transport.time().idle();
        return call(method, request);
    }

    /** The deadline is kept by the time base rather than by gRPC, whose clock is always the real one. */
    <Q, R> R call(MethodDescriptor<Q, R> method, Q request) {
        ClientCall<Q, R> call = to(fabricAddress).newCall(method, CallOptions.DEFAULT);
        Answer<R> answer = new Answer<>(new Monitor(transport.time()));
        ClientCalls.asyncUnaryCall(call, request, answer);
        try {
            if (!answer.monitor.await(
                    () -> answer.done,
                    TimeBase.timeoutNs(timeout),
                    () -> "the fabric's answer to " + method.getBareMethodName())) {
                throw unanswered();
            }
        } finally {
            if (!answer.done) {
                call.cancel("The client stopped waiting", null);
            }
        }
        if (answer.error != null) {
            throw failure(method, answer.error);
        }
        return Objects.requireNonNull(answer.value);
    }

    UnavailableException unanswered() {
        return new UnavailableException(
                "The fabric at " + fabricAddress + " did not answer within " + Values.text(timeout) + ".", null);
    }

    private VerbsimException failure(MethodDescriptor<?, ?> method, Throwable error) {
        checkOpen();
        Optional<Refusal> refusal = Refusals.within(error);
        if (refusal.isPresent()) {
            return new RefusedException(method.getBareMethodName() + " was", refusal.get(), null);
        }
        return switch (Status.fromThrowable(error).getCode()) {
            case UNIMPLEMENTED ->
                new UnavailableException(
                        "The server at " + fabricAddress + " is not a verbsim fabric, or too old a one for "
                                + method.getBareMethodName() + ".",
                        error);
            // Not an UnavailableException, on which callers try again.
            case UNAUTHENTICATED ->
                new VerbsimException("Cannot use the fabric at " + fabricAddress + ": " + Refusals.why(error), error);
            case INVALID_ARGUMENT, NOT_FOUND, FAILED_PRECONDITION, RESOURCE_EXHAUSTED ->
                new VerbsimException(method.getBareMethodName() + " failed: " + Refusals.why(error), error);
            default ->
                new UnavailableException(
                        "Cannot reach the fabric at " + fabricAddress + ": " + Refusals.why(error), error);
        };
    }

    @Override
    public void close() {
        synchronized (this) {
            if (closed) {
                return;
            }
            closed = true;
        }
        transport.close();
    }

    private static final class Answer<R> implements StreamObserver<R> {
        final Monitor monitor;

        @Nullable
        R value;

        @Nullable
        Throwable error;

        volatile boolean done;

        Answer(Monitor monitor) {
            this.monitor = monitor;
        }

        @Override
        public void onNext(R response) {
            value = response;
        }

        @Override
        public void onError(Throwable failure) {
            error = failure;
            onCompleted();
        }

        @Override
        public void onCompleted() {
            done = true;
            monitor.wake();
        }
    }
}
