package io.verbsim.agent.transport.iwarp;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.adapter.IwarpCheck;
import io.verbsim.agent.device.adapter.IwarpQp.Subject;
import io.verbsim.agent.memory.Access;
import io.verbsim.agent.memory.Dma;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.agent.memory.MessageCursor;
import io.verbsim.agent.transport.QpSetup;
import io.verbsim.agent.transport.ReceiveEngine;
import io.verbsim.agent.transport.Stat;
import io.verbsim.agent.transport.Stats;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.v1.WcStatus;
import io.verbsim.v1.WrOpcode;
import io.verbsim.wire.iwarp.Ddp;
import io.verbsim.wire.iwarp.Fpdu;
import io.verbsim.wire.iwarp.RdmapOpcode;
import io.verbsim.wire.iwarp.ReadRequest;
import io.verbsim.wire.iwarp.Terminate;
import org.jspecify.annotations.Nullable;

/** Checks arriving FPDUs, layer by layer, and places them. TCP has put them in order. */
final class Placement extends Deframer {
    private final IwarpTransport qp;
    private final Stats stats;
    private final Dma dma;
    private final MessageCursor segment = new MessageCursor();
    private final ReceiveEngine receives;
    private final RdmapRequester requester;
    private final ReadResponder responder;
    private final Fpdu fpdu = new Fpdu();
    private final Ddp ddp = new Ddp();
    private final ReadRequest readRequest = new ReadRequest();

    /** The MSN that is due on each untagged queue. */
    private final int[] msns = {1, 1, 1};

    /** How much of the send in progress has been placed. */
    private long placed;

    /** What a failed check of the current segment is about. */
    private Subject subject = Subject.SEND;

    /** The buffer of the segment that is being dealt with, for a TERMINATE to quote. */
    private @Nullable ByteBuf current;

    Placement(
            IwarpTransport qp, Stats stats, QpSetup setup, Dma dma, RdmapRequester requester, ReadResponder responder) {
        super(Fpdu.HEADER_LENGTH);
        this.qp = qp;
        this.stats = stats;
        this.dma = dma;
        this.receives = new ReceiveEngine(dma, setup);
        this.requester = requester;
        this.responder = responder;
        receives.cqe.iwarp = true;
    }

    @Override
    int unitLength(ByteBuf buffer, int offset) {
        fpdu.wrap(buffer, offset);
        return fpdu.length();
    }

    @Override
    void onUnit(ByteBuf buffer, int offset) {
        fpdu.wrap(buffer, offset);
        ddp.wrap(buffer, fpdu.segmentOffset());
        subject = Subject.SEND;
        try {
            if (!fpdu.crcIsValid()) {
                throw new Violation(
                        IwarpCheck.CRC,
                        Reason.of(IwarpCause.BAD_FPDU_CRC, "an FPDU of %d bytes has a wrong CRC", fpdu.length()));
            }
            current = buffer;
            RdmapOpcode opcode = checkHeader();
            onSegment(opcode, buffer, ddp.offset() + ddp.length(), fpdu.segmentLength() - ddp.length());
        } catch (Violation violation) {
            qp.onViolation(violation, subject, current == null ? "" : operation(), null);
        } finally {
            current = null;
        }
    }

    /** Writes a TERMINATE's body, with the segment being dealt with if there is one, and returns its length. */
    int quote(Terminate terminate, int error) {
        return current == null
                ? terminate.write(error)
                : terminate.write(error, current, fpdu.segmentOffset(), fpdu.segmentLength());
    }

    private RdmapOpcode checkHeader() {
        if (fpdu.segmentLength() < ddp.length()) {
            throw Violation.ofSegment(
                    IwarpCheck.LENGTH, "a DDP segment of %d bytes is shorter than its header", fpdu.segmentLength());
        }
        RdmapOpcode opcode = RdmapOpcode.of(ddp.opcode());
        subject = subjectOf(opcode);
        if (ddp.version() != Ddp.VERSION) {
            throw Violation.ofSegment(IwarpCheck.DDP_VERSION, "a segment has DDP version %d", ddp.version());
        }
        if (ddp.rdmapVersion() != Ddp.VERSION) {
            throw Violation.ofSegment(IwarpCheck.RDMAP_VERSION, "a segment has RDMAP version %d", ddp.rdmapVersion());
        }
        if (opcode == null) {
            throw Violation.ofSegment(IwarpCheck.OPCODE, "a segment has the unknown RDMAP opcode %d", ddp.opcode());
        }
        if (opcode.isTagged() != ddp.tagged()) {
            throw Violation.ofSegment(
                    IwarpCheck.TAGGED_BIT, "a %s must be %s", opcode, opcode.isTagged() ? "tagged" : "untagged");
        }
        if (!opcode.isTagged()) {
            checkUntagged(opcode);
        }
        return opcode;
    }

