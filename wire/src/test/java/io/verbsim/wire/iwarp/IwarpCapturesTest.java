package io.verbsim.wire.iwarp;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.verbsim.wire.Captures;
import io.verbsim.wire.Ethernet;
import io.verbsim.wire.Header;
import io.verbsim.wire.PortAddress;
import java.io.IOException;
import java.net.URISyntaxException;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Recordings of Linux Soft-iWARP, in which every TCP segment holds one MPA frame or one FPDU. */
class IwarpCapturesTest {
    static List<String> names() throws IOException, URISyntaxException {
        return Captures.names("iwarp-");
    }

    @ParameterizedTest
    @MethodSource("names")
    void recordedFramesParseVerifyAndEncodeToTheSameBytes(String name) throws IOException {
        Set<Integer> opened = new HashSet<>();
        int fpdus = 0;
        for (ByteBuf recorded : Captures.frames(name)) {
            TcpFrame in = parse(recorded);
            assertThat(in.verify()).isNull();
            byte[] rubbish = new byte[recorded.readableBytes()];
            Arrays.fill(rubbish, (byte) 0xa5);
            TcpFrame out = encodeHeaders(in, Unpooled.wrappedBuffer(rubbish));
            if (in.payloadLength() > 0 && opened.add(in.ip().source())) {
                encodeMpaFrame(in, out);
            } else if (in.payloadLength() > 0) {
                encodeFpdu(in, out);
                fpdus++;
            }
            assertThat(ByteBufUtil.hexDump(rubbish, 0, out.seal())).isEqualTo(ByteBufUtil.hexDump(recorded));
        }
        assertThat(fpdus).isPositive();
    }

    @Test
    void fieldsAreThoseThatWiresharkShows() throws IOException {
        List<ByteBuf> frames = Captures.frames("iwarp-read-bad-rkey.pcap");
        Tcp syn = parse(frames.get(0)).tcp();
        assertThat(List.of(syn.sourcePort(), syn.destinationPort(), syn.flags(), syn.window()))
                .containsExactly(46622, 18605, Tcp.SYN, 64240);
        assertThat(List.of(syn.maxSegmentSize(), syn.windowScale())).containsExactly(1460, 6);
        assertThat(parse(frames.get(2)).tcp().maxSegmentSize()).isEqualTo(Tcp.NO_OPTION);

        MpaFrame request = at(new MpaFrame(), parse(frames.get(3)), 0);
        assertThat(request.isRequest()).isTrue();
        assertThat(List.of(request.flags(), request.ird(), request.ord())).containsExactly(0x50, 4, 4);
        assertThat(new String(request.privateData(), US_ASCII)).isEqualTo("hello, b");

        TcpFrame frame = parse(frames.get(7));
        Ddp ddp = at(new Ddp(), frame, Fpdu.HEADER_LENGTH);
        assertThat(RdmapOpcode.of(ddp.opcode())).isEqualTo(RdmapOpcode.READ_REQUEST);
        assertThat(List.of(ddp.queue(), ddp.msn())).containsExactly(1, 1);
        ReadRequest read = at(new ReadRequest(), frame, Fpdu.HEADER_LENGTH + ddp.length());
        assertThat(List.of(read.sinkStag(), read.sourceStag())).containsExactly(0x098d6900, 0x00abcd5a);
        assertThat(List.of(read.sinkOffset(), read.size(), read.sourceOffset()))
                .containsExactly(0x7efcd77c2000L, 16L, 0x7fc92252b000L);
    }

    /** Soft-iWARP reverses the bit fields of the control word, so this follows RFC 5040 instead. */
    @Test
    void terminateQuotesTheHeadersOfTheSegmentThatCausedIt() throws IOException {
        assertThat(terminate(Terminate.error(1, 2, 2), "iwarp-no-recv.pcap"))
                .isEqualTo("1202c000" + "0022" + "414300000000000000000000000100000000");
        assertThat(terminate(Terminate.error(0, 1, 0), "iwarp-read-bad-rkey.pcap"))
                .isEqualTo("0100e000" + "002e" + "414100000000000000010000000100000000"
                        + "098d690000007efcd77c20000000001000abcd5a00007fc92252b000");
        assertThat(Terminate.describe(0x1202)).isEqualTo("1/2/2 (DDP: no buffer available)");
        assertThat(Terminate.describe(0xf7ff)).isEqualTo("15/7/255");
    }

