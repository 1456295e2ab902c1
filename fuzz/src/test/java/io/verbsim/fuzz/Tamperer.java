package io.verbsim.fuzz;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.runtime.link.Link;
import io.verbsim.runtime.link.Tap;
import io.verbsim.wire.Ethernet;
import io.verbsim.wire.Frame;
import io.verbsim.wire.Grh;
import io.verbsim.wire.Ipv4;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.Lrh;
import io.verbsim.wire.Udp;
import io.verbsim.wire.iwarp.Fpdu;
import io.verbsim.wire.iwarp.TcpFrame;
import java.util.Arrays;
import java.util.List;

/**
 * Changes frames as a script says, and then repairs their lengths and checksums, so that the change gets past those
 * checks. A step is four bytes: the number of a frame, a {@link Change}, a place and a value.
 */
final class Tamperer implements Tap {
    static final int FRAME_NUMBERS = 64;

    static final List<Change> CHANGES = List.of(Change.values());
    private static final int MAX_STEPS = 64;

    /** A longer frame is mostly data, which means nothing, so changes keep to its headers. */
    static final int LONGEST_CONTROL_FRAME = 400;

    private static final int HEADERS = 48;

    enum Change {
        /** The place counts from the BTH or the TCP header, where most of the meaning is. */
        SET,
        ADD,
        /** Four bytes, which makes a number as large or as small as it can be. */
        FILL,
        /** The place counts from the start of the frame. */
        SET_OUTER,
        RESIZE,
        /** Sends the frame as it is so far, late by so many microseconds, and goes on changing it. */
        COPY,
        DROP,
        LEAVE_UNREPAIRED
    }

    private record Step(Change change, int place, int value) {}

    private final ListMultimap<Integer, Step> steps = ArrayListMultimap.create();
    private final LinkLayer linkLayer;
    private int seen;

    Tamperer(LinkLayer linkLayer, Script script) {
        this.linkLayer = linkLayer;
        while (script.hasMore() && steps.size() < MAX_STEPS) {
            steps.put(
                    script.nextByte() % FRAME_NUMBERS,
                    new Step(script.pick(CHANGES), script.nextByte(), script.nextByte()));
        }
    }

    @Override
    public void onFrame(Crossing crossing) {
        byte[] frame = crossing.frame();
        List<Step> own = steps.get(seen++);
        int inner = own.isEmpty() ? 0 : innerOffset(frame);
        boolean repair = !own.isEmpty();
        for (Step step : own) {
            int reach = frame.length > LONGEST_CONTROL_FRAME ? HEADERS : Math.max(1, frame.length - inner);
            int at = (inner + step.place % reach) % frame.length;
            switch (step.change) {
                case SET -> frame[at] = (byte) step.value;
                case ADD -> frame[at] += (byte) step.value;
                case FILL -> Arrays.fill(frame, at, Math.min(frame.length, at + Integer.BYTES), (byte) step.value);
                case SET_OUTER -> frame[step.place % Math.min(HEADERS, frame.length)] = (byte) step.value;
                case RESIZE ->
                    frame = Arrays.copyOf(frame, 1 + (step.place * 256 + step.value) % Link.MAX_FRAME_LENGTH);
                case COPY ->
                    crossing.deliver(repair ? repaired(frame) : frame.clone(), 1000L * step.place * step.value);
                case DROP -> {
                    return;
                }
                case LEAVE_UNREPAIRED -> repair = false;
            }
        }
        crossing.deliver(repair ? repaired(frame) : frame, 0);
    }

    private int innerOffset(byte[] bytes) {
        ByteBuf buffer = Unpooled.wrappedBuffer(bytes);
        Frame rdma = new Frame();
        TcpFrame tcp = new TcpFrame();
        if (rdma.parse(linkLayer, buffer, 0, bytes.length) == null) {
            return rdma.bth().offset();
        }
        if (tcp.parse(buffer, 0, bytes.length) == null) {
            return tcp.tcp().offset();
        }
        throw new AssertionError("a node sent a frame that cannot be parsed: " + Arrays.toString(bytes));
    }

    private byte[] repaired(byte[] original) {
        byte[] bytes = original.clone();
        ByteBuf buffer = Unpooled.wrappedBuffer(bytes);
        if (linkLayer == LinkLayer.ETHERNET) {
            repairIpLengths(buffer);
        } else {
            repairInfinibandLengths(buffer);
        }
        Frame rdma = new Frame();
        TcpFrame tcp = new TcpFrame();
        if (rdma.parse(linkLayer, buffer, 0, bytes.length) == null) {
            rdma.seal();
        } else if (linkLayer == LinkLayer.ETHERNET && tcp.parse(buffer, 0, bytes.length) == null) {
            Fpdu fpdu = new Fpdu();
            fpdu.wrap(buffer, tcp.payloadOffset());
            if (tcp.payloadLength() >= Fpdu.HEADER_LENGTH && fpdu.length() <= tcp.payloadLength()) {
                fpdu.seal(fpdu.segmentLength());
            }
            tcp.seal();
        }
        return bytes;
    }

    private static void repairIpLengths(ByteBuf frame) {
        if (frame.capacity() < Ethernet.LENGTH + Ethernet.TAG_LENGTH + Ipv4.LENGTH + Udp.LENGTH) {
            return;
        }
        Ethernet ethernet = new Ethernet();
        ethernet.wrap(frame, 0);
        Ipv4 ip = new Ipv4();
        ip.wrap(frame, ethernet.length());
        ip.totalLength(frame.capacity() - ip.offset());
        if (ip.protocol() == Ipv4.PROTOCOL_UDP) {
            Udp udp = new Udp();
            udp.wrap(frame, ip.offset() + Ipv4.LENGTH);
            udp.length(frame.capacity() - udp.offset());
        }
    }

    private static void repairInfinibandLengths(ByteBuf frame) {
        int length = frame.capacity() - Frame.VCRC_LENGTH;
        if (length < Lrh.LENGTH) {
            return;
        }
        Lrh lrh = new Lrh();
        lrh.wrap(frame, 0);
        lrh.packetLength(length);
        if (lrh.nextHeader() == Lrh.NEXT_GRH && length >= Lrh.LENGTH + Grh.LENGTH) {
            Grh grh = new Grh();
            grh.wrap(frame, Lrh.LENGTH);
            grh.payloadLength(length - Lrh.LENGTH - Grh.LENGTH);
        }
    }
}
