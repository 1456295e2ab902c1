package io.verbsim.agent.transport.iwarp;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.device.adapter.IwarpCheck;
import io.verbsim.agent.device.adapter.IwarpQp.Subject;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.agent.memory.Access;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.agent.memory.MessageCursor;
import io.verbsim.agent.transport.PortSetup;
import io.verbsim.agent.transport.SendEngine;
import io.verbsim.agent.transport.TransportCause;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.WcStatus;
import io.verbsim.v1.WrOpcode;
import io.verbsim.wire.iwarp.Ddp;
import io.verbsim.wire.iwarp.RdmapOpcode;
import io.verbsim.wire.iwarp.ReadRequest;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Works through the send queue. A send or a write is complete once TCP has its last byte, whatever the peer will make
 * of it; a read once its response has been placed.
 */
final class RdmapRequester {
    private final IwarpTransport qp;
    private final SendEngine sends;
    private final SegmentWriter writer;
    private final PortSetup port;
    private final int ord;
    private final MessageCursor source = new MessageCursor();
    private final MessageCursor sink = new MessageCursor();
    private final ReadRequest readRequest = new ReadRequest();

    /** Those that await their responses, oldest first. */
    private final Deque<SendWqe> reads = new ArrayDeque<>(0);

    private final Deque<SendWqe> spare = new ArrayDeque<>(0);
    private SendWqe current = new SendWqe();
    private boolean fetched;
    private long sent;

    /** How much of the oldest read has been placed. */
    private long placed;

    RdmapRequester(IwarpTransport qp, PortSetup port, SendEngine sends, SegmentWriter writer, int ord) {
        this.qp = qp;
        this.sends = sends;
        this.writer = writer;
        this.port = port;
        // As on InfiniBand, a depth of zero lets one read out, for the peer to refuse.
        this.ord = Math.max(1, ord);
        sends.cqe.iwarp = true;
    }

    boolean midMessage() {
        return sent > 0;
    }

    boolean awaitsResponse() {
        return !reads.isEmpty();
    }

    /** Sends one segment or changes one key, and returns false if there is nothing that it may do. */
    boolean step() {
        fetched = fetched || sends.fetch(current);
        SendWqe wqe = current;
        if (!fetched
                || (wqe.defect == null && mustWait(wqe))
                || (sent == 0 && !sends.owner().mayStart())) {
            return false;
        }
        try {
            if (sent == 0) {
                check(wqe);
            }
            carryOut(wqe);
        } catch (MemoryFault fault) {
            fail(wqe, Violation.of(fault), Subject.POSTED_REQUEST);
        } catch (Violation violation) {
            fail(wqe, violation, Subject.POSTED_REQUEST);
        }
        return true;
    }

    void onResponse(Ddp ddp, ByteBuf buffer, int offset, int length) {
        SendWqe read = reads.peek();
        if (read == null) {
            throw Violation.ofSegment(IwarpCheck.OPCODE, "a read response arrived, but no read is outstanding");
        }
        try {
            place(read, ddp, buffer, offset, length);
        } catch (Violation violation) {
            fail(read, violation, Subject.READ_RESPONSE);
            return;
        }
        if (ddp.last()) {
            placed = 0;
            spare.push(reads.remove());
            complete(read, WcStatus.WC_STATUS_SUCCESS, null);
            qp.onPosted();
        }
    }

    private boolean mustWait(SendWqe wqe) {
        boolean fenced = wqe.fence || wqe.strongOrder;
        return (fenced && !reads.isEmpty()) || (wqe.isRead() && reads.size() >= ord);
    }

    private void check(SendWqe wqe) {
        if (wqe.defect != null) {
            throw new Violation(IwarpCheck.LOCAL, wqe.defect);
        }
        Reason tooLong = SendEngine.isLocal(wqe.opcode) ? null : port.tooLong(wqe.data.totalLength());
        if (tooLong != null) {
            throw new Violation(IwarpCheck.LENGTH, tooLong);
        }
    }

