package io.verbsim.agent.transport.iwarp;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.device.adapter.IwarpCheck;
import io.verbsim.agent.memory.Access;
import io.verbsim.agent.memory.Dma;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.agent.memory.MessageCursor;
import io.verbsim.agent.transport.TransportCause;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.wire.iwarp.RdmapOpcode;
import io.verbsim.wire.iwarp.ReadRequest;
import java.util.ArrayDeque;
import java.util.Deque;

/** The peer's reads that are not yet answered in full, as many as the IRD. Data is taken as each segment leaves. */
final class ReadResponder {
    private static final class Read {
        final MessageCursor source = new MessageCursor();
        int sinkStag;
        long sinkOffset;
    }

    private final Dma dma;
    private final SegmentWriter writer;
    private final int ird;
    private final Deque<Read> owed = new ArrayDeque<>(0);
    private final Deque<Read> spare = new ArrayDeque<>(0);

    ReadResponder(Dma dma, SegmentWriter writer, int ird) {
        this.dma = dma;
        this.writer = writer;
        this.ird = ird;
    }

    boolean midMessage() {
        return owes() && owed.element().source.position() > 0;
    }

    boolean owes() {
        return !owed.isEmpty();
    }

    /** Checks the whole range, unless it is empty, and queues the response. Throws {@link Violation}. */
    void add(ReadRequest request) {
        if (owed.size() >= ird) {
            throw new Violation(
                    IwarpCheck.IRD,
                    Reason.of(
                            TransportCause.TOO_MANY_READS,
                            "more reads are outstanding than the %d that the IRD of %s allows",
                            ird,
                            dma.accessor()));
        }
        Read read = spare.isEmpty() ? new Read() : spare.pop();
        read.sinkStag = request.sinkStag();
        read.sinkOffset = request.sinkOffset();
        try {
            dma.check(
                    read.source.open(request.sourceStag(), request.sourceOffset(), request.size(), Access.REMOTE_READ));
        } catch (MemoryFault fault) {
            throw Violation.of(fault, request.sourceOffset(), request.size());
        }
        owed.add(read);
    }

    /** Sends the next segment that it owes, or throws {@link MemoryFault} if the memory has gone meanwhile. */
    void step() {
        Read read = owed.element();
        int length = writer.fit(RdmapOpcode.READ_RESPONSE, read.source.remaining());
        boolean last = length == read.source.remaining();
        ByteBuf buffer =
                writer.begin(RdmapOpcode.READ_RESPONSE, last, read.sinkStag, read.sinkOffset + read.source.position());
        dma.read(read.source, buffer, writer.payloadOffset(), length);
        writer.send(length);
        if (last) {
            spare.push(owed.remove());
        }
    }
}
