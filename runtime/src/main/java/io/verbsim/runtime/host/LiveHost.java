package io.verbsim.runtime.host;

import com.google.common.net.HostAndPort;
import com.google.protobuf.ByteString;
import io.grpc.ManagedChannel;
import io.grpc.ServerServiceDefinition;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.protobuf.services.HealthStatusManager;
import io.grpc.protobuf.services.ProtoReflectionServiceV1;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ServerChannel;
import io.netty.util.NetUtil;
import io.verbsim.runtime.incident.IncidentSink;
import io.verbsim.runtime.link.LinkAcceptor;
import io.verbsim.runtime.link.LinkDialer;
import io.verbsim.runtime.link.MemoryLinks;
import io.verbsim.runtime.link.TcpLinks;
import io.verbsim.runtime.local.LocalPeer;
import io.verbsim.runtime.local.LocalSockets;
import io.verbsim.runtime.local.SocketName;
import io.verbsim.runtime.metrics.Exporter;
import io.verbsim.runtime.socket.Sockets;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.runtime.web.HttpEndpoints;
import io.verbsim.runtime.web.Site;
import io.verbsim.runtime.web.SiteGuard;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** A host in real time: one event loop runs its tasks and serves all its sockets. */
public final class LiveHost implements Host {
    /** What a server that stands alone wants, and a cluster inside a test starts faster without. */
    public enum Feature {
        /** gRPC health and reflection. */
        INTROSPECTION,
        /** Meters in Prometheus's format at {@code /metrics}, with those of the JVM. */
        PROMETHEUS
    }

    /** How long a client's machine may be silent, unless the host is told otherwise. */
    public static final int CLIENT_TIMEOUT_SECONDS = 20;

    private final InetAddress bindAddress;
    private final LoopScheduler scheduler;
    private final RandomGenerator random = new SecureRandom();
    private final @Nullable HealthStatusManager health;
    private final @Nullable Exporter prometheus;
    private final MeterRegistry meters;
    private final Callers callers;
    private final LiveGrpc grpc;
    private final TcpLinks links;
    private final MemoryLinks nearLinks;
    private final List<Channel> listeners = new CopyOnWriteArrayList<>();
    private final Security security;
    private volatile @Nullable Site site;
    private volatile boolean ready;

    /** The name is that of the host's thread, which is a daemon. */
    public LiveHost(String name, InetAddress bindAddress, Set<Feature> features) {
        this(name, bindAddress, features, Security.NONE);
    }

    public LiveHost(String name, InetAddress bindAddress, Set<Feature> features, Security security) {
        this(name, bindAddress, features, security, Duration.ofSeconds(CLIENT_TIMEOUT_SECONDS), new Neighbours());
    }

    public LiveHost(
            String name,
            InetAddress bindAddress,
            Set<Feature> features,
            Security security,
            Duration clientTimeout,
            Neighbours neighbours) {
        Tls tls = new Tls(security);
        this.bindAddress = bindAddress;
        this.security = security;
        scheduler = new LoopScheduler(name, neighbours);
        nearLinks = neighbours.links;
        callers = new Callers(clientTimeout);
        grpc = new LiveGrpc(scheduler, security.credentials(), tls.serving(), callers);
        links = new TcpLinks(scheduler, tls);
        health = features.contains(Feature.INTROSPECTION) ? new HealthStatusManager() : null;
        prometheus = features.contains(Feature.PROMETHEUS) ? new Exporter() : null;
        meters = prometheus != null ? prometheus.registry() : new SimpleMeterRegistry();
        ready(false);
    }

    /** A host on the loopback address with no features. */
    public static LiveHost onLoopback(String name) {
        return new LiveHost(name, InetAddress.getLoopbackAddress(), Set.of());
    }

