package io.verbsim.fuzz;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.code_intelligence.jazzer.junit.FuzzTest;
import com.google.common.primitives.Bytes;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.verbsim.wire.AddressVector;
import io.verbsim.wire.Bth;
import io.verbsim.wire.Frame;
import io.verbsim.wire.FrameWriter;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.Opcode;
import io.verbsim.wire.Opcode.Extension;
import io.verbsim.wire.PortAddress;
import io.verbsim.wire.iwarp.Ddp;
import io.verbsim.wire.iwarp.Fpdu;
import io.verbsim.wire.iwarp.MpaFrame;
import io.verbsim.wire.iwarp.RdmapOpcode;
import io.verbsim.wire.iwarp.TcpFrame;
import io.verbsim.wire.iwarp.Terminate;
import io.verbsim.wire.mad.CmMessage;
import io.verbsim.wire.mad.Field;
import io.verbsim.wire.mad.Mad;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.stream.Stream;
import org.junit.jupiter.params.provider.MethodSource;

/** The parsers of the wire module. A frame ends where its buffer does, so a read past it throws. */
final class FrameFuzzTest {
    /** Frames rarely start a buffer. */
    private static final int OFFSET = 3;

    static Stream<byte[]> frames() {
        return Stream.of(Scene.values())
                .flatMap(scene -> Conversation.frames(scene).stream())
                .filter(frame -> frame.length <= Tamperer.LONGEST_CONTROL_FRAME);
    }

    @MethodSource("frames")
    @FuzzTest
    void anyBytesAreADefectOrAFrameThatCanBeWrittenAgain(byte[] input) {
        checkRdma(input, PortAddress.ethernet(1, 0x0a00_0001, 0));
        checkRdma(input, PortAddress.infiniband(1, 0x0a00_0001, 1));
        checkTcp(input);
    }

    private static void checkRdma(byte[] input, PortAddress port) {
        ByteBuf buffer = place(input);
        Frame frame = new Frame();
        if (frame.parse(port.linkLayer(), buffer, OFFSET, input.length) != null) {
            return;
        }
        int payloadEnd = frame.payloadOffset() + frame.payloadLength();
        assertTrue(frame.payloadLength() >= 0 && payloadEnd + Frame.ICRC_LENGTH <= buffer.capacity());
        frame.verify();
        assertArrayEquals(input, ByteBufUtil.getBytes(buffer, OFFSET, input.length), "reading changes nothing");

        int length = frame.seal();
        assertTrue(length == input.length || (length < input.length && port.linkLayer() == LinkLayer.ETHERNET));
        assertNull(frame.parse(port.linkLayer(), buffer, OFFSET, length));
        assertNull(frame.verify());
        assertArrayEquals(afterBth(frame), afterBth(rewrite(frame, port)));
        flip(buffer, payloadEnd - 1);
        assertNotNull(frame.verify());
        if (frame.opcode().has(Extension.DETH) && frame.payloadLength() == Mad.LENGTH) {
            checkMad(ByteBufUtil.getBytes(buffer, frame.payloadOffset(), Mad.LENGTH));
        }
    }

    /** Builds the frame anew from its fields, and parses that. */
    private static Frame rewrite(Frame from, PortAddress port) {
        Opcode opcode = from.opcode();
        ByteBuf buffer = Unpooled.buffer(from.payloadLength() + Frame.MAX_OVERHEAD);
        Frame to = new FrameWriter(port).begin(buffer, 0, new AddressVector(), 0, 0, opcode, from.payloadLength());
        if (opcode.has(Extension.DETH)) {
            to.deth().qkey(from.deth().qkey()).sourceQp(from.deth().sourceQp());
            // The byte between the two is reserved.
            int reserved = Bth.LENGTH + Integer.BYTES;
            buffer.setByte(
                    to.bth().offset() + reserved,
                    from.buffer().getByte(from.bth().offset() + reserved));
        }
        if (opcode.has(Extension.RETH)) {
            to.reth()
                    .address(from.reth().address())
                    .rkey(from.reth().rkey())
                    .dmaLength(from.reth().dmaLength());
        }
        if (opcode.has(Extension.ATOMIC_ETH)) {
            to.atomic().address(from.atomic().address()).rkey(from.atomic().rkey());
            to.atomic()
                    .swapOrAdd(from.atomic().swapOrAdd())
                    .compare(from.atomic().compare());
        }
        if (opcode.has(Extension.MASKS)) {
            to.atomic()
                    .swapMask(from.atomic().swapMask())
                    .compareMask(from.atomic().compareMask());
        }
        if (opcode.has(Extension.AETH)) {
            to.aeth().syndrome(from.aeth().syndrome()).msn(from.aeth().msn());
        }
        if (opcode.has(Extension.ATOMIC_ACK)) {
            to.original(from.original());
        }
        if (opcode.has(Extension.IMMEDIATE) || opcode.has(Extension.IETH)) {
            to.trailer(from.trailer());
        }
        buffer.setBytes(to.payloadOffset(), from.buffer(), from.payloadOffset(), from.payloadLength());
        Frame parsed = new Frame();
        assertNull(parsed.parse(port.linkLayer(), buffer, 0, to.seal()));
        assertNull(parsed.verify());
        return parsed;
    }

