package io.verbsim.agent.transport.iwarp;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.transport.iwarp.tcp.TcpConnection;
import io.verbsim.wire.iwarp.Ddp;
import io.verbsim.wire.iwarp.Fpdu;
import io.verbsim.wire.iwarp.RdmapOpcode;

/** Builds DDP segments in place in TCP's send buffer, each an FPDU and a TCP segment of its own. */
final class SegmentWriter {
    private final TcpConnection tcp;
    private final Fpdu fpdu = new Fpdu();
    private final Ddp ddp = new Ddp();

    /** The MSN of the message in progress, or else the next, on each untagged queue. */
    private final int[] msns = {1, 1, 1};

    private ByteBuf buffer = Unpooled.EMPTY_BUFFER;
    private RdmapOpcode opcode = RdmapOpcode.SEND;

    SegmentWriter(TcpConnection tcp) {
        this.tcp = tcp;
    }

    /** How many of the bytes left of a message go into its next segment. */
    int fit(RdmapOpcode message, long left) {
        return (int) Math.min(left, Fpdu.maxSegmentLength(tcp.maxSegmentSize()) - message.headerLength());
    }

    /**
     * Writes the header, and lends the buffer for the payload, which goes at {@link #payloadOffset}.
     *
     * @param offset the tagged offset, or the offset in an untagged message
     */
    ByteBuf begin(RdmapOpcode message, boolean last, int stag, long offset) {
        opcode = message;
        buffer = tcp.begin();
        fpdu.wrap(buffer, 0);
        ddp.wrap(buffer, fpdu.segmentOffset());
        if (opcode.isTagged()) {
            ddp.writeTagged(opcode, last, stag, offset);
        } else {
            ddp.writeUntagged(opcode, last, stag, msns[opcode.queue()], offset);
        }
        return buffer;
    }

    int payloadOffset() {
        return ddp.offset() + opcode.headerLength();
    }

    void send(int payloadLength) {
        if (!opcode.isTagged() && ddp.last()) {
            msns[opcode.queue()]++;
        }
        tcp.commit(fpdu.seal(opcode.headerLength() + payloadLength));
    }
}
