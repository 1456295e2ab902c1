package io.verbsim.sdk;

import com.google.common.net.HostAndPort;
import io.grpc.ManagedChannel;
import io.grpc.netty.NettyChannelBuilder;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.verbsim.sdk.internal.TimeBase;
import io.verbsim.sdk.internal.Transport;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;

/** Real sockets, served by one thread that also builds the batches and delivers what arrives. */
final class TcpTransport implements Transport {
    private static final int FLOW_CONTROL_WINDOW = 8 << 20;
    private static final int MAX_RESPONSE_BYTES = 64 << 20;

    private final EventLoopGroup loop = new MultiThreadIoEventLoopGroup(
            1, new DefaultThreadFactory("verbsim-sdk", true), NioIoHandler.newFactory());

    @Override
    public ManagedChannel channel(String address) {
        HostAndPort target = parse(address);
        return NettyChannelBuilder.forAddress(target.getHost(), target.getPort())
                .eventLoopGroup(loop)
                .channelType(NioSocketChannel.class)
                .directExecutor()
                .usePlaintext()
                .disableRetry()
                .flowControlWindow(FLOW_CONTROL_WINDOW)
                .maxInboundMessageSize(MAX_RESPONSE_BYTES)
                .build();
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
        loop.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
    }
}
