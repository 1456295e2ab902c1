package io.verbsim.wire;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class FrameTest {
    private static final int ETHERNET_ADDRESSES = 2 * Mac.LENGTH;

    enum Framing {
        ROCE,
        ROCE_TAGGED,
        LOCAL,
        GLOBAL
    }

    @ParameterizedTest
    @EnumSource(Framing.class)
    void everyOpcodeSurvivesWritingAndParsing(Framing framing) {
        for (Opcode opcode : Opcode.values()) {
            for (int length = 0; length < (opcode.carriesPayload() ? 9 : 1); length++) {
                ByteBuf bytes = write(framing, opcode, length);
                Frame frame = new Frame();
                assertThat(check(frame, framing, bytes)).isNull();
                assertThat(frame.opcode()).isEqualTo(opcode);
                assertThat(frame.payloadLength()).isEqualTo(length);
                assertThat(bytes.readableBytes()).isLessThanOrEqualTo(length + Frame.MAX_OVERHEAD);
            }
        }
    }

    @ParameterizedTest
    @EnumSource(Framing.class)
    void everyTruncationIsADefect(Framing framing) {
        ByteBuf bytes = write(framing, Opcode.RC_WRITE_ONLY_WITH_IMMEDIATE, 5);
        for (int length = 0; length < bytes.readableBytes(); length++) {
            assertThat(check(new Frame(), framing, bytes.copy(0, length)))
                    .as("%d bytes", length)
                    .isNotNull();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"LOCAL", "GLOBAL"})
    void everyFlippedBitOfAnInfinibandFrameIsADefect(Framing framing) {
        assertThat(bytesWithUnnoticedFlips(framing, 0)).isEmpty();
    }

    @Test
    void onlyTheUdpChecksumAndTheCongestionByteOfARoceFrameAreUnprotected() {
        assertThat(bytesWithUnnoticedFlips(Framing.ROCE, ETHERNET_ADDRESSES)).containsExactly(40, 41, 46);
    }

    @ParameterizedTest
    @CsvSource({"0,655360", "1,10", "2,20", "3,30", "4,40", "5,60", "12,640", "13,960", "20,10240", "31,491520"})
    void rnrTimerCodesFollowTheSpecificationsTable(int code, long microseconds) {
        Aeth aeth = new Aeth();
        aeth.wrap(Unpooled.buffer(Aeth.LENGTH), 0);
        assertThat(aeth.syndrome(Aeth.RNR_NAK | code).rnrDelayNs()).isEqualTo(microseconds * 1000);
    }

    @ParameterizedTest
    @CsvSource({"0,0xffffff,0x1000000", "0xffffff,0x1000000,0xffffff", "0x7fffff,0,0x7fffff", "0x800000,0,-0x800000"})
    void psnsUnwrapToTheNearestCount(int psn, long near, long count) {
        assertThat(Psn.unwrap(psn, near)).isEqualTo(count);
    }

    private static List<Integer> bytesWithUnnoticedFlips(Framing framing, int from) {
        ByteBuf bytes = write(framing, Opcode.RC_WRITE_ONLY, 13);
        return IntStream.range(from * 8, bytes.readableBytes() * 8)
                .filter(bit -> check(
                                new Frame(),
                                framing,
                                bytes.copy().setByte(bit / 8, bytes.getByte(bit / 8) ^ (1 << (bit % 8))))
                        == null)
                .mapToObj(bit -> bit / 8)
                .distinct()
                .toList();
    }

    private static Defect check(Frame frame, Framing framing, ByteBuf bytes) {
        Defect defect = frame.parse(source(framing).linkLayer(), bytes, 0, bytes.readableBytes());
        return defect != null ? defect : frame.verify();
    }

    private static PortAddress source(Framing framing) {
        return switch (framing) {
            case ROCE, ROCE_TAGGED -> PortAddress.ethernet(1, 0x0a000001, 0);
            case LOCAL, GLOBAL -> PortAddress.infiniband(1, 0x0a000001, 1);
        };
    }

    private static ByteBuf write(Framing framing, Opcode opcode, int payloadLength) {
        AddressVector to = new AddressVector();
        to.gid(Gid.ofIpv4(0x0a000002));
        to.global = framing != Framing.LOCAL;
        to.vlan = framing == Framing.ROCE_TAGGED ? 100 : 0;
        to.lid = 2;
        ByteBuf buffer = Unpooled.buffer(payloadLength + Frame.MAX_OVERHEAD);
        int length = new FrameWriter(source(framing))
                .begin(buffer, 0, to, 72, 73, opcode, payloadLength)
                .seal();
        return buffer.writerIndex(length);
    }
}
