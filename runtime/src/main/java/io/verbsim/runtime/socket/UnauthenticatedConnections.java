package io.verbsim.runtime.socket;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.net.SocketAddress;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Bounds what the connections to one port can cost before they are admitted, by a ticket or by a call that needs the token. When there are too many
 * the oldest is closed, so that idle ones cannot lock others out. Used only on the port's event loop.
 */
public final class UnauthenticatedConnections {
    public static final int MAX_CALLS = 8;

    private static final int MAX_CONNECTIONS = 1024;
    private static final int MAX_BYTES = 64 << 10;

    /** By local and remote address, which is all that gRPC tells of a connection. */
    private final Map<List<SocketAddress>, Connection> oldestFirst = new LinkedHashMap<>();

    /** Called once the socket's pipeline has its other first handlers. */
    public void watch(Channel accepted) {
        accepted.pipeline().addFirst(new Connection());
    }

    /** Lifts the limits from a connection. */
    public void admit(SocketAddress local, SocketAddress remote) {
        Connection known = oldestFirst.isEmpty() ? null : oldestFirst.remove(List.of(local, remote));
        if (known != null) {
            known.admitted = true;
        }
    }

    /** Counts a call as open until the result is run. Returns null if the connection has too many. */
    public @Nullable Runnable openCall(SocketAddress local, SocketAddress remote) {
        Connection caller = oldestFirst.get(List.of(local, remote));
        if (caller == null) {
            return () -> {};
        }
        if (caller.calls == MAX_CALLS) {
            return null;
        }
        caller.calls++;
        return () -> caller.calls--;
    }

    private final class Connection extends ChannelInboundHandlerAdapter {
        private List<SocketAddress> ends = List.of();
        private Runnable cut = () -> {};
        private long bytes;
        private int calls;
        private boolean admitted;

        @Override
        public void channelActive(ChannelHandlerContext context) {
            if (oldestFirst.size() == MAX_CONNECTIONS) {
                oldestFirst.values().iterator().next().cut.run();
            }
            ends = List.of(context.channel().localAddress(), context.channel().remoteAddress());
            // Closing from here passes by HTTP/2 and TLS, which would wait for the peer.
            cut = () -> {
                oldestFirst.remove(ends, this);
                context.close().addListener(ChannelFutureListener.FIRE_EXCEPTION_ON_FAILURE);
            };
            oldestFirst.put(ends, this);
            context.fireChannelActive();
        }

        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            bytes += ((ByteBuf) message).readableBytes();
            context.fireChannelRead(message);
        }

        /** Judged only now, as what was read may have held the token, and a refusal is still to be flushed. */
        @Override
        public void channelReadComplete(ChannelHandlerContext context) {
            context.fireChannelReadComplete();
            if (!admitted && bytes > MAX_BYTES) {
                context.executor().execute(cut);
            }
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) {
            oldestFirst.remove(ends, this);
            context.fireChannelInactive();
        }
    }
}
