package io.verbsim.runtime.web;

import com.google.common.collect.Maps;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.TooLongFrameException;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.netty.handler.ssl.OptionalSslHandler;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.timeout.ReadTimeoutHandler;
import io.verbsim.runtime.metrics.Exporter;
import io.verbsim.runtime.socket.UnauthenticatedConnections;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Probes, metrics and a site, one request to a connection. The first two run on the host's thread, so a stuck host fails
 * its probe. They need no token, and are served without TLS too.
 */
public final class HttpEndpoints extends ChannelInitializer<Channel> {
    private static final Logger LOG = LoggerFactory.getLogger(HttpEndpoints.class);
    private static final int REQUEST_TIMEOUT_SECONDS = 30;
    private static final Set<String> PROBES = Set.of("/healthz", "/readyz", "/metrics");

    /** Browsers that do not read their answers hold no more than so many. The oldest is closed to make room. */
    private static final int MAX_SITE_REQUESTS = 64;

    private final UnauthenticatedConnections unauthenticated = new UnauthenticatedConnections();
    private final Set<Channel> siteRequests = new LinkedHashSet<>();
    private final BooleanSupplier ready;
    private final @Nullable Exporter prometheus;
    private final Supplier<@Nullable Site> site;
    private final SiteGuard guard;

    /** @param site gives null for as long as there is none */
    public HttpEndpoints(
            BooleanSupplier ready, @Nullable Exporter prometheus, Supplier<@Nullable Site> site, SiteGuard guard) {
        this.ready = ready;
        this.prometheus = prometheus;
        this.site = site;
        this.guard = guard;
    }

    @Override
    protected void initChannel(Channel channel) {
        channel.pipeline().addLast(new ReadTimeoutHandler(REQUEST_TIMEOUT_SECONDS));
        if (guard.tls() != null) {
            channel.pipeline().addLast(new OptionalSslHandler(guard.tls()));
        }
        channel.pipeline().addLast(new HttpServerCodec(), new Exchange());
        unauthenticated.watch(channel);
    }

    private void answer(Channel channel, HttpRequest request) {
        if (request.decoderResult().isFailure()) {
            String why = request.decoderResult().cause() instanceof TooLongFrameException
                    ? "a request may have a line of 4 KiB and headers of 8 KiB"
                    : "this port speaks HTTP/1.1";
            send(channel, Reply.plain(HttpResponseStatus.BAD_REQUEST, why).toResponse());
            return;
        }
        QueryStringDecoder target = new QueryStringDecoder(request.uri());
        Site pages = PROBES.contains(target.rawPath()) ? null : site.get();
        boolean reads =
                request.method().equals(HttpMethod.GET) || request.method().equals(HttpMethod.HEAD);
        if (pages != null && (reads || request.method().equals(HttpMethod.POST))) {
            visit(channel, pages, request, target);
        } else if (reads) {
            send(channel, probe(target.rawPath()).toResponse());
        } else {
            FullHttpResponse response = Reply.plain(
                            HttpResponseStatus.METHOD_NOT_ALLOWED, "only GET and HEAD are served")
                    .toResponse();
            response.headers().set(HttpHeaderNames.ALLOW, "GET, HEAD");
            send(channel, response);
        }
    }

    private Reply probe(String path) {
        return switch (path) {
            case "/healthz" -> Reply.plain(HttpResponseStatus.OK, "ok");
            case "/readyz" ->
                ready.getAsBoolean()
                        ? Reply.plain(HttpResponseStatus.OK, "ready")
                        : Reply.plain(HttpResponseStatus.SERVICE_UNAVAILABLE, "not ready");
            case "/metrics" ->
                prometheus != null
                        ? new Reply(
                                HttpResponseStatus.OK,
                                Exporter.CONTENT_TYPE,
                                prometheus.scrape().getBytes(StandardCharsets.UTF_8))
                        : Reply.plain(HttpResponseStatus.NOT_FOUND, "metrics are off");
            default -> Reply.plain(HttpResponseStatus.NOT_FOUND, "the paths are /healthz, /readyz and /metrics");
        };
    }

    private void visit(Channel channel, Site pages, HttpRequest request, QueryStringDecoder target) {
        Reply objection =
                guard.objection(request, target.rawPath(), channel.pipeline().get(SslHandler.class) != null);
        if (objection != null) {
            send(channel, SiteGuard.confine(objection));
            return;
        }
        Map<String, String> query;
        try {
            query = Map.copyOf(Maps.transformValues(target.parameters(), values -> values.get(0)));
        } catch (IllegalArgumentException badEscape) {
            send(
                    channel,
                    SiteGuard.confine(Reply.plain(HttpResponseStatus.BAD_REQUEST, "the query has a bad % escape")));
            return;
        }
        if (siteRequests.size() == MAX_SITE_REQUESTS) {
            Channel oldest = siteRequests.iterator().next();
            siteRequests.remove(oldest);
            oldest.close().addListener(ChannelFutureListener.FIRE_EXCEPTION_ON_FAILURE);
        }
        siteRequests.add(channel);
        CompletableFuture<Reply> answer =
                pages.answer(new Site.Request(request.method().equals(HttpMethod.POST), target.rawPath(), query));
        channel.closeFuture().addListener(closed -> {
            siteRequests.remove(channel);
            answer.cancel(false);
        });
        CompletableFuture<?> unused = answer.whenComplete((reply, failure) -> {
            if (failure == null) {
                send(channel, SiteGuard.confine(reply));
            } else if (!answer.isCancelled()) {
                LOG.error("A request of the page failed", failure);
                send(
                        channel,
                        SiteGuard.confine(Reply.plain(
                                HttpResponseStatus.INTERNAL_SERVER_ERROR,
                                "The fabric failed to answer; its log says why.")));
            }
        });
    }

    private static void send(Channel channel, FullHttpResponse response) {
        channel.writeAndFlush(response).addListener(ChannelFutureListener.CLOSE);
    }

    private final class Exchange extends SimpleChannelInboundHandler<Object> {
        private boolean answered;

        @Override
        protected void channelRead0(ChannelHandlerContext context, Object message) {
            if (message instanceof HttpRequest request && !answered) {
                answered = true;
                answer(context.channel(), request);
            }
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            context.close().addListener(ChannelFutureListener.FIRE_EXCEPTION_ON_FAILURE);
        }
    }
}
