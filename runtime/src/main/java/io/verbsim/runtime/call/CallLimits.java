package io.verbsim.runtime.call;

import com.google.protobuf.MessageLite;
import io.grpc.Context;
import io.grpc.Contexts;
import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import io.grpc.Grpc;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.StatusRuntimeException;
import io.grpc.health.v1.HealthGrpc;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http2.Http2ConnectionHandler;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.util.NetUtil;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.socket.UnauthenticatedConnections;
import io.verbsim.runtime.time.Scheduler;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * Counts a host's clients and their calls, against limits that follow from the size of the heap, and makes the calls
 * take {@linkplain CallTurn turns}. Used only on the host's thread.
 */
public final class CallLimits implements ServerInterceptor {
    private static final int HEAP_PER_CONNECTION = 128 << 10;
    private static final int HEAP_PER_CALL = 32 << 10;
    private static final int HEAP_PER_UNREAD_BYTE = 4;

    private final long maxConnections;
    private final long maxCalls;
    private final UnauthenticatedConnections unauthenticated;
    private final Consumer<Reason> onReset;
    private final Turns turns = new Turns();
    private final Backlogs backlogs;

    /** By local and remote address, which is all that gRPC tells of a connection. */
    private final Map<List<SocketAddress>, Connection> open = new HashMap<>();

    private int connections;
    private int calls;

    /** @param unauthenticated bounds the connections that are not counted here */
    public CallLimits(
            long heapBytes, Scheduler scheduler, UnauthenticatedConnections unauthenticated, Consumer<Reason> onReset) {
        maxConnections = heapBytes / HEAP_PER_CONNECTION;
        maxCalls = heapBytes / HEAP_PER_CALL;
        backlogs = new Backlogs(heapBytes / HEAP_PER_UNREAD_BYTE, scheduler);
        this.unauthenticated = unauthenticated;
        this.onReset = onReset;
    }

    public void watch(Channel accepted) {
        accepted.pipeline().addFirst(new Connection(accepted));
    }

    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
        SocketAddress local = Objects.requireNonNull(call.getAttributes().get(Grpc.TRANSPORT_ATTR_LOCAL_ADDR));
        SocketAddress remote = Objects.requireNonNull(call.getAttributes().get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR));
        Connection connection = Objects.requireNonNull(open.get(List.of(local, remote)));
        try {
            if (!connection.counted
                    && !HealthGrpc.SERVICE_NAME.equals(
                            call.getMethodDescriptor().getServiceName())) {
                connection.count();
                unauthenticated.admit(local, remote);
            }
            connection.requireRoomForCall();
        } catch (Refused refused) {
            StatusRuntimeException error = refused.toStatus();
            call.close(error.getStatus(), Objects.requireNonNull(error.getTrailers()));
            return new ServerCall.Listener<>() {};
        }
        return new Call<>(call, connection).start(next, headers);
    }

    private final class Connection extends ChannelInboundHandlerAdapter {
        final Channel socket;
        final Turns.Line line = turns.new Line();
        List<SocketAddress> ends = List.of();
        boolean counted;
        int callsHere;

        Connection(Channel socket) {
            this.socket = socket;
        }

        @Override
        public void channelActive(ChannelHandlerContext context) {
            ends = List.of(socket.localAddress(), socket.remoteAddress());
            open.put(ends, this);
            context.fireChannelActive();
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) {
            context.fireChannelInactive();
            open.remove(ends, this);
            connections -= counted ? 1 : 0;
        }

        void count() {
            if (connections >= maxConnections) {
                throw Refused.noMemory(
                        CallCause.TOO_MANY_CLIENTS,
                        "the server already has the %d clients that its heap allows; raise its -Xmx",
                        maxConnections);
            }
            connections++;
            counted = true;
        }

        /** A connection may have three quarters of what the others leave. */
        void requireRoomForCall() {
            int others = calls - callsHere;
            if (callsHere >= (maxCalls - others) * 3 / 4) {
                throw Refused.noMemory(
                        CallCause.TOO_MANY_CALLS,
                        "the server's heap allows %d open calls, of which this connection has %d and others have %d;"
                                + " wait for some to end, or raise the server's -Xmx",
                        maxCalls,
                        callsHere,
                        others);
            }
        }
    }

    private final class Call<Q, R> extends SimpleForwardingServerCall<Q, R> implements Backlogs.Stream {
        private final Connection connection;
        private final Http2ConnectionHandler http2;
        private final int streamId;
        private final boolean streamsResponses;
        private final Turns.Turn turn = new Turns.Turn(this::onTurn);
        private ServerCall.Listener<Q> listener = new ServerCall.Listener<>() {};
        private boolean awaitsTurn;
        private int requested;

        Call(ServerCall<Q, R> call, Connection connection) {
            super(call);
            this.connection = connection;
            http2 = connection.socket.pipeline().get(Http2ConnectionHandler.class);
            // With a direct executor, gRPC starts a call while Netty is reading its headers.
            streamId = http2.connection().remote().lastStreamCreated();
            streamsResponses = !call.getMethodDescriptor().getType().serverSendsOneMessage();
            awaitsTurn = !streamsResponses;
        }

        ServerCall.Listener<Q> start(ServerCallHandler<Q, R> next, Metadata headers) {
            Context context = Context.current().withValue(CallTurn.END, () -> connection.line.leave(turn));
            listener = Contexts.interceptCall(context, this, headers, next);
            connection.callsHere++;
            calls++;
            if (awaitsTurn) {
                connection.line.join(turn);
            }
            return new SimpleForwardingServerCallListener<>(listener) {
                @Override
                public void onReady() {
                    backlogs.clear(Call.this);
                    super.onReady();
                }

                @Override
                public void onComplete() {
                    onEnd();
                    super.onComplete();
                }

                @Override
                public void onCancel() {
                    onEnd();
                    super.onCancel();
                }
            };
        }

        @Override
        public void request(int messages) {
            if (awaitsTurn) {
                requested += messages;
            } else {
                super.request(messages);
            }
        }

        @Override
        public boolean isReady() {
            return super.isReady() && (!streamsResponses || backlogs.admits(this));
        }

        @Override
        public void sendMessage(R message) {
            super.sendMessage(message);
            if (streamsResponses && !super.isReady() && !isCancelled()) {
                backlogs.add(
                        this,
                        message instanceof byte[] bytes ? bytes.length : ((MessageLite) message).getSerializedSize());
            }
        }

        @Override
        public void onRoom() {
            listener.onReady();
        }

        @Override
        public void reset(long unreadBytes) {
            Reason reason = Reason.of(
                    CallCause.CLIENT_NOT_READING,
                    "the client at %s had not read %d bytes of its %s stream, and the server had no room left for"
                            + " others, so it ended that stream; raise the server's -Xmx",
                    NetUtil.toSocketAddressString((InetSocketAddress) connection.ends.get(1)),
                    unreadBytes,
                    getMethodDescriptor().getBareMethodName());
            onReset.accept(reason);
            ChannelHandlerContext context = connection.socket.pipeline().context(http2);
            if (context != null) {
                http2.onError(
                        context,
                        true,
                        Http2Exception.streamError(streamId, Http2Error.ENHANCE_YOUR_CALM, "%s", reason.message()));
            }
        }

        private void onTurn() {
            awaitsTurn = false;
            if (requested > 0) {
                super.request(requested);
            }
        }

        private void onEnd() {
            connection.callsHere--;
            calls--;
            backlogs.clear(this);
            connection.line.leave(turn);
        }
    }
}
