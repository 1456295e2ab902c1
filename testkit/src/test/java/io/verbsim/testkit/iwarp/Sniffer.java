package io.verbsim.testkit.iwarp;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.runtime.link.Tap;
import io.verbsim.wire.iwarp.Ddp;
import io.verbsim.wire.iwarp.Fpdu;
import io.verbsim.wire.iwarp.RdmapOpcode;
import io.verbsim.wire.iwarp.TcpFrame;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Keeps the FPDUs that nodes send, and lets a test change or lose them on their way. */
final class Sniffer implements Tap {
    /** One FPDU in its frame. */
    record Segment(String from, TcpFrame frame, Fpdu fpdu, Ddp ddp) {
        RdmapOpcode opcode() {
            return RdmapOpcode.of(ddp.opcode());
        }

        /** Flips bits at an offset in the DDP segment, and mends the CRC. */
        void flip(int offset, int bits) {
            int at = ddp.offset() + offset;
            frame.buffer().setByte(at, frame.buffer().getByte(at) ^ bits);
            fpdu.seal(fpdu.segmentLength());
        }

        /** Layer, type and code, read as RFC 5040 lays them out. */
        String error() {
            int at = ddp.offset() + Ddp.UNTAGGED_LENGTH;
            int first = frame.buffer().getUnsignedByte(at);
            return (first >> 4) + "/" + (first & 15) + "/" + frame.buffer().getUnsignedByte(at + 1);
        }
    }

    final List<Segment> segments = new ArrayList<>();

    /** Sees each FPDU before TCP's checksum is mended. */
    Consumer<Segment> tamper = segment -> {};

    Predicate<Crossing> lose = crossing -> false;

    @Override
    public void onFrame(Crossing crossing) {
        TcpFrame frame = new TcpFrame();
        ByteBuf bytes = Unpooled.wrappedBuffer(crossing.frame());
        if (crossing.to().equals("fabric")) {

            if (frame.parse(bytes, 0, bytes.capacity()) == null && holdsFpdu(frame)) {
                Segment segment = new Segment(crossing.from(), frame, new Fpdu(), new Ddp());
                segment.fpdu().wrap(bytes, frame.payloadOffset());
                segment.ddp().wrap(bytes, segment.fpdu().segmentOffset());
                segments.add(segment);
                tamper.accept(segment);
                frame.seal();
            }
        }
        if (!lose.test(crossing)) {
            crossing.pass();
        }
    }

    /** Each TERMINATE as its sender and its error. */
    List<String> terminates() {
        return segments.stream()
                .filter(segment -> segment.opcode() == RdmapOpcode.TERMINATE)
                .map(segment -> segment.from() + " " + segment.error())
                .toList();
    }

    private static boolean holdsFpdu(TcpFrame frame) {
        return frame.payloadLength() > 0 && frame.buffer().getByte(frame.payloadOffset()) != 'M';
    }
}
