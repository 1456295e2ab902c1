package io.verbsim.runtime.host;

import com.google.common.net.HostAndPort;
import com.google.common.util.concurrent.MoreExecutors;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ForwardingClientCall.SimpleForwardingClientCall;
import io.grpc.ForwardingClientCallListener.SimpleForwardingClientCallListener;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.inprocess.AnonymousInProcessSocketAddress;
import io.grpc.inprocess.InProcessChannelBuilder;
import io.grpc.inprocess.InProcessServerBuilder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.SocketAddress;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * gRPC's in-process transport, made repeatable. Left to itself it reconnects on a real timer with jitter, and ends the
 * calls of a dying connection in the order of their identity hashes.
 */
final class VirtualGrpc {
    /** Has no thread, so that gRPC's own timers never fire. */
    private final ScheduledExecutorService noTimers = new ScheduledThreadPoolExecutor(0, task -> null);

    private final Map<HostAndPort, Endpoint> endpoints = new HashMap<>();

    private record Endpoint(Server server, ManagedChannel channel, Set<Call<?, ?>> calls) {}

    void serve(HostAndPort address, List<ServerServiceDefinition> services, Executor executor) {
        SocketAddress socket = new AnonymousInProcessSocketAddress();
        Server server = InProcessServerBuilder.forAddress(socket)
                .executor(executor)
                .scheduledExecutorService(noTimers)
                .addServices(services)
                .build();
        try {
            server.start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        ManagedChannel channel = InProcessChannelBuilder.forAddress(socket)
                .directExecutor()
                .offloadExecutor(MoreExecutors.directExecutor())
                .scheduledExecutorService(noTimers)
                .disableRetry()
                .build();
        endpoints.put(address, new Endpoint(server, channel, new LinkedHashSet<>()));
    }

    void stop(HostAndPort address) {
        Endpoint endpoint = Objects.requireNonNull(endpoints.remove(address));
        abort(endpoint.calls(), "the connection to " + address + " was lost");
        endpoint.channel().shutdownNow();
        endpoint.server().shutdownNow();
    }

    ManagedChannel dial(HostAndPort address, Executor executor) {
        return new Dialed(address, executor);
    }

    private static void abort(Set<Call<?, ?>> calls, String why) {
        List.copyOf(calls).forEach(call -> call.abort(Status.UNAVAILABLE.withDescription(why)));
    }

    /** Each call goes to whichever server has the address when it is made. */
    private final class Dialed extends ManagedChannel {
        private final HostAndPort address;
        private final Executor executor;
        private final Set<Call<?, ?>> calls = new LinkedHashSet<>();
        private boolean shutdown;

        Dialed(HostAndPort address, Executor executor) {
            this.address = address;
            this.executor = executor;
        }

        @Override
        public <Q, R> ClientCall<Q, R> newCall(MethodDescriptor<Q, R> method, CallOptions options) {
            Endpoint endpoint = endpoints.get(address);
            CallOptions onExecutor = options.getExecutor() != null ? options : options.withExecutor(executor);
            if (shutdown || endpoint == null) {
                String why = shutdown ? "the channel is shut down" : "Connection refused: " + address;
                return new FailedCall<>(
                        Status.UNAVAILABLE.withDescription(why), Objects.requireNonNull(onExecutor.getExecutor()));
            }
            return new Call<>(endpoint.channel().newCall(method, onExecutor), List.of(calls, endpoint.calls()));
        }

        @Override
        public String authority() {
            return address.toString();
        }

        @Override
        public ManagedChannel shutdown() {
            shutdown = true;
            return this;
        }

        @Override
        public ManagedChannel shutdownNow() {
            shutdown = true;
            abort(calls, "the channel is shut down");
            return this;
        }

        @Override
        public boolean isShutdown() {
            return shutdown;
        }

        @Override
        public boolean isTerminated() {
            return shutdown && calls.isEmpty();
        }

        @Override
        public boolean awaitTermination(long timeout, TimeUnit unit) {
            return isTerminated();
        }
    }

    /** A call that is listed, while it lasts, with its channel and with its server. */
    private static final class Call<Q, R> extends SimpleForwardingClientCall<Q, R> {
        private final List<Set<Call<?, ?>>> lists;
        private @Nullable Status aborted;

        Call(ClientCall<Q, R> call, List<Set<Call<?, ?>>> lists) {
            super(call);
            this.lists = lists;
        }

        @Override
        public void start(Listener<R> listener, Metadata headers) {
            lists.forEach(list -> list.add(this));
            super.start(
                    new SimpleForwardingClientCallListener<>(listener) {
                        @Override
                        public void onClose(Status status, Metadata trailers) {
                            unlist();
                            boolean cut = status.getCode() == Status.Code.CANCELLED;
                            super.onClose(cut && aborted != null ? aborted : status, trailers);
                        }
                    },
                    headers);
        }

        /** The caller cannot know of an abort before its listener does, so writing on is not its error. */
        @Override
        public void sendMessage(Q message) {
            if (aborted == null) {
                super.sendMessage(message);
            }
        }

        @Override
        public void halfClose() {
            if (aborted == null) {
                super.halfClose();
            }
        }

        void abort(Status status) {
            aborted = status;
            unlist();
            cancel(status.getDescription(), null);
        }

        private void unlist() {
            lists.forEach(list -> list.remove(this));
        }
    }

    private static final class FailedCall<Q, R> extends ClientCall<Q, R> {
        private final Status status;
        private final Executor executor;

        FailedCall(Status status, Executor executor) {
            this.status = status;
            this.executor = executor;
        }

        @Override
        public void start(Listener<R> listener, Metadata headers) {
            executor.execute(() -> listener.onClose(status, new Metadata()));
        }

        @Override
        public void request(int count) {}

        @Override
        public void cancel(@Nullable String message, @Nullable Throwable cause) {}

        @Override
        public void halfClose() {}

        @Override
        public void sendMessage(Q message) {}
    }
}
