package io.verbsim.sdk.internal;

import com.google.common.math.LongMath;
import com.google.common.net.HostAndPort;
import io.grpc.ConnectivityState;
import io.grpc.ManagedChannel;
import io.grpc.netty.NettyChannelBuilder;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.verbsim.internal.security.Credentials;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;

/** Real sockets, served by one thread that also builds the batches and delivers what arrives. */
public final class TcpTransport implements Transport {
    private static final int FLOW_CONTROL_WINDOW = 8 << 20;
    private static final int MAX_RESPONSE_BYTES = 64 << 20;

    /** A silent server is pinged after this long. It then has the client's timeout to answer, or as long again. */
    private static final int PING_SECONDS = 10;

    private final EventLoopGroup loop = new MultiThreadIoEventLoopGroup(
            1, new DefaultThreadFactory("verbsim-sdk", true), NioIoHandler.newFactory());

    private final Map<String, ManagedChannel> channels = new ConcurrentHashMap<>();

    private final Credentials credentials;
    private final long patienceSeconds;

    public TcpTransport(Credentials credentials, Duration timeout) {
        this.credentials = credentials;
        patienceSeconds = LongMath.saturatedAdd(PING_SECONDS, Math.max(PING_SECONDS, timeout.toSeconds()));
    }

    @Override
    public ManagedChannel channel(String address) {
        ManagedChannel channel = channels.computeIfAbsent(address, this::dial);
        // Otherwise a server that is back would seem dead until gRPC's backoff had run out.
        if (channel.getState(false) == ConnectivityState.TRANSIENT_FAILURE) {
            channel.enterIdle();
        }
        return channel;
    }

    private ManagedChannel dial(String address) {
        HostAndPort target = parse(address);
        return NettyChannelBuilder.forAddress(target.getHost(), target.getPort(), credentials.channelCredentials())
                .overrideAuthority(credentials.authority(target).toString())
                .eventLoopGroup(loop)
                .channelFactory(this::newSocket)
                // The caller's own timeout covers connecting.
                .withOption(ChannelOption.CONNECT_TIMEOUT_MILLIS, 0)
                .directExecutor()
                .intercept(credentials, new LossInquiry())
                .disableRetry()
                .keepAliveTime(PING_SECONDS, TimeUnit.SECONDS)
                .keepAliveWithoutCalls(true)
                .keepAliveTimeout(Long.MAX_VALUE, TimeUnit.NANOSECONDS)
                .flowControlWindow(FLOW_CONTROL_WINDOW)
                .maxInboundMessageSize(MAX_RESPONSE_BYTES)
                .build();
    }

    private NioSocketChannel newSocket() {
        NioSocketChannel socket = new NioSocketChannel();
        socket.pipeline().addFirst(new ServerWatch(patienceSeconds));
        return socket;
    }

    private static HostAndPort parse(String address) {
        String complaint = "The address '" + address + "' is not HOST:PORT.";
        HostAndPort target;
        try {
            target = HostAndPort.fromString(address);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(complaint, e);
        }
        if (!target.hasPort() || target.getHost().isEmpty()) {
            throw new IllegalArgumentException(complaint);
        }
        return target;
    }

    @Override
    public Executor executor() {
        return task -> {
            try {
                loop.execute(task);
            } catch (RejectedExecutionException closed) {
                // The cluster closed meanwhile, and its contexts already tell their callers so.
            }
        };
    }

    @Override
    public TimeBase time() {
        return TimeBase.REAL;
    }

    @Override
    public void close() {
        channels.values().forEach(ManagedChannel::shutdownNow);
        try {
            // gRPC's resolver may still be at work on its own thread, and would find the loop gone.
            for (ManagedChannel channel : channels.values()) {
                channel.awaitTermination(1, TimeUnit.SECONDS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        loop.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
    }
}
