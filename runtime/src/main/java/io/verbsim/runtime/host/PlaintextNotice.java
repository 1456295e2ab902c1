package io.verbsim.runtime.host;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http2.DefaultHttp2FrameWriter;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2FrameWriter;
import io.netty.handler.codec.http2.Http2Settings;
import io.verbsim.internal.security.Credentials;

/**
 * Stands ahead of TLS on a gRPC socket, and tells a caller without TLS so in HTTP/2; TLS itself would hang up in
 * silence. It then swallows what comes, until the caller leaves or the handshake times out.
 */
final class PlaintextNotice extends ChannelInboundHandlerAdapter {
    private static final byte TLS_HANDSHAKE = 22;

    private boolean told;

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        ByteBuf in = (ByteBuf) message;
        if (!told && in.getByte(in.readerIndex()) == TLS_HANDSHAKE) {
            context.fireChannelRead(in).pipeline().remove(this);
            return;
        }
        in.release();
        if (!told) {
            told = true;
            tell(context);
        }
    }

    private static void tell(ChannelHandlerContext context) {
        try (Http2FrameWriter frames = new DefaultHttp2FrameWriter()) {
            frames.writeSettings(context, new Http2Settings(), context.newPromise())
                    .addListener(ChannelFutureListener.CLOSE_ON_FAILURE);
            ByteBuf why = ByteBufUtil.writeAscii(context.alloc(), Credentials.TLS_ONLY);
            frames.writeGoAway(context, 0, Http2Error.INADEQUATE_SECURITY.code(), why, context.newPromise())
                    .addListener(ChannelFutureListener.CLOSE_ON_FAILURE);
        }
        context.flush();
    }
}
