package io.verbsim.fuzz;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.code_intelligence.jazzer.junit.FuzzTest;
import com.google.common.base.Ascii;
import com.google.common.primitives.Bytes;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.verbsim.internal.security.Token;
import io.verbsim.runtime.web.HttpEndpoints;
import io.verbsim.runtime.web.Reply;
import io.verbsim.runtime.web.Site;
import io.verbsim.runtime.web.SiteGuard;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.params.provider.MethodSource;

/** The HTTP port of a fabric. An input is a byte that says whether there is a token, the length of a read, and the stream. */
final class WebFuzzTest {
    private static final String SECRET = "s3cret";

    static Stream<byte[]> requests() {
        String own = "Host: 127.0.0.1:7472\r\n";
        return Stream.of(
                        "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n",
                        "GET /healthz HTTP/1.0\r\n\r\nGET /api/overview HTTP/1.1\r\n" + own + "\r\n",
                        "GET /api/ladder?node=a&qp=72&time=1970-01-01T00%3A00%3A01Z HTTP/1.1\r\n" + own
                                + "Sec-Fetch-Site: same-origin\r\n\r\n",
                        "HEAD /api/node?node=%zz HTTP/1.1\r\nHost: [::1]:1\r\nAuthorization: Bearer " + SECRET
                                + "\r\n\r\n",
                        "POST /api/add-fault?words=drop HTTP/1.1\r\n" + own
                                + "Origin: http://127.0.0.1:7472\r\nVerbsim-Page: 1\r\nAuthorization: Bearer " + SECRET
                                + "\r\n\r\n",
                        "POST /api/add-fault HTTP/1.1\r\n" + own
                                + "Origin: null\r\nTransfer-Encoding: chunked\r\n\r\n3\r\na=b\r\n0\r\n\r\n",
                        "GET /./api/overview HTTP/1.1\r\nHost: other.test\r\n\r\n",
                        "GET /" + "a".repeat(5000) + " HTTP/1.1\r\n\r\n")
                .flatMap(text -> Stream.of(Script.of(0, 255), Script.of(1, 6))
                        .map(head -> Bytes.concat(head, text.getBytes(StandardCharsets.ISO_8859_1))));
    }

    @MethodSource("requests")
    @FuzzTest
    void dataIsReachedOnlyWithWhatTheGuardAsksFor(byte[] input) {
        Script script = new Script(input);
        byte[] head = script.nextBytes(2);
        boolean guarded = (head[0] & 1) != 0;
        int readLength = 1 + Byte.toUnsignedInt(head[1]);
        byte[] stream = script.rest();
        List<Site.Request> served = new ArrayList<>();
        Site site = request -> {
            served.add(request);
            return CompletableFuture.completedFuture(Reply.plain(HttpResponseStatus.OK, "served"));
        };
        EmbeddedChannel channel = new EmbeddedChannel(new HttpEndpoints(
                () -> true, null, () -> site, new SiteGuard(guarded ? Token.of(SECRET) : null, null)));
        UnpooledByteBufAllocator allocator = new UnpooledByteBufAllocator(false, true);
        channel.config().setAllocator(allocator);

        for (int at = 0; at < stream.length && channel.isOpen(); at += readLength) {
            int length = Math.min(readLength, stream.length - at);
            channel.writeInbound(allocator.heapBuffer(length).writeBytes(stream, at, length));
        }

        String text = new String(stream, StandardCharsets.ISO_8859_1);
        ByteBuf answer = (ByteBuf) channel.outboundMessages().peek();
        if (answer == null) {
            // The port may hang up without a word only on a request that is not whole yet.
            assertTrue(
                    served.isEmpty() && (channel.isOpen() || !text.contains("\r\n\r\n")), "a request went unanswered");
        } else {
            assertTrue(
                    answer.toString(StandardCharsets.ISO_8859_1).matches("(?s)HTTP/1\\.1 (200|40[01345]) .*"),
                    "a stray status");
        }
        assertTrue(served.size() <= 1, "a connection was served twice");
        for (Site.Request request : served) {
            boolean data = request.path().startsWith(Site.DATA);
            String lower = Ascii.toLowerCase(text);
            assertTrue(!data || !guarded || text.contains(SECRET), "data without the token");
            assertTrue(
                    !request.changes() || (data && lower.contains("verbsim-page")), "a change that a form could make");
            assertTrue(
                    guarded || lower.matches("(?s).*host\\s*:\\s*(localhost|[\\[0-9a-f:]).*"),
                    "a name that could be rebound");
        }
        channel.finishAndReleaseAll();
        assertEquals(0, allocator.metric().usedHeapMemory() + allocator.metric().usedDirectMemory(), "leaked bytes");
    }
}
