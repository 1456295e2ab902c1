package io.verbsim.runtime.web;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.DefaultChannelId;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.verbsim.internal.security.Token;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Requests as browsers send them. Each line of a request ends with a bar here. */
class SiteGuardTest {
    private static final String OWN = "Host: 127.0.0.1:7472|";

    private final List<Site.Request> served = new ArrayList<>();
    private final List<CompletableFuture<Reply>> pending = new ArrayList<>();

    @ParameterizedTest
    @ValueSource(
            strings = {
                "GET /api/x HTTP/1.1|Host: localhost:9|",
                "GET /api/x HTTP/1.1|Host: [::1]:9|Sec-Fetch-Site: none|",
                "GET /api/x HTTP/1.1|" + OWN + "Sec-Fetch-Site: same-origin|",
                "POST /api/x HTTP/1.1|" + OWN + "Origin: http://127.0.0.1:7472|Verbsim-Page: 1|",
                // A link from another site may lead to the page, which shows that site nothing.
                "GET / HTTP/1.1|" + OWN + "Sec-Fetch-Site: cross-site|"
            })
    void ownPageIsServedAndConfined(String request) {
        assertThat(ask(null, request))
                .startsWith("HTTP/1.1 200")
                .contains(
                        "default-src 'none'",
                        "frame-ancestors 'none'",
                        "nosniff",
                        "cross-origin-resource-policy: same-origin")
                .doesNotContainIgnoringCase("access-control");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '>',
            value = {
                "a form > POST /api/x HTTP/1.1|" + OWN + "Origin: http://other.test| > 403",
                "a form with no Origin > POST /api/x HTTP/1.1|" + OWN + " > 403",
                "a sandboxed frame > POST /api/x HTTP/1.1|" + OWN + "Origin: null|Verbsim-Page: 1| > 403",
                "another port > POST /api/x HTTP/1.1|" + OWN + "Origin: http://127.0.0.1:80|Verbsim-Page: 1| > 403",
                "a preflight > OPTIONS /api/x HTTP/1.1|" + OWN + "Origin: http://other.test| > 405",
                "a script element > GET /api/x HTTP/1.1|" + OWN + "Sec-Fetch-Site: cross-site| > 403",
                "a neighbour > GET /api/x HTTP/1.1|" + OWN + "Sec-Fetch-Site: same-site| > 403",
                "rebinding > GET /api/x HTTP/1.1|Host: other.test:7472|Sec-Fetch-Site: same-origin| > 403",
                "a name like an address > GET /api/x HTTP/1.1|Host: 127.0.0.1.other.test| > 403",
                "a name like localhost > GET / HTTP/1.1|Host: localhost.other.test| > 403",
                "no host > GET /api/x HTTP/1.0| > 400",
                "a change outside the data > POST / HTTP/1.1|" + OWN + " > 405",
                "a bad escape > GET /api/x?a=%zz HTTP/1.1|" + OWN + " > 400"
            })
    void otherSitesAreRefused(String how, String request, int status) {
        assertThat(ask(null, request)).as(how).startsWith("HTTP/1.1 " + status);
        assertThat(served).isEmpty();
    }

    @Test
    void tokenGuardsTheDataUnderAnyNameButNotThePageOrTheProbes() {
        Token token = Token.of("secret");
        String data = "GET /api/x HTTP/1.1|Host: fabric.test|";

        assertThat(ask(token, data)).startsWith("HTTP/1.1 401").contains("none was given");
        assertThat(ask(token, data + "Authorization: Bearer other|"))
                .startsWith("HTTP/1.1 401")
                .contains("another token");
        assertThat(ask(token, "GET /api/x?token=secret HTTP/1.1|" + OWN)).startsWith("HTTP/1.1 401");
        assertThat(served).isEmpty();
        assertThat(ask(token, data + "Authorization: Bearer secret|")).startsWith("HTTP/1.1 200");
        assertThat(ask(token, "GET / HTTP/1.1|Host: fabric.test|")).startsWith("HTTP/1.1 200");
        assertThat(ask(token, "GET /readyz HTTP/1.0|"))
                .startsWith("HTTP/1.1 200")
                .endsWith("ready\n");
    }

    @Test
    void requestsThatPileUpAreCancelledOldestFirst() {
        HttpEndpoints port = port(null, request -> {
            pending.add(new CompletableFuture<>());
            return Iterables.getLast(pending);
        });

        List<EmbeddedChannel> tabs = IntStream.range(0, 65)
                .mapToObj(tab -> send(port, "GET /api/x HTTP/1.1|" + OWN))
                .toList();

        assertThat(tabs).filteredOn(tab -> !tab.isOpen()).containsExactly(tabs.get(0));
        assertThat(pending).filteredOn(CompletableFuture::isCancelled).containsExactly(pending.get(0));
    }

    private String ask(Token token, String request) {
        EmbeddedChannel channel = send(
                port(token, asked -> {
                    served.add(asked);
                    return CompletableFuture.completedFuture(Reply.plain(HttpResponseStatus.OK, "served"));
                }),
                request);
        StringBuilder answer = new StringBuilder();
        for (ByteBuf part = channel.readOutbound(); part != null; part = channel.readOutbound()) {
            answer.append(part.toString(StandardCharsets.UTF_8));
            part.release();
        }
        return answer.toString();
    }

    private static HttpEndpoints port(Token token, Site site) {
        return new HttpEndpoints(() -> true, null, () -> site, new SiteGuard(token, null));
    }

    private static EmbeddedChannel send(HttpEndpoints port, String request) {
        EmbeddedChannel channel = new EmbeddedChannel(DefaultChannelId.newInstance(), port);
        channel.writeInbound(Unpooled.copiedBuffer((request + "|").replace("|", "\r\n"), StandardCharsets.UTF_8));
        return channel;
    }
}
