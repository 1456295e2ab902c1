package io.verbsim.sdk.internal;

import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import io.netty.handler.ssl.SslHandler;
import java.io.IOException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Ends a connection whose server has gone silent, so that no wait outlives it. It counts ticks, which do not come while
 * this process is stopped. The deadlines of gRPC's keep-alive and of the TLS handshake would run on.
 */
final class ServerWatch extends ChannelDuplexHandler {
    /** Its message completes a sentence about the server. */
    static final class Silence extends IOException {
        private static final long serialVersionUID = 1;

        private Silence(long seconds) {
            super("it has sent nothing for " + seconds + " s, so it is stopped, or its machine is out of reach");
        }
    }

    private final long patienceSeconds;
    private @Nullable Future<?> ticks;
    private long silentSeconds;
    private boolean written;

    ServerWatch(long patienceSeconds) {
        this.patienceSeconds = patienceSeconds;
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        ticks = context.executor().scheduleWithFixedDelay(() -> tick(context), 1, 1, TimeUnit.SECONDS);
        context.fireChannelActive();
    }

    /** gRPC has no setting for the handshake's timeout, which SslHandler reads just after it has written its hello. */
    @Override
    public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) throws Exception {
        SslHandler tls = written ? null : context.pipeline().get(SslHandler.class);
        written = true;
        if (tls != null) {
            tls.setHandshakeTimeoutMillis(0);
        }
        super.write(context, message, promise);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        silentSeconds = 0;
        context.fireChannelRead(message);
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        if (ticks != null) {
            ticks.cancel(false);
        }
        context.fireChannelInactive();
    }

    /** Closing from here passes by HTTP/2, which would wait until it could send its farewell. */
    private void tick(ChannelHandlerContext context) {
        if (++silentSeconds == patienceSeconds) {
            context.fireExceptionCaught(new Silence(patienceSeconds));
            context.close().addListener(ChannelFutureListener.FIRE_EXCEPTION_ON_FAILURE);
        }
    }
}