    private void checkUntagged(RdmapOpcode opcode) {
        if (ddp.queue() != opcode.queue()) {
            throw Violation.ofSegment(
                    IwarpCheck.QUEUE_NUMBER,
                    "a %s came on DDP queue %d, not %d",
                    opcode,
                    Integer.toUnsignedLong(ddp.queue()),
                    opcode.queue());
        }
        if (ddp.msn() != msns[opcode.queue()]) {
            throw Violation.ofSegment(
                    IwarpCheck.MSN,
                    "a %s has MSN %d where %d was due",
                    opcode,
                    Integer.toUnsignedLong(ddp.msn()),
                    Integer.toUnsignedLong(msns[opcode.queue()]));
        }
        long due = opcode.queue() == Ddp.SEND_QUEUE ? placed : 0;
        if (ddp.messageOffset() != due) {
            throw Violation.ofSegment(
                    IwarpCheck.OFFSET, "a %s has offset %d where %d was due", opcode, ddp.messageOffset(), due);
        }
        msns[opcode.queue()] += ddp.last() ? 1 : 0;
    }

    private void onSegment(RdmapOpcode opcode, ByteBuf buffer, int offset, int length) {
        switch (opcode) {
            case WRITE -> placeWrite(buffer, offset, length);
            case READ_RESPONSE -> requester.onResponse(ddp, buffer, offset, length);
            case READ_REQUEST -> {
                if (length != ReadRequest.LENGTH || !ddp.last()) {
                    throw Violation.ofSegment(
                            IwarpCheck.LENGTH, "a read request is one segment of %d bytes", ReadRequest.LENGTH);
                }
                readRequest.wrap(buffer, offset);
                stats.count(Stat.RX_READ_REQUESTS);
                responder.add(readRequest);
            }
            case TERMINATE -> {
                Terminate terminate = new Terminate();
                terminate.wrap(buffer, offset);
                qp.onTerminate(length < Terminate.LENGTH ? "without an error" : Terminate.describe(terminate.error()));
            }
            default -> onSend(opcode, buffer, offset, length);
        }
    }

    /** A write does not say how long it is, so each segment stands alone, and an empty one needs no key. */
    private void placeWrite(ByteBuf buffer, int offset, int length) {
        if (ddp.last()) {
            stats.count(Stat.RX_WRITE_REQUESTS);
        }
        try {
            dma.write(
                    segment.open(ddp.stag(), ddp.taggedOffset(), length, Access.REMOTE_WRITE), buffer, offset, length);
        } catch (MemoryFault fault) {
            throw Violation.of(fault, ddp.taggedOffset(), length);
        }
    }

    private void onSend(RdmapOpcode opcode, ByteBuf buffer, int offset, int length) {
        if (!receives.take()) {
            stats.count(Stat.OUT_OF_BUFFER);
            throw new Violation(IwarpCheck.NO_RECEIVE, receives.noneReason());
        }
        Cqe entry = receives.cqe;
        entry.opcode = opcode.invalidates() ? WrOpcode.WR_OPCODE_SEND_WITH_INV : WrOpcode.WR_OPCODE_SEND;
        entry.immediateOrKey = opcode.invalidates() ? ddp.stag() : 0;
        entry.solicited = opcode.solicits();
        entry.msn = ddp.msn();
        entry.byteLength = (int) (placed + length);
        Reason lack = receives.lackOfRoom(placed + length);
        if (lack != null) {
            failReceive(new Violation(IwarpCheck.LENGTH, lack));
            return;
        }
        try {
            receives.scatter(placed, buffer, offset, length, true);
            if (ddp.last() && opcode.invalidates()) {
                subject = Subject.SEND_WITH_INVALIDATE;
                dma.invalidateFor(qp.peer().toString(), ddp.stag());
            }
        } catch (MemoryFault fault) {
            failReceive(Violation.of(fault));
            return;
        }
        placed = ddp.last() ? 0 : placed + length;
        if (ddp.last()) {
            receives.complete(WcStatus.WC_STATUS_SUCCESS, null);
        }
    }

    private void failReceive(Violation violation) {
        receives.cqe.failedCheck = violation.check;
        qp.onViolation(violation, subject, "RECV", reason -> receives.complete(WcStatus.WC_STATUS_FATAL_ERR, reason));
    }

    private Subject subjectOf(@Nullable RdmapOpcode opcode) {
        if (ddp.tagged()) {
            return opcode == RdmapOpcode.READ_RESPONSE ? Subject.READ_RESPONSE : Subject.WRITE;
        }
        return opcode == RdmapOpcode.READ_REQUEST ? Subject.READ_REQUEST : Subject.SEND;
    }

    private String operation() {
        return switch (subject) {
            case WRITE -> "RDMA_WRITE";
            case READ_REQUEST -> "RDMA_READ";
            default -> subject.name();
        };
    }
}
