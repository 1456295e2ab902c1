package io.verbsim.agent.transport.iwarp;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.device.adapter.IwarpCheck;
import io.verbsim.agent.memory.Access;
import io.verbsim.agent.memory.Accessor;
import io.verbsim.agent.memory.KeyTable;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.agent.transport.TransportCause;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.wire.iwarp.RdmapOpcode;
import io.verbsim.wire.iwarp.ReadRequest;
import java.util.ArrayDeque;
import java.util.Deque;

/** The peer's reads that are not yet answered in full, as many as the IRD. Data is taken as each segment leaves. */
final class ReadResponder {
    private static final class Read {
        int sinkStag;
        long sinkOffset;
        int sourceStag;
        long sourceOffset;
        long size;
    }

    private final KeyTable keys;
    private final Accessor accessor;
    private final SegmentWriter writer;
    private final int ird;
    private final Deque<Read> owed = new ArrayDeque<>(0);
    private final Deque<Read> spare = new ArrayDeque<>(0);
    private long sent;

    ReadResponder(KeyTable keys, Accessor accessor, SegmentWriter writer, int ird) {
        this.keys = keys;
        this.accessor = accessor;
        this.writer = writer;
        this.ird = ird;
    }

    boolean midMessage() {
        return sent > 0;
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
                            accessor));
        }
        Read read = spare.isEmpty() ? new Read() : spare.pop();
        read.sinkStag = request.sinkStag();
        read.sinkOffset = request.sinkOffset();
        read.sourceStag = request.sourceStag();
        read.sourceOffset = request.sourceOffset();
        read.size = request.size();
        try {
            if (read.size > 0) {
                keys.check(accessor, read.sourceStag, read.sourceOffset, read.size, Access.REMOTE_READ);
            }
        } catch (MemoryFault fault) {
            throw Violation.of(fault, read.sourceOffset, read.size);
        }
        owed.add(read);
    }

    /** Sends the next segment that it owes, or throws {@link MemoryFault} if the memory has gone meanwhile. */
    void step() {
        Read read = owed.element();
        int length = writer.fit(RdmapOpcode.READ_RESPONSE, read.size - sent);
        boolean last = sent + length == read.size;
        ByteBuf buffer = writer.begin(RdmapOpcode.READ_RESPONSE, last, read.sinkStag, read.sinkOffset + sent);
        if (length > 0) {
            long address = read.sourceOffset + sent;
            keys.read(accessor, read.sourceStag, address, Access.REMOTE_READ, buffer, writer.payloadOffset(), length);
        }
        writer.send(length);
        sent = last ? 0 : sent + length;
        if (last) {
            spare.push(owed.remove());
        }
    }
}
