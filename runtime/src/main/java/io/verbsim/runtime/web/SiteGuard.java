package io.verbsim.runtime.web;

import com.google.common.base.Ascii;
import com.google.common.net.HostAndPort;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.ssl.SslContext;
import io.netty.util.NetUtil;
import io.verbsim.internal.security.Token;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Guards a {@link Site} as gRPC is guarded, and keeps the other web sites in the user's browser out of it.
 *
 * @param tls null if the host has none
 */
public record SiteGuard(@Nullable Token token, @Nullable SslContext tls) {
    /** A form cannot send a header, and a browser lets another site's script send one only with the server's leave. */
    static final String PAGE_HEADER = "verbsim-page";

    private static final String POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self';"
            + " img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
            + " require-trusted-types-for 'script'";

    /** Null if the request may be served. */
    @Nullable
    Reply objection(HttpRequest request, String path, boolean encrypted) {
        HttpHeaders headers = request.headers();
        List<String> hosts = headers.getAll(HttpHeaderNames.HOST);
        if (hosts.size() != 1) {
            return Reply.plain(HttpResponseStatus.BAD_REQUEST, "a request for the page needs one Host header");
        }
        String host = hosts.get(0);
        if (tls != null && !encrypted) {
            return forbidden("this fabric serves its page only over TLS; put https:// before the address");
        }
        // Under TLS the browser has checked the name against the certificate.
        if (token == null && !encrypted && !cannotBeRebound(host)) {
            return forbidden(
                    "without a token the page is served only at localhost or an IP address, as another site could"
                            + " point its own name here");
        }
        if (!path.startsWith(Site.DATA)) {
            return request.method().equals(HttpMethod.POST)
                    ? Reply.plain(HttpResponseStatus.METHOD_NOT_ALLOWED, "only GET and HEAD are served here")
                    : null;
        }
        if (!headers.getAll(HttpHeaderNames.ORIGIN).stream().allMatch(origin -> isOwn(origin, host))
                || !headers.getAll("sec-fetch-site").stream().allMatch(Set.of("same-origin", "none")::contains)) {
            return forbidden("only the fabric's own page may ask for this");
        }
        if (request.method().equals(HttpMethod.POST) && !headers.contains(PAGE_HEADER)) {
            return forbidden("a request that changes the cluster needs the header " + PAGE_HEADER);
        }
        return token == null
                ? null
                : token.objection(headers.get(HttpHeaderNames.AUTHORIZATION))
                        .map(why -> Reply.plain(HttpResponseStatus.UNAUTHORIZED, "Cannot use the fabric: " + why + "."))
                        .orElse(null);
    }

    /** Tells the browser to load nothing from elsewhere, and to give nothing to another site. */
    static FullHttpResponse confine(Reply reply) {
        FullHttpResponse response = reply.toResponse();
        response.headers()
                .set(HttpHeaderNames.CONTENT_SECURITY_POLICY, POLICY)
                .set(HttpHeaderNames.CACHE_CONTROL, HttpHeaderValues.NO_STORE)
                .set("x-content-type-options", "nosniff")
                .set("cross-origin-resource-policy", "same-origin")
                .set("cross-origin-opener-policy", "same-origin")
                .set("referrer-policy", "same-origin");
        if (response.status().equals(HttpResponseStatus.UNAUTHORIZED)) {
            response.headers().set(HttpHeaderNames.WWW_AUTHENTICATE, "Bearer");
        }
        return response;
    }

    /** Whether no name server has a say in where this Host header leads. */
    public static boolean cannotBeRebound(String host) {
        try {
            String name = HostAndPort.fromString(host).getHost();
            return Ascii.equalsIgnoreCase(name, "localhost")
                    || NetUtil.isValidIpV4Address(name)
                    || NetUtil.isValidIpV6Address(name);
        } catch (IllegalArgumentException malformed) {
            return false;
        }
    }

    /** Either scheme will do, as a proxy may have ended the TLS. */
    private static boolean isOwn(String origin, String host) {
        return Ascii.equalsIgnoreCase(origin, "http://" + host) || Ascii.equalsIgnoreCase(origin, "https://" + host);
    }

    private static Reply forbidden(String why) {
        return Reply.plain(HttpResponseStatus.FORBIDDEN, why);
    }
}
