package io.verbsim.runtime.host;

import com.google.common.collect.Lists;
import com.google.common.net.HostAndPort;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.ForwardingClientCall.SimpleForwardingClientCall;
import io.grpc.ForwardingClientCallListener;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.ServerChannel;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.handler.ssl.SslContext;
import io.verbsim.internal.security.Credentials;
import io.verbsim.internal.security.Token;
import io.verbsim.runtime.call.CallLimits;
import io.verbsim.runtime.call.CheckedRequests;
import io.verbsim.runtime.call.StreamWindows;
import io.verbsim.runtime.socket.MachineWatch;
import io.verbsim.runtime.socket.Sockets;
import io.verbsim.runtime.socket.UnauthenticatedConnections;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The gRPC servers and channels of one event loop. */
final class LiveGrpc {
    /** A batch of 4 MiB, and room for its envelope. */
    private static final int MAX_MESSAGE_BYTES = (4 << 20) + (64 << 10);

    /** How long the machine of a server that this host has dialled may be silent. */
    private static final Duration SERVER_TIMEOUT = Duration.ofSeconds(20);

    private static final int CLOSE_TIMEOUT_SECONDS = 2;

    private final LoopScheduler scheduler;
    private final Credentials credentials;
    private final @Nullable SslContext tls;
    private final List<Server> servers = new CopyOnWriteArrayList<>();
    private final List<ManagedChannel> channels = new CopyOnWriteArrayList<>();
    private final UnauthenticatedConnections unauthenticated = new UnauthenticatedConnections();
    private final ChannelGroup sockets;
    private final Callers callers;
    private final CallLimits limits;
    private final StreamWindows windows = new StreamWindows();

    LiveGrpc(LoopScheduler scheduler, Credentials credentials, @Nullable SslContext tls, Callers callers) {
        this.scheduler = scheduler;
        this.credentials = credentials;
        this.tls = tls;
        this.callers = callers;
        limits = new CallLimits(Runtime.getRuntime().maxMemory(), scheduler, unauthenticated, callers::report);
        sockets = new DefaultChannelGroup(scheduler.loop());
    }

    /** Returns the port bound. */
    int serve(InetSocketAddress address, List<ServerServiceDefinition> services) throws IOException {
        NettyServerBuilder builder = NettyServerBuilder.forAddress(address)
                .sslContext(tls)
                .intercept(limits)
                .intercept(callers);
        Token token = credentials.token();
        if (token != null) {
            builder.intercept(new TokenGuard(token, unauthenticated));
        }
        Server server = builder.bossEventLoopGroup(scheduler.loop())
                .workerEventLoopGroup(scheduler.loop())
                .channelFactory(this::newListeningSocket)
                .directExecutor()
                .maxInboundMessageSize(MAX_MESSAGE_BYTES)
                .flowControlWindow(StreamWindows.LARGEST)
                .keepAliveTime(Callers.PING_SECONDS, TimeUnit.SECONDS)
                // A paused client answers no ping. Callers decides who has gone.
                .keepAliveTimeout(Long.MAX_VALUE, TimeUnit.NANOSECONDS)
                .permitKeepAliveTime(1, TimeUnit.SECONDS)
                .permitKeepAliveWithoutCalls(true)
                .addServices(Lists.transform(services, CheckedRequests::of))
                .addService(CheckedRequests.of(callers.service()))
                .withChildOption(ChannelOption.ALLOCATOR, Sockets.ALLOCATOR)
                .build()
                .start();
        servers.add(server);
        return server.getPort();
    }

    ManagedChannel dial(HostAndPort address) {
        ManagedChannel channel = NettyChannelBuilder.forAddress(
                        address.getHost(), address.getPort(), credentials.channelCredentials())
                .overrideAuthority(credentials.authority(address).toString())
                .eventLoopGroup(scheduler.loop())
                .channelFactory(this::newSocket)
                .executor(scheduler::executeEvenIfDropping)
                .intercept(credentials, new SilentOnceClosed())
                .disableRetry()
                .withOption(ChannelOption.ALLOCATOR, Sockets.ALLOCATOR)
                .maxInboundMessageSize(MAX_MESSAGE_BYTES)
                .flowControlWindow(StreamWindows.LARGEST)
                .build();
        channels.removeIf(ManagedChannel::isTerminated);
        channels.add(channel);
        return channel;
    }

    /**
     * Cuts the sockets, since a server's shutdownNow would tell callers CANCELLED, and waits for gRPC to wind up while
     * it still has a loop to do that on.
     */
    void close() {
        servers.forEach(Server::shutdown);
        scheduler.call(() -> {
            channels.forEach(ManagedChannel::shutdownNow);
            return true;
        });
        scheduler.call(() -> {
            sockets.stream().filter(Channel::isRegistered).toList().forEach(LiveGrpc::cut);
            return true;
        });
        try {
            for (Server server : servers) {
                server.awaitTermination(CLOSE_TIMEOUT_SECONDS, TimeUnit.SECONDS);
            }
            for (ManagedChannel channel : channels) {
                channel.awaitTermination(CLOSE_TIMEOUT_SECONDS, TimeUnit.SECONDS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Closing from the head of the pipeline passes by HTTP/2, which would wait for its streams. */
    private static void cut(Channel socket) {
        ChannelHandlerContext first = socket.pipeline().firstContext();
        (first != null ? first.close() : socket.close()).addListener(ChannelFutureListener.FIRE_EXCEPTION_ON_FAILURE);
    }

    private Channel newSocket() {
        Channel socket = Sockets.newSocket();
        socket.pipeline().addFirst(new MachineWatch(SERVER_TIMEOUT, () -> {}), windows.newHandler());
        sockets.add(socket);
        return socket;
    }

    private ServerChannel newListeningSocket() {
        ServerChannel listening = Sockets.newListener();
        listening.pipeline().addLast(new ChannelInboundHandlerAdapter() {
            @Override
            public void channelRead(ChannelHandlerContext context, Object accepted) {
                Channel socket = (Channel) accepted;
                sockets.add(socket);
                if (tls != null) {
                    socket.pipeline().addFirst(new PlaintextNotice());
                }
                callers.watch(socket);
                socket.pipeline().addFirst(windows.newHandler());
                limits.watch(socket);
                unauthenticated.watch(socket);
                context.fireChannelRead(accepted);
            }
        });
        return listening;
    }

    /** gRPC's callbacks must run to release their buffers, but a closed host's own code must not. */
    private final class SilentOnceClosed implements ClientInterceptor {
        @Override
        public <Q, R> ClientCall<Q, R> interceptCall(
                MethodDescriptor<Q, R> method, CallOptions options, io.grpc.Channel next) {
            return new SimpleForwardingClientCall<>(next.newCall(method, options)) {
                @Override
                public void start(Listener<R> listener, Metadata headers) {
                    super.start(
                            new ForwardingClientCallListener<>() {
                                @Override
                                protected Listener<R> delegate() {
                                    return scheduler.dropping() ? new Listener<>() {} : listener;
                                }
                            },
                            headers);
                }
            };
        }
    }
}