    private void carryOut(SendWqe wqe) {
        switch (wqe.opcode) {
            case WR_OPCODE_SEND -> sendSegment(wqe, RdmapOpcode.send(wqe.solicited, false), 0, 0);
            case WR_OPCODE_SEND_WITH_INV ->
                sendSegment(wqe, RdmapOpcode.send(wqe.solicited, true), wqe.invalidateKey, 0);
            case WR_OPCODE_RDMA_WRITE -> sendSegment(wqe, RdmapOpcode.WRITE, wqe.rkey, wqe.remoteAddress);
            case WR_OPCODE_RDMA_READ, WR_OPCODE_RDMA_READ_WITH_INV -> requestRead(wqe);
            case WR_OPCODE_FAST_REG_MR, WR_OPCODE_BIND_MW, WR_OPCODE_LOCAL_INV -> {
                sends.changeKey(wqe);
                finish(wqe);
            }
            default ->
                throw new Violation(
                        IwarpCheck.LOCAL,
                        Reason.of(TransportCause.OPERATION_NOT_FOR_QP, "iWARP has no %s", Words.name(wqe.opcode)));
        }
    }

    private void sendSegment(SendWqe wqe, RdmapOpcode opcode, int stag, long start) {
        if (sent == 0) {
            sends.dma.check(source.open(wqe.data, Access.LOCAL_READ));
        }
        int length = writer.fit(opcode, source.remaining());
        boolean last = length == source.remaining();
        ByteBuf buffer = writer.begin(opcode, last, stag, start + sent);
        sends.dma.read(source, buffer, writer.payloadOffset(), length);
        writer.send(length);
        sent += length;
        if (last) {
            finish(wqe);
        }
    }

    private void requestRead(SendWqe wqe) {
        readRequest.wrap(writer.begin(RdmapOpcode.READ_REQUEST, true, 0, 0), writer.payloadOffset());
        readRequest
                .sink(wqe.invalidateKey, sinkOffset(wqe))
                .size(wqe.data.totalLength())
                .source(wqe.rkey, wqe.remoteAddress);
        writer.send(ReadRequest.LENGTH);
        reads.add(wqe);
        current = spare.isEmpty() ? new SendWqe() : spare.pop();
        fetched = false;
    }

    private void place(SendWqe read, Ddp ddp, ByteBuf buffer, int offset, int length) {
        long address = sinkOffset(read) + placed;
        long left = read.data.totalLength() - placed;
        if (ddp.stag() != read.invalidateKey
                || ddp.taggedOffset() != address
                || (ddp.last() ? length != left : length > left)) {
            throw new Violation(
                    ddp.stag() != read.invalidateKey ? IwarpCheck.STAG : IwarpCheck.BOUNDS,
                    Reason.of(
                            TransportCause.BAD_RESPONSE,
                            "it was answered with %d bytes for 0x%x under STag 0x%x, where %d were due at 0x%x under 0x%x",
                            length,
                            ddp.taggedOffset(),
                            ddp.stag(),
                            left,
                            address,
                            read.invalidateKey));
        }
        try {
            sends.dma.write(sink.open(ddp.stag(), address, length, Access.REMOTE_WRITE), buffer, offset, length);
            placed += length;
            if (ddp.last() && read.opcode == WrOpcode.WR_OPCODE_RDMA_READ_WITH_INV) {
                sends.invalidate(read);
            }
        } catch (MemoryFault fault) {
            throw new Violation(
                    IwarpCheck.of(fault),
                    new Reason(
                            fault.reason().cause(),
                            "on iWARP the peer writes a read's local buffer through its key, and "
                                    + fault.getMessage()));
        }
    }

    private void finish(SendWqe wqe) {
        fetched = false;
        sent = 0;
        if (wqe.signaled) {
            complete(wqe, WcStatus.WC_STATUS_SUCCESS, null);
        }
    }

    private void fail(SendWqe wqe, Violation violation, Subject subject) {
        sends.cqe.failedCheck = violation.check;
        qp.onViolation(
                violation,
                subject,
                Words.name(wqe.opcode),
                reason -> complete(wqe, WcStatus.WC_STATUS_FATAL_ERR, reason));
    }

    private void complete(SendWqe wqe, WcStatus status, @Nullable IncidentRecord reason) {
        sends.cqe.immediateOrKey = wqe.invalidateKey;
        sends.complete(wqe, status, reason);
    }

    private static long sinkOffset(SendWqe read) {
        return read.data.count() == 0 ? 0 : read.data.address(0);
    }
}
