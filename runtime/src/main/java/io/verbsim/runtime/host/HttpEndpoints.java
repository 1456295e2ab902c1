package io.verbsim.runtime.host;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.TooLongFrameException;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.netty.handler.timeout.ReadTimeoutHandler;
import io.verbsim.runtime.metrics.Exporter;
import io.verbsim.runtime.socket.UnauthenticatedConnections;
import java.nio.charset.StandardCharsets;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Probes and metrics, one request to a connection. They run on the host's thread, so a stuck host fails its probe. */
final class HttpEndpoints extends ChannelInitializer<Channel> {
    private static final int REQUEST_TIMEOUT_SECONDS = 30;

    private final UnauthenticatedConnections unauthenticated = new UnauthenticatedConnections();
    private final BooleanSupplier ready;
    private final @Nullable Exporter prometheus;

    HttpEndpoints(BooleanSupplier ready, @Nullable Exporter prometheus) {
        this.ready = ready;
        this.prometheus = prometheus;
    }

    @Override
    protected void initChannel(Channel channel) {
        channel.pipeline()
                .addLast(new ReadTimeoutHandler(REQUEST_TIMEOUT_SECONDS), new HttpServerCodec(), new Exchange());
        unauthenticated.watch(channel);
    }

    private FullHttpResponse answer(HttpRequest request) {
        if (request.decoderResult().cause() instanceof TooLongFrameException) {
            return plain(HttpResponseStatus.BAD_REQUEST, "a request may have a line of 4 KiB and headers of 8 KiB");
        }
        if (request.decoderResult().isFailure()) {
            return plain(HttpResponseStatus.BAD_REQUEST, "this port speaks HTTP/1.1");
        }
        if (!request.method().equals(HttpMethod.GET) && !request.method().equals(HttpMethod.HEAD)) {
            FullHttpResponse response = plain(HttpResponseStatus.METHOD_NOT_ALLOWED, "only GET and HEAD are served");
            response.headers().set(HttpHeaderNames.ALLOW, "GET, HEAD");
            return response;
        }
        return switch (new QueryStringDecoder(request.uri()).rawPath()) {
            case "/healthz" -> plain(HttpResponseStatus.OK, "ok");
            case "/readyz" ->
                ready.getAsBoolean()
                        ? plain(HttpResponseStatus.OK, "ready")
                        : plain(HttpResponseStatus.SERVICE_UNAVAILABLE, "not ready");
            case "/metrics" ->
                prometheus != null
                        ? response(HttpResponseStatus.OK, Exporter.CONTENT_TYPE, prometheus.scrape())
                        : plain(HttpResponseStatus.NOT_FOUND, "metrics are off");
            default -> plain(HttpResponseStatus.NOT_FOUND, "the paths are /healthz, /readyz and /metrics");
        };
    }

    private static FullHttpResponse plain(HttpResponseStatus status, String line) {
        return response(status, "text/plain; charset=utf-8", line + "\n");
    }

    private static FullHttpResponse response(HttpResponseStatus status, String contentType, String body) {
        ByteBuf content = Unpooled.wrappedBuffer(body.getBytes(StandardCharsets.UTF_8));
        FullHttpResponse response = new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, status, content);
        response.headers()
                .set(HttpHeaderNames.CONTENT_TYPE, contentType)
                .setInt(HttpHeaderNames.CONTENT_LENGTH, content.readableBytes())
                .set(HttpHeaderNames.CONNECTION, HttpHeaderValues.CLOSE);
        return response;
    }

    private final class Exchange extends SimpleChannelInboundHandler<Object> {
        private boolean answered;

        @Override
        protected void channelRead0(ChannelHandlerContext context, Object message) {
            if (message instanceof HttpRequest request && !answered) {
                answered = true;
                context.writeAndFlush(answer(request)).addListener(ChannelFutureListener.CLOSE);
            }
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            context.close().addListener(ChannelFutureListener.FIRE_EXCEPTION_ON_FAILURE);
        }
    }
}
