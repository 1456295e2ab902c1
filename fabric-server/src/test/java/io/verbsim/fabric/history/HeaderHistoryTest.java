package io.verbsim.fabric.history;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.fabric.forwarding.Witness;
import io.verbsim.fabric.membership.Directory;
import io.verbsim.fabric.membership.Node;
import io.verbsim.fabric.topology.HostSpec;
import io.verbsim.runtime.time.VirtualClock;
import io.verbsim.wire.AddressVector;
import io.verbsim.wire.Frame;
import io.verbsim.wire.FrameWriter;
import io.verbsim.wire.Opcode;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class HeaderHistoryTest {
    private static final int FRAME_ROOM = 256;

    private final Directory directory = new Directory(2);
    private final List<Node> nodes = directory.admitOnly(Stream.of("a", "b")
            .map(name -> new HostSpec(name, null, null, null, ""))
            .toList());
    private final Node a = nodes.get(0);
    private final Node b = nodes.get(1);
    private final HeaderHistory history = new HeaderHistory(new VirtualClock());
    private final Witness.OfNode link = history.watch(a);
    private final FrameWriter writer = new FrameWriter(a.address());
    private final ByteBuf buffer = Unpooled.buffer(FRAME_ROOM);

    @Test
    void newChannelsTakeOverTheOldest() {
        for (int qp = 2; qp < HeaderHistory.MAX_CHANNELS + 3; qp++) {
            link.onFrame(buffer, 0, write(qp, Opcode.RC_SEND_ONLY, qp));
        }

        assertThat(history.recentQps(b)).hasSize(HeaderHistory.MAX_CHANNELS).doesNotContain(2);
        assertThat(numbers(2)).isEmpty();
        assertThat(numbers(HeaderHistory.MAX_CHANNELS + 2)).containsExactly(HeaderHistory.MAX_CHANNELS + 2);
    }

    @Test
    void longRunComesBackPacketByPacket() {
        IntStream.range(0, 1000).forEach(psn -> link.onFrame(buffer, 0, write(7, Opcode.RC_SEND_ONLY, psn)));

        assertThat(numbers(7)).isEqualTo(IntStream.range(0, 1000).boxed().toList());
    }

    @ParameterizedTest
    @EnumSource
    void frameThatIsCutShortIsNeverReadPastItsEnd(Opcode opcode) {
        int whole = write(1, opcode, 5);
        for (int length = 0; length <= whole; length++) {
            link.onFrame(buffer.slice(0, length), 0, length);
        }

        assertThat(history.read(Channel.toQp(a, b, 1)).packets())
                .isNotEmpty()
                .allMatch(packet -> packet.opcode() == opcode && packet.number() == 5);
    }

    @Test
    void recordingAllocatesNothing() {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        int length = write(7, Opcode.RC_WRITE_ONLY, 5);
        link.onFrame(buffer, 0, length);
        int frames = 100_000;

        long before = threads.getCurrentThreadAllocatedBytes();
        for (int frame = 0; frame < frames; frame++) {
            link.onFrame(buffer, 0, length);
            link.onBatchEnd();
        }

        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(frames);
    }

    private int write(int qp, Opcode opcode, int psn) {
        AddressVector to = new AddressVector();
        to.gidLow = b.address().ipv4();
        Frame frame = writer.begin(buffer, 0, to, 9, qp, opcode, 0);
        frame.bth().psn(psn);
        return frame.seal();
    }

    private List<Integer> numbers(int qp) {
        return history.read(Channel.toQp(a, b, qp)).packets().stream()
                .map(Packet::number)
                .toList();
    }
}