    private static byte[] afterBth(Frame frame) {
        int start = frame.bth().offset() + Bth.LENGTH;
        return ByteBufUtil.getBytes(frame.buffer(), start, frame.payloadOffset() + frame.payloadLength() - start);
    }

    /** Holds one field, which the last two bytes choose, against arithmetic on the whole MAD as one number. */
    private static void checkMad(byte[] bytes) {
        Mad mad = Mad.of(bytes);
        CmMessage message = CmMessage.of(mad);
        if (message != null) {
            assertEquals(message, CmMessage.of(message.answering(mad)));
        }
        Field field = new Field(7 * Byte.toUnsignedInt(bytes[Mad.LENGTH - 1]), 1 + (bytes[Mad.LENGTH - 2] & 31));
        int after = Mad.LENGTH * Byte.SIZE - field.firstBit() - field.width();
        BigInteger ones = BigInteger.ONE.shiftLeft(field.width()).subtract(BigInteger.ONE);
        BigInteger before = new BigInteger(1, bytes);

        assertEquals(before.shiftRight(after).and(ones).longValue(), mad.getLong(field));
        mad.set(field, ~mad.getLong(field));
        assertEquals(before.xor(ones.shiftLeft(after)), new BigInteger(1, mad.toBytes()));
    }

    private static void checkTcp(byte[] input) {
        ByteBuf buffer = place(input);
        TcpFrame frame = new TcpFrame();
        if (frame.parse(buffer, OFFSET, input.length) != null) {
            return;
        }
        assertTrue(frame.tcp().maxSegmentSize() <= 0xffff && frame.tcp().windowScale() <= 0xff);
        frame.verify();
        assertEquals(frame.payloadOffset() + frame.payloadLength(), OFFSET + frame.seal());
        assertNull(frame.verify());

        byte[] payload = ByteBufUtil.getBytes(buffer, frame.payloadOffset(), frame.payloadLength());
        checkMpa(payload);
        checkFpdu(payload);
        flip(buffer, frame.payloadOffset() + frame.payloadLength() - 1);
        assertNotNull(frame.verify());
    }

    private static void checkMpa(byte[] payload) {
        MpaFrame from = new MpaFrame();
        from.wrap(place(payload), OFFSET);
        if (payload.length < MpaFrame.LENGTH || from.length() > payload.length) {
            return;
        }
        byte[] privateData = from.privateData();
        if ((from.isRequest() || from.isReply()) && from.isEnhanced()) {
            byte[] again = new byte[from.length()];
            MpaFrame to = new MpaFrame();
            to.wrap(Unpooled.wrappedBuffer(again), 0);
            to.write(from.isReply(), from.flags(), from.control(), from.ird(), from.ord(), privateData);
            assertArrayEquals(Arrays.copyOf(payload, again.length), again);
        }
    }

    private static void checkFpdu(byte[] payload) {
        ByteBuf buffer = place(payload);
        Fpdu fpdu = new Fpdu();
        fpdu.wrap(buffer, OFFSET);
        if (payload.length < Fpdu.HEADER_LENGTH || fpdu.length() > payload.length) {
            return;
        }
        assertEquals(fpdu.length(), fpdu.seal(fpdu.segmentLength()));
        assertTrue(fpdu.crcIsValid());
        checkDdp(ByteBufUtil.getBytes(buffer, fpdu.segmentOffset(), fpdu.segmentLength()));
        flip(buffer, fpdu.segmentOffset());
        assertFalse(fpdu.crcIsValid());
    }

    private static void checkDdp(byte[] segment) {
        ByteBuf buffer = place(segment);
        Terminate terminate = new Terminate();
        terminate.wrap(Unpooled.buffer(TcpFrame.MAX_OVERHEAD), 0);
        int length = terminate.write(0, buffer, OFFSET, segment.length);
        assertTrue(length <= Terminate.LENGTH + Fpdu.HEADER_LENGTH + segment.length);

        Ddp from = new Ddp();
        from.wrap(buffer, OFFSET);
        RdmapOpcode opcode = segment.length < Ddp.UNTAGGED_LENGTH ? null : RdmapOpcode.of(from.opcode());
        if (opcode == null) {
            return;
        }
        assertFalse(Terminate.describe(from.stag() & 0xffff).isEmpty());
        Ddp to = new Ddp();
        to.wrap(Unpooled.buffer(Ddp.UNTAGGED_LENGTH), 0);
        to.writeUntagged(opcode, from.last(), from.stag(), from.msn(), from.messageOffset());
        assertEquals(
                Arrays.asList(from.opcode(), from.last(), from.stag(), from.msn(), from.messageOffset()),
                Arrays.asList(to.opcode(), to.last(), to.stag(), to.msn(), to.messageOffset()));
    }

    private static ByteBuf place(byte[] bytes) {
        return Unpooled.wrappedBuffer(Bytes.concat(new byte[OFFSET], bytes));
    }

    private static void flip(ByteBuf buffer, int at) {
        buffer.setByte(at, buffer.getByte(at) ^ 1);
    }
}
