package io.verbsim.runtime.host;

import com.google.common.base.Ascii;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.grpc.Grpc;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.stub.StreamObserver;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.util.NetUtil;
import io.verbsim.internal.ConnectionHeader;
import io.verbsim.internal.ExplainLossRequest;
import io.verbsim.internal.ExplainLossResponse;
import io.verbsim.internal.LossesGrpc;
import io.verbsim.internal.MembershipGrpc;
import io.verbsim.runtime.incident.IncidentSink;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Words;
import io.verbsim.runtime.socket.MachineWatch;
import io.verbsim.v1.IncidentKind;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides when a host gives up the connections to its gRPC port, and remembers why. A client keeps its connection for
 * as long as its machine answers. An agent that has joined must also answer itself, as other nodes wait for it. Used
 * only on the host's thread.
 */
final class Callers implements ServerInterceptor, LossesGrpc.AsyncService {
    /** gRPC pings a caller that has sent nothing for this long. */
    static final int PING_SECONDS = 10;

    private static final Logger LOG = LoggerFactory.getLogger(Callers.class);
    private static final int AGENT_SILENCE_SECONDS = 2 * PING_SECONDS;
    private static final int MAX_LOSSES = 1024;
    private static final int MAX_NAME_LENGTH = 64;

    private final Duration clientTimeout;

    /** By local and remote address, which is all that gRPC tells of a connection. */
    private final Map<List<SocketAddress>, Connection> open = new HashMap<>();

    private final Cache<String, String> losses = CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumSize(MAX_LOSSES)
            .build();
    private @Nullable IncidentSink incidents;

    Callers(Duration clientTimeout) {
        this.clientTimeout = clientTimeout;
    }

    void reportTo(IncidentSink incidents) {
        this.incidents = incidents;
    }

    void report(Reason reason) {
        LOG.warn("Giving up a client: {}", reason.message());
        if (incidents != null) {
            incidents.record(reason.toIncident(IncidentKind.INCIDENT_KIND_CONNECTION));
        }
    }

    void watch(Channel accepted) {
        Connection connection = new Connection();
        accepted.pipeline().addFirst(new MachineWatch(clientTimeout, connection::onVanished), connection);
    }

    /** It has no schema, which keeps this internal service out of reflection. */
    ServerServiceDefinition service() {
        ServerServiceDefinition.Builder service = ServerServiceDefinition.builder(LossesGrpc.SERVICE_NAME);
        LossesGrpc.bindService(this).getMethods().forEach(service::addMethod);
        return service.build();
    }

    @Override
    public void explainLoss(ExplainLossRequest request, StreamObserver<ExplainLossResponse> response) {
        response.onNext(ExplainLossResponse.newBuilder()
                .setSentence(Objects.requireNonNullElse(losses.getIfPresent(request.getConnection()), ""))
                .build());
        response.onCompleted();
    }

    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
        Connection connection = open.get(List.of(
                Objects.requireNonNull(call.getAttributes().get(Grpc.TRANSPORT_ATTR_LOCAL_ADDR)),
                Objects.requireNonNull(call.getAttributes().get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR))));
        String service = call.getMethodDescriptor().getServiceName();
        if (connection != null && !HealthGrpc.SERVICE_NAME.equals(service)) {
            connection.name = Ascii.truncate(
                    Objects.requireNonNullElse(headers.get(ConnectionHeader.KEY), ""), MAX_NAME_LENGTH, "");
            if (call.getMethodDescriptor()
                    .getFullMethodName()
                    .equals(MembershipGrpc.getJoinMethod().getFullMethodName())) {
                connection.expectAnswers();
            }
        }
        return next.startCall(call, headers);
    }

    private final class Connection extends ChannelInboundHandlerAdapter {
        private @Nullable ChannelHandlerContext context;
        private List<SocketAddress> ends = List.of();

        /** Null until it has made a call that could hold something, and empty if the caller is not the SDK. */
        private @Nullable String name;

        /** Only an agent's connection has them. Unlike a deadline, they do not run on while this process is stopped. */
        private @Nullable Future<?> ticks;

        private int silentTicks;

        @Override
        public void channelActive(ChannelHandlerContext active) {
            context = active;
            ends = List.of(active.channel().localAddress(), active.channel().remoteAddress());
            open.put(ends, this);
            active.fireChannelActive();
        }

        @Override
        public void channelRead(ChannelHandlerContext reading, Object message) {
            silentTicks = 0;
            reading.fireChannelRead(message);
        }

        @Override
        public void channelInactive(ChannelHandlerContext closed) {
            open.remove(ends, this);
            if (ticks != null) {
                ticks.cancel(false);
            }
            closed.fireChannelInactive();
        }

        void expectAnswers() {
            ChannelHandlerContext head = Objects.requireNonNull(context);
            if (ticks == null) {
                ticks = head.executor().scheduleWithFixedDelay(() -> tick(head), 1, 1, TimeUnit.SECONDS);
            }
        }

        /** Closing from here passes by HTTP/2, which would wait for its streams. */
        private void tick(ChannelHandlerContext head) {
            if (++silentTicks >= AGENT_SILENCE_SECONDS) {
                head.close().addListener(ChannelFutureListener.FIRE_EXCEPTION_ON_FAILURE);
            }
        }

        void onVanished() {
            if (name == null || ticks != null) {
                return;
            }
            Reason reason = Reason.of(
                    HostCause.CLIENT_VANISHED,
                    "the machine of the client at %s stopped answering, so the server freed all that the client held;"
                            + " its --client-timeout is %s",
                    NetUtil.toSocketAddressString((InetSocketAddress) ends.get(1)),
                    Words.duration(clientTimeout.toNanos()));

            if (!name.isEmpty()) {
                losses.put(name, reason.message());
            }
            report(reason);
        }
    }
}
