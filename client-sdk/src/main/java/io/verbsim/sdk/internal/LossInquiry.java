package io.verbsim.sdk.internal;

import com.google.common.base.Strings;
import com.google.common.util.concurrent.FutureCallback;
import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.ListenableFuture;
import com.google.common.util.concurrent.MoreExecutors;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.Context;
import io.grpc.ForwardingClientCall.SimpleForwardingClientCall;
import io.grpc.ForwardingClientCallListener.SimpleForwardingClientCallListener;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.verbsim.internal.ConnectionHeader;
import io.verbsim.internal.ExplainLossRequest;
import io.verbsim.internal.ExplainLossResponse;
import io.verbsim.internal.LossesGrpc;
import java.io.IOException;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.UnknownHostException;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * Asks a server why a connection to it broke, before the calls of that connection fail. A server that gave this client
 * up could not say so at the time, and all that the client finds afterwards is a reset.
 */
final class LossInquiry implements ClientInterceptor {
    private static final int PATIENCE_SECONDS = 5;

    private final AtomicReference<Connection> current = new AtomicReference<>(new Connection());

    @Override
    public <Q, R> ClientCall<Q, R> interceptCall(MethodDescriptor<Q, R> method, CallOptions options, Channel next) {
        Connection connection = Objects.requireNonNull(current.get());
        Executor callbacks = Objects.requireNonNullElse(options.getExecutor(), MoreExecutors.directExecutor());
        return new SimpleForwardingClientCall<>(next.newCall(method, options)) {
            @Override
            public void start(Listener<R> listener, Metadata headers) {
                headers.put(ConnectionHeader.KEY, connection.name);
                super.start(
                        new SimpleForwardingClientCallListener<>(listener) {
                            @Override
                            public void onClose(Status status, Metadata trailers) {
                                if (isBrokenByServer(status)) {
                                    current.compareAndSet(connection, new Connection());
                                    Futures.addCallback(
                                            connection.ask(next), new Closing(listener, status, trailers), callbacks);
                                } else {
                                    listener.onClose(status, trailers);
                                }
                            }
                        },
                        headers);
            }
        };
    }

    /** Not if there never was a connection, or this end gave it up. */
    private static boolean isBrokenByServer(Status status) {
        Throwable cause = status.getCause();
        if (cause == null) {
            return Strings.nullToEmpty(status.getDescription()).startsWith("Network closed");
        }
        return cause instanceof IOException
                && !(cause instanceof ConnectException
                        || cause instanceof NoRouteToHostException
                        || cause instanceof UnknownHostException
                        || cause instanceof SSLException
                        || cause instanceof ServerWatch.Silence);
    }

    /** All its calls share one question. */
    private static final class Connection {
        final String name = Long.toHexString(ThreadLocalRandom.current().nextLong());
        private @Nullable ListenableFuture<ExplainLossResponse> answer;

        synchronized ListenableFuture<ExplainLossResponse> ask(Channel server) {
            if (answer == null) {
                // The gRPC context of the call that failed may have been cancelled.
                Context failed = Context.ROOT.attach();
                try {
                    answer = LossesGrpc.newFutureStub(server)
                            .withDeadlineAfter(PATIENCE_SECONDS, TimeUnit.SECONDS)
                            .explainLoss(ExplainLossRequest.newBuilder()
                                    .setConnection(name)
                                    .build());
                } finally {
                    Context.ROOT.detach(failed);
                }
            }
            return answer;
        }
    }

    private record Closing(ClientCall.Listener<?> listener, Status status, Metadata trailers)
            implements FutureCallback<ExplainLossResponse> {
        @Override
        public void onSuccess(@Nullable ExplainLossResponse answer) {
            String sentence = Objects.requireNonNull(answer).getSentence();
            listener.onClose(sentence.isEmpty() ? status : Status.UNAVAILABLE.withDescription(sentence), trailers);
        }

        @Override
        public void onFailure(Throwable unanswered) {
            listener.onClose(status, trailers);
        }
    }
}