    @Test
    void everyFlippedBitPastTheEthernetHeaderIsCaught() throws IOException {
        ByteBuf frame = Captures.frames("iwarp-no-recv.pcap").get(7);
        Fpdu fpdu = at(new Fpdu(), parse(frame), 0);
        for (int bit = Ethernet.LENGTH * 8; bit < frame.readableBytes() * 8; bit++) {
            byte original = frame.getByte(bit / 8);
            frame.setByte(bit / 8, original ^ 1 << bit % 8);
            TcpFrame damaged = new TcpFrame();
            assertThat(damaged.parse(frame, 0, frame.readableBytes()) != null || damaged.verify() != null)
                    .isTrue();
            if (bit / 8 >= fpdu.segmentOffset()) {
                assertThat(fpdu.crcIsValid()).isFalse();
            }
            frame.setByte(bit / 8, original);
        }
    }

    @Test
    void everyTruncatedFrameHasADefect() throws IOException {
        ByteBuf frame = Captures.frames("iwarp-no-recv.pcap").get(7);
        for (int length = 0; length < frame.readableBytes(); length++) {
            assertThat(new TcpFrame().parse(frame.copy(0, length), 0, length)).isNotNull();
        }
    }

    private static String terminate(int error, String capture) throws IOException {
        TcpFrame frame = parse(Captures.frames(capture).get(7));
        Fpdu cause = at(new Fpdu(), frame, 0);
        ByteBuf out = Unpooled.buffer(128);
        Terminate terminate = new Terminate();
        terminate.wrap(out, 0);
        return ByteBufUtil.hexDump(
                out, 0, terminate.write(error, frame.buffer(), cause.segmentOffset(), cause.segmentLength()));
    }

    private static TcpFrame encodeHeaders(TcpFrame in, ByteBuf buffer) {
        Tcp tcp = in.tcp();
        int options = tcp.length() - Tcp.LENGTH;
        TcpFrame out = new TcpFrame();
        PortAddress from = PortAddress.ethernet(0, in.ip().source(), 0);
        out.begin(buffer, 0, from, in.ip().destination(), options, in.payloadLength())
                .ports(tcp.sourcePort(), tcp.destinationPort())
                .sequence(tcp.sequence())
                .acknowledgement(tcp.acknowledgement())
                .flags(tcp.flags())
                .window(tcp.window());
        out.ethernet().write(in.ethernet().destination(), in.ethernet().source(), 0, 0, Ethernet.TYPE_IPV4);
        out.ip().identification(in.ip().identification());
        buffer.setBytes(out.payloadOffset() - options, in.buffer(), in.payloadOffset() - options, options);
        return out;
    }

    private static void encodeMpaFrame(TcpFrame in, TcpFrame out) {
        MpaFrame mpa = at(new MpaFrame(), in, 0);
        assertThat(mpa.isEnhanced()).isTrue();
        int length = at(new MpaFrame(), out, 0)
                .write(mpa.isReply(), mpa.flags(), mpa.control(), mpa.ird(), mpa.ord(), mpa.privateData());
        assertThat(length).isEqualTo(in.payloadLength());
    }

    private static void encodeFpdu(TcpFrame in, TcpFrame out) {
        Fpdu fpdu = at(new Fpdu(), in, 0);
        assertThat(fpdu.crcIsValid()).isTrue();
        Ddp ddp = at(new Ddp(), in, Fpdu.HEADER_LENGTH);
        RdmapOpcode opcode = Objects.requireNonNull(RdmapOpcode.of(ddp.opcode()));
        Ddp copy = at(new Ddp(), out, Fpdu.HEADER_LENGTH);
        if (ddp.tagged()) {
            copy.writeTagged(opcode, ddp.last(), ddp.stag(), ddp.taggedOffset());
        } else {
            copy.writeUntagged(opcode, ddp.last(), ddp.stag(), ddp.msn(), ddp.messageOffset());
        }
        int body = Fpdu.HEADER_LENGTH + opcode.headerLength();
        if (opcode == RdmapOpcode.READ_REQUEST) {
            ReadRequest read = at(new ReadRequest(), in, body);
            at(new ReadRequest(), out, body)
                    .sink(read.sinkStag(), read.sinkOffset())
                    .size(read.size())
                    .source(read.sourceStag(), read.sourceOffset());
        } else {
            int length = fpdu.segmentLength() - ddp.length();
            out.buffer().setBytes(out.payloadOffset() + body, in.buffer(), in.payloadOffset() + body, length);
        }
        assertThat(at(new Fpdu(), out, 0).seal(fpdu.segmentLength())).isEqualTo(in.payloadLength());
    }

    private static TcpFrame parse(ByteBuf recorded) {
        TcpFrame frame = new TcpFrame();
        assertThat(frame.parse(recorded, 0, recorded.readableBytes())).isNull();
        return frame;
    }

    private static <H extends Header> H at(H header, TcpFrame frame, int offsetInPayload) {
        header.wrap(frame.buffer(), frame.payloadOffset() + offsetInPayload);
        return header;
    }
}
