package io.verbsim.wire;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.verbsim.wire.Opcode.Extension;
import java.io.IOException;
import java.net.URISyntaxException;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class CapturesTest {
    static List<String> names() throws IOException, URISyntaxException {
        return Captures.names("roce-");
    }

    @ParameterizedTest
    @MethodSource("names")
    void recordedFramesParseVerifyAndEncodeToTheSameBytes(String name) throws IOException {
        List<ByteBuf> frames = Captures.frames(name);
        assertThat(frames).isNotEmpty();
        for (ByteBuf recorded : frames) {
            Frame frame = new Frame();
            assertThat(frame.parse(LinkLayer.ETHERNET, recorded, 0, recorded.readableBytes()))
                    .isNull();
            assertThat(frame.verify()).isNull();
            assertThat(ByteBufUtil.hexDump(encodeFromFields(frame))).isEqualTo(ByteBufUtil.hexDump(recorded));
        }
    }

    @Test
    void fieldsAreThoseThatWiresharkShows() throws IOException {
        ByteBuf recorded = Captures.frames("roce-rc-read.pcap").get(0);
        Frame frame = new Frame();
        assertThat(frame.parse(LinkLayer.ETHERNET, recorded, 0, recorded.readableBytes()))
                .isNull();
        assertThat(frame.opcode()).isEqualTo(Opcode.RC_READ_REQUEST);
        assertThat(frame.udp().sourcePort()).isEqualTo(49681);
        assertThat(frame.bth().destinationQp()).isEqualTo(0x17);
        assertThat(frame.bth().ackRequest()).isTrue();
        assertThat(frame.bth().psn()).isEqualTo(100);
        assertThat(frame.reth().address()).isEqualTo(0x7f43acb45005L);
        assertThat(frame.reth().rkey()).isEqualTo(0x8e6);
        assertThat(frame.reth().dmaLength()).isEqualTo(13);
    }

    /** Builds the frame anew, over rubbish, from nothing but its decoded fields. */
    private static ByteBuf encodeFromFields(Frame in) {
        Opcode opcode = in.opcode();
        AddressVector to = new AddressVector();
        to.gid(Gid.ofIpv4(in.ip().destination()));
        to.mac = in.ethernet().destination();
        to.hopLimit = in.ip().timeToLive();
        to.trafficClass = in.ip().typeOfService();
        int ip = in.ip().source();
        PortAddress source = new PortAddress(
                LinkLayer.ETHERNET, 0, Gid.ofIpv4(ip), ip, in.ethernet().source(), 0, 0);
        byte[] rubbish = new byte[in.payloadLength() + Frame.MAX_OVERHEAD];
        Arrays.fill(rubbish, (byte) 0xa5);
        ByteBuf buffer = Unpooled.wrappedBuffer(rubbish);

        Frame out =
                new FrameWriter(source).begin(buffer, 0, to, 0, in.bth().destinationQp(), opcode, in.payloadLength());
        out.ip().identification(in.ip().identification()).fragment(in.ip().fragment());
        out.udp().sourcePort(in.udp().sourcePort());
        out.bth()
                .psn(in.bth().psn())
                .solicited(in.bth().solicited())
                .migrated(in.bth().migrated())
                .ackRequest(in.bth().ackRequest());
        if (opcode.has(Extension.DETH)) {
            out.deth().qkey(in.deth().qkey()).sourceQp(in.deth().sourceQp());
        }
        if (opcode.has(Extension.RETH)) {
            out.reth()
                    .address(in.reth().address())
                    .rkey(in.reth().rkey())
                    .dmaLength(in.reth().dmaLength());
        }
        if (opcode.has(Extension.ATOMIC_ETH)) {
            AtomicEth atomic = in.atomic();
            out.atomic()
                    .address(atomic.address())
                    .rkey(atomic.rkey())
                    .swapOrAdd(atomic.swapOrAdd())
                    .compare(atomic.compare());
        }
        if (opcode.has(Extension.AETH)) {
            out.aeth().syndrome(in.aeth().syndrome()).msn(in.aeth().msn());
        }
        if (opcode.has(Extension.ATOMIC_ACK)) {
            out.original(in.original());
        }
        if (opcode.has(Extension.IMMEDIATE) || opcode.has(Extension.IETH)) {
            out.trailer(in.trailer());
        }
        buffer.setBytes(out.payloadOffset(), in.buffer(), in.payloadOffset(), in.payloadLength());
        return buffer.slice(0, out.seal());
    }
}
