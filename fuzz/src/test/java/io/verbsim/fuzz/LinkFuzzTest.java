package io.verbsim.fuzz;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.code_intelligence.jazzer.junit.FuzzTest;
import com.google.common.primitives.Bytes;
import com.google.common.primitives.Ints;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.embedded.EmbeddedChannel;
import io.verbsim.runtime.link.FrameReceiver;
import io.verbsim.runtime.link.Link;
import io.verbsim.runtime.link.LinkAcceptor;
import io.verbsim.runtime.link.TcpLinks;
import io.verbsim.runtime.time.VirtualClock;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.provider.MethodSource;

/** The listening end of a TCP link. An input is four lengths of reads, taken in turn, and then the stream. */
final class LinkFuzzTest {
    private static final String CLOSED = "closed";
    private static final int READ_LENGTHS = 4;

    static Stream<byte[]> streams() {
        byte[] ticket = framed(LinkAcceptor.TICKET_LENGTH);
        return Stream.of(
                Bytes.concat(Script.of(0, 0, 0, 0), ticket, framed(1), framed(60)),
                Bytes.concat(Script.of(1, 255, 4, 2), ticket, framed(Link.MAX_FRAME_LENGTH), framed(3)),
                Bytes.concat(Script.of(5, 0, 9, 1), ticket, framed(2), Ints.toByteArray(Link.MAX_FRAME_LENGTH + 1)),
                Bytes.concat(Script.of(2, 2, 2, 2), framed(1), ticket, framed(1)));
    }

    @MethodSource("streams")
    @FuzzTest
    void anyStreamGivesTheSameFramesHoweverItIsCut(byte[] input) {
        Script script = new Script(input);
        byte[] cuts = script.nextBytes(READ_LENGTHS);
        byte[] stream = script.rest();
        Hearing hearing = new Hearing(new ArrayList<>());
        VirtualClock clock = new VirtualClock();
        EmbeddedChannel channel = new EmbeddedChannel(new TcpLinks(clock, new TcpLinks.Encryption() {})
                .listener((ticket, link) -> ticket.size() == LinkAcceptor.TICKET_LENGTH ? hearing : null));
        UnpooledByteBufAllocator allocator = new UnpooledByteBufAllocator(true, true);
        channel.config().setAllocator(allocator);

        for (int at = 0, turn = 0; at < stream.length && channel.isOpen(); turn++) {
            int cut = Byte.toUnsignedInt(cuts[turn % READ_LENGTHS]);
            int length = Math.min(stream.length - at, 1 + cut * cut);
            channel.writeInbound(allocator.heapBuffer(length).writeBytes(stream, at, length));
            clock.advanceTo(0);
            at += length;
        }

        assertEquals(expected(stream), hearing.heard());
        channel.finishAndReleaseAll();
        clock.advanceTo(0);
        assertEquals(0, allocator.metric().usedHeapMemory() + allocator.metric().usedDirectMemory(), "leaked bytes");
    }

    /** The frames after a good ticket, up to the first length that no frame can have. */
    private static List<String> expected(byte[] stream) {
        List<String> frames = new ArrayList<>();
        ByteBuffer rest = ByteBuffer.wrap(stream);
        while (rest.remaining() >= Integer.BYTES) {
            int length = rest.getInt();
            if (length < 1 || length > Link.MAX_FRAME_LENGTH) {
                frames.add(CLOSED);
                break;
            }
            if (length > rest.remaining()) {
                break;
            }
            frames.add(HexFormat.of().formatHex(stream, rest.position(), rest.position() + length));
            rest.position(rest.position() + length);
        }
        boolean accepted = !frames.isEmpty() && frames.get(0).length() == 2 * LinkAcceptor.TICKET_LENGTH;
        return accepted ? frames.subList(1, frames.size()) : List.of();
    }

    private static byte[] framed(int length) {
        return Bytes.concat(Ints.toByteArray(length), new byte[length]);
    }

    private record Hearing(List<String> heard) implements FrameReceiver {
        @Override
        public void onFrame(ByteBuf buffer, int offset, int length) {
            heard.add(ByteBufUtil.hexDump(buffer, offset, length));
        }

        @Override
        public void onClosed() {
            heard.add(CLOSED);
        }
    }
}
