package io.verbsim.runtime.link;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.verbsim.runtime.time.VirtualClock;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The listening end of a TCP link, fed by hand. */
final class TcpLinkTest implements FrameReceiver {
    private static final String TICKET = "00000010" + "ab".repeat(16);

    private final VirtualClock clock = new VirtualClock();
    private final List<String> heard = new ArrayList<>();

    @Test
    void framesAreFoundWhereverTheStreamIsCut() {
        byte[] stream = ByteBufUtil.decodeHexDump(TICKET + "0000000101" + "00000003020304" + "000000020506");
        for (int first = 0; first <= stream.length; first++) {
            for (int second = first; second <= stream.length; second++) {
                heard.clear();
                ByteBuf[] reads = {
                    Unpooled.copiedBuffer(stream, 0, first),
                    Unpooled.copiedBuffer(stream, first, second - first),
                    Unpooled.copiedBuffer(stream, second, stream.length - second)
                };
                EmbeddedChannel channel = listen();
                channel.writeInbound((Object[]) reads);
                channel.finishAndReleaseAll();

                assertThat(heard)
                        .as("cut at %d and %d", first, second)
                        .containsExactly("01", "020304", "0506", "closed");
                assertThat(reads).allMatch(read -> read.capacity() == 0 || read.refCnt() == 0);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"00000000", "00002401", "7fffffff", "ffffffff"})
    void impossibleLengthClosesTheLinkAfterTheFramesBeforeIt(String length) {
        EmbeddedChannel channel = listen();

        write(channel, TICKET + "0000000101" + length + "0000000102");

        assertThat(heard).containsExactly("01", "closed");
        assertThat(channel.isOpen()).isFalse();
        channel.releaseOutbound();
    }

    @Test
    void wrongTicketGetsNoAnswerAndItsFramesGoNowhere() {
        EmbeddedChannel channel = listen();

        write(channel, "00000001ab" + TICKET + "0000000101");

        assertThat(heard).isEmpty();
        assertThat(channel.isOpen()).isFalse();
        assertThat(channel.outboundMessages()).isEmpty();
    }

    @Test
    void callerThatShowsNoTicketIsGivenTenSeconds() {
        EmbeddedChannel channel = listen();

        clock.advanceTo(9_999_999_999L);
        assertThat(channel.isOpen()).isTrue();
        clock.advanceTo(10_000_000_000L);
        assertThat(channel.isOpen()).isFalse();
    }

    private EmbeddedChannel listen() {
        return new EmbeddedChannel(new TcpLinks(clock, new TcpLinks.Encryption() {})
                .listener((ticket, link) -> ticket.size() == LinkAcceptor.TICKET_LENGTH ? this : null));
    }

    private static void write(EmbeddedChannel channel, String hex) {
        channel.writeInbound(Unpooled.wrappedBuffer(ByteBufUtil.decodeHexDump(hex)));
    }

    @Override
    public void onFrame(ByteBuf buffer, int offset, int length) {
        heard.add(ByteBufUtil.hexDump(buffer, offset, length));
    }

    @Override
    public void onClosed() {
        heard.add("closed");
    }
}
