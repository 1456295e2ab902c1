package io.verbsim.runtime.call;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http2.Http2Connection;
import io.netty.handler.codec.http2.Http2ConnectionHandler;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2LocalFlowController;
import io.netty.handler.codec.http2.Http2Settings;
import org.jspecify.annotations.Nullable;

/**
 * Shares a host's room for unread bytes among its HTTP/2 streams. gRPC gives each stream the whole flow-control window,
 * so the windows are made smaller as the streams become more.
 */
public final class StreamWindows {
    public static final int LARGEST = 4 << 20;

    private static final int SMALLEST = 8 << 10;
    private static final int ALL_STREAMS_BYTES = 32 << 20;

    private int streams;

    /** Goes into a socket's pipeline ahead of HTTP/2. */
    public ChannelHandler newHandler() {
        return new Connection();
    }

    private final class Connection extends ChannelInboundHandlerAdapter {
        private @Nullable Http2ConnectionHandler http2;
        private int counted;
        private int window = LARGEST;
        private int acknowledgedWindow = LARGEST;

        @Override
        public void channelRead(ChannelHandlerContext context, Object message) throws Http2Exception {
            context.fireChannelRead(message);
            if (http2 == null) {
                http2 = context.pipeline().get(Http2ConnectionHandler.class);
            }
            if (http2 != null && context.channel().isActive()) {
                count(http2.connection().numActiveStreams());
                resize(context.channel(), http2);
                reopen(context.channel(), http2.connection());
            }
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) {
            count(0);
            context.fireChannelInactive();
        }

        /**
         * A window that shrinks may close, with all its bytes already read. Netty considers a WINDOW_UPDATE only when more
         * are read, or when it is asked to change the window, be it by nothing.
         */
        private void reopen(Channel socket, Http2Connection connection) throws Http2Exception {
            Http2LocalFlowController flow = connection.local().flowController();
            if (flow.initialWindowSize() != acknowledgedWindow) {
                acknowledgedWindow = flow.initialWindowSize();
                connection.forEachActiveStream(stream -> {
                    flow.incrementWindowSize(stream, 0);
                    return true;
                });
                socket.flush();
            }
        }

        private void count(int active) {
            streams += active - counted;
            counted = active;
        }

        /** A window grows only by more than one step, so that it does not change with every call. */
        private void resize(Channel socket, Http2ConnectionHandler handler) {
            int fair = Integer.highestOneBit(Math.max(SMALLEST, ALL_STREAMS_BYTES / Math.max(1, streams)));
            if (counted > 0 && (fair < window || (fair > 2 * window && window < LARGEST))) {
                window = Math.min(fair, LARGEST);
                ChannelHandlerContext context = socket.pipeline().context(handler);
                handler.encoder()
                        .writeSettings(context, new Http2Settings().initialWindowSize(window), context.newPromise())
                        .addListener(ChannelFutureListener.FIRE_EXCEPTION_ON_FAILURE);
                context.flush();
            }
        }
    }
}