    public static LiveHost onLoopback(String name, Neighbours neighbours) {
        return new LiveHost(
                name,
                InetAddress.getLoopbackAddress(),
                Set.of(),
                Security.NONE,
                Duration.ofSeconds(CLIENT_TIMEOUT_SECONDS),
                neighbours);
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
    public Optional<Exporter> exporter() {
        return Optional.ofNullable(prometheus);
    }

    @Override
    public void reportTo(IncidentSink incidents) {
        run(() -> callers.reportTo(incidents));
    }

    @Override
    public HostAndPort serveGrpc(int port, List<ServerServiceDefinition> services) {
        scheduler.requireOtherThread();
        List<ServerServiceDefinition> all = new ArrayList<>(services);
        if (health != null) {
            all.add(health.getHealthService().bindService());
            all.add(ProtoReflectionServiceV1.newInstance().bindService());
        }
        try {
            return address(grpc.serve(new InetSocketAddress(bindAddress, port), all));
        } catch (IOException e) {
            throw cannotListen(port, e);
        }
    }

    @Override
    public HostAndPort serveLinks(int port, LinkAcceptor acceptor) {
        HostAndPort address = listen(port, links.listener(acceptor));
        nearLinks.listen(address.getPort(), scheduler, acceptor);
        return address;
    }

    @Override
    public HostAndPort serveHttp(int port) {
        SiteGuard guard = new SiteGuard(security.credentials().token(), Tls.forBrowsers(security));
        return listen(port, new HttpEndpoints(() -> ready, prometheus, () -> site, guard));
    }

    /** From now on the HTTP port also serves this site, under the host's token and TLS. */
    public void serveSite(Site pages) {
        site = pages;
    }

    @Override
    public Optional<String> serveLocal(Function<LocalPeer, LocalPeer.Receiver> acceptor) {
        scheduler.requireOtherThread();
        if (!LocalSockets.available()) {
            return Optional.empty();
        }
        String name = SocketName.create(random.nextLong());
        listeners.add(LocalSockets.listen(scheduler.loop(), name, acceptor)
                .syncUninterruptibly()
                .channel());
        return Optional.of(name);
    }

    @Override
    public boolean claim(String name) {
        scheduler.requireOtherThread();
        if (!LocalSockets.available()) {
            return true;
        }
        ChannelFuture held = LocalSockets.hold(scheduler.loop(), name).awaitUninterruptibly();
        listeners.add(held.channel());
        return held.isSuccess();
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
        return grpc.dial(address);
    }

    @Override
    public void dialLink(HostAndPort address, ByteString ticket, LinkDialer dialer) {
        if (nearLinks.dial(address.getPort(), scheduler, ticket, dialer)) {
            return;
        }
        scheduler.offload(() -> new InetSocketAddress(address.getHost(), address.getPort()), resolved -> {
            if (resolved.isUnresolved()) {
                dialer.onFailure("the name " + address.getHost() + " is not known");
            } else {
                links.dial(scheduler.loop(), address, resolved, ticket, dialer);
            }
        });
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
            listeners.forEach(
                    listener -> listener.close().addListener(ChannelFutureListener.FIRE_EXCEPTION_ON_FAILURE));
            listeners.clear();
            links.silenceAll();
        });
        // Links go last, so that a peer does not report their loss on a call that is being cut.
        grpc.close();
        run(() -> {
            links.closeAll();
            nearLinks.closeAll(scheduler);
        });
        scheduler.close();
        if (prometheus != null) {
            prometheus.close();
        }
    }

    private HostAndPort listen(int port, ChannelHandler handler) {
        scheduler.requireOtherThread();
        ChannelFuture bound = new ServerBootstrap()
                .group(scheduler.loop())
                .channelFactory((ChannelFactory<ServerChannel>) Sockets::newListener)
                .childHandler(handler)
                .bind(bindAddress, port)
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            throw cannotListen(port, new IOException(bound.cause()));
        }
        listeners.add(bound.channel());
        return address(((InetSocketAddress) bound.channel().localAddress()).getPort());
    }

    private HostAndPort address(int port) {
        return HostAndPort.fromParts(NetUtil.toAddressString(bindAddress), port);
    }

    private UncheckedIOException cannotListen(int port, IOException cause) {
        return new UncheckedIOException("cannot listen on " + address(port) + ": " + Sockets.why(cause), cause);
    }
}
