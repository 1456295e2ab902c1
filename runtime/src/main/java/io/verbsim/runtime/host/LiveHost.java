package io.verbsim.runtime.host;

import com.google.common.base.Throwables;
import com.google.common.net.HostAndPort;
import com.google.protobuf.ByteString;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.protobuf.services.HealthStatusManager;
import io.grpc.protobuf.services.ProtoReflectionServiceV1;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.util.NetUtil;
import io.verbsim.runtime.link.LinkAcceptor;
import io.verbsim.runtime.link.LinkDialer;
import io.verbsim.runtime.link.TcpLinks;
import io.verbsim.runtime.time.Scheduler;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** A host in real time: one event loop runs its tasks and serves all its sockets. */
public final class LiveHost implements Host {
    /** A batch of 4 MiB, and room for its envelope. */
    static final int MAX_MESSAGE_BYTES = (4 << 20) + (64 << 10);

    private static final int FLOW_CONTROL_WINDOW_BYTES = 4 << 20;

    /** A silent peer is pinged after this long, and given up after as long again. */
    private static final int KEEPALIVE_SECONDS = 10;

    /** What a server that stands alone wants, and a cluster inside a test starts faster without. */
    public enum Feature {
        /** gRPC health and reflection. */
        INTROSPECTION,
        /** Meters in Prometheus's format at {@code /metrics}, with those of the JVM. */
        PROMETHEUS
    }

    private final InetAddress bindAddress;
    private final LoopScheduler scheduler;
    private final RandomGenerator random = new SecureRandom();
    private final @Nullable HealthStatusManager health;
    private final @Nullable PrometheusMeters prometheus;
    private final MeterRegistry meters;
    private final List<Server> servers = new CopyOnWriteArrayList<>();
    private final List<ManagedChannel> channels = new ArrayList<>();
    private volatile boolean ready;

    /** The name is that of the host's thread, which is a daemon. */
    public LiveHost(String name, InetAddress bindAddress, Set<Feature> features) {
        this.bindAddress = bindAddress;
        scheduler = new LoopScheduler(name);
        health = features.contains(Feature.INTROSPECTION) ? new HealthStatusManager() : null;
        prometheus = features.contains(Feature.PROMETHEUS) ? new PrometheusMeters() : null;
        meters = prometheus != null ? prometheus.registry() : new SimpleMeterRegistry();
        ready(false);
    }

    /** A host on the loopback address with no features. */
    public static LiveHost onLoopback(String name) {
        return new LiveHost(name, InetAddress.getLoopbackAddress(), Set.of());
    }

    @Override
    public Scheduler scheduler() {
        return scheduler;
    }

    @Override
    public RandomGenerator random() {
        return random;
    }

    @Override
    public MeterRegistry meters() {
        return meters;
    }

    @Override
    public HostAndPort serveGrpc(int port, List<ServerServiceDefinition> services) {
        scheduler.requireOtherThread();
        NettyServerBuilder builder = NettyServerBuilder.forAddress(new InetSocketAddress(bindAddress, port))
                .bossEventLoopGroup(scheduler.loop())
                .workerEventLoopGroup(scheduler.loop())
                .channelType(NioServerSocketChannel.class)
                .directExecutor()
                .maxInboundMessageSize(MAX_MESSAGE_BYTES)
                .flowControlWindow(FLOW_CONTROL_WINDOW_BYTES)
                .keepAliveTime(KEEPALIVE_SECONDS, TimeUnit.SECONDS)
                .keepAliveTimeout(KEEPALIVE_SECONDS, TimeUnit.SECONDS)
                .permitKeepAliveTime(1, TimeUnit.SECONDS)
                .permitKeepAliveWithoutCalls(true)
                .addServices(services);
        if (health != null) {
            builder.addService(health.getHealthService()).addService(ProtoReflectionServiceV1.newInstance());
        }
        Server server = builder.build();
        servers.add(server);
        try {
            return address(server.start().getPort());
        } catch (IOException e) {
            throw cannotListen(port, e);
        }
    }

    @Override
    public HostAndPort serveLinks(int port, LinkAcceptor acceptor) {
        return listen(port, TcpLinks.listener(scheduler, acceptor));
    }

    @Override
    public HostAndPort serveHttp(int port) {
        return listen(port, new HttpEndpoints(() -> ready, prometheus));
    }

    @Override
    public void ready(boolean ready) {
        this.ready = ready;
        if (health != null) {
            health.setStatus(
                    HealthStatusManager.SERVICE_NAME_ALL_SERVICES,
                    ready ? ServingStatus.SERVING : ServingStatus.NOT_SERVING);
        }
    }

    @Override
    public ManagedChannel dialGrpc(HostAndPort address) {
        ManagedChannel channel = NettyChannelBuilder.forAddress(address.getHost(), address.getPort())
                .eventLoopGroup(scheduler.loop())
                .channelType(NioSocketChannel.class)
                .executor(scheduler)
                .usePlaintext()
                .disableRetry()
                .maxInboundMessageSize(MAX_MESSAGE_BYTES)
                .flowControlWindow(FLOW_CONTROL_WINDOW_BYTES)
                .keepAliveTime(KEEPALIVE_SECONDS, TimeUnit.SECONDS)
                .keepAliveTimeout(KEEPALIVE_SECONDS, TimeUnit.SECONDS)
                .build();
        channels.removeIf(ManagedChannel::isTerminated);
        channels.add(channel);
        return channel;
    }

    @Override
    public void dialLink(HostAndPort address, ByteString ticket, LinkDialer dialer) {
        TcpLinks.dial(scheduler.loop(), scheduler, address, ticket, dialer);
    }

    @Override
    public <T> T call(Supplier<T> task) {
        return scheduler.call(task);
    }

    @Override
    public void close() {
        scheduler.requireOtherThread();
        run(() -> {
            scheduler.dropTasks();
            channels.forEach(ManagedChannel::shutdownNow);
        });
        // Not shutdownNow, which would tell callers CANCELLED. Their calls end when the loop closes its sockets.
        servers.forEach(Server::shutdown);
        scheduler.close();
        if (prometheus != null) {
            prometheus.close();
        }
    }

    private HostAndPort listen(int port, ChannelHandler handler) {
        scheduler.requireOtherThread();
        ChannelFuture bound = new ServerBootstrap()
                .group(scheduler.loop())
                .channel(NioServerSocketChannel.class)
                .childHandler(handler)
                .bind(bindAddress, port)
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            throw cannotListen(port, new IOException(bound.cause()));
        }
        return address(((InetSocketAddress) bound.channel().localAddress()).getPort());
    }

    private HostAndPort address(int port) {
        return HostAndPort.fromParts(NetUtil.toAddressString(bindAddress), port);
    }

    private UncheckedIOException cannotListen(int port, IOException cause) {
        return new UncheckedIOException(
                "cannot listen on " + address(port) + ": "
                        + Throwables.getRootCause(cause).getMessage(),
                cause);
    }
}
