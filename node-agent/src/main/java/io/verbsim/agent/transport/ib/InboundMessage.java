package io.verbsim.agent.transport.ib;

import io.verbsim.agent.memory.Access;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.agent.memory.MessageCursor;
import io.verbsim.agent.transport.PortSetup;
import io.verbsim.agent.transport.Stat;
import io.verbsim.agent.transport.TransportCause;
import io.verbsim.wire.Frame;
import io.verbsim.wire.Opcode.Extension;
import io.verbsim.wire.Opcode.Operation;
import io.verbsim.wire.Opcode;
import io.verbsim.wire.Reth;
import org.jspecify.annotations.Nullable;

/** Places the packets of sends and writes, which RC and UC feed in order. A failed check throws {@link Rejection}. */
final class InboundMessage {
    private final IbQp qp;
    private final IbPort port;
    private final PortSetup setup;
    private final ReceiveQueue receives;
    final MessageCursor remote = new MessageCursor();
    private @Nullable Operation inProgress;
    private long placed;

    InboundMessage(IbQp qp, IbPort port, ReceiveQueue receives) {
        this.qp = qp;
        this.port = port;
        this.setup = port.setup();
        this.receives = receives;
    }

    boolean inProgress() {
        return inProgress != null;
    }

    void abandon() {
        inProgress = null;
    }

    void checkOpcodeSequence(Opcode opcode) {
        if (opcode.isFirst() ? inProgress != null : inProgress != opcode.operation()) {
            throw Rejection.invalid(
                    TransportCause.OPCODE_SEQUENCE,
                    "%s arrived while %s was in progress",
                    opcode,
                    inProgress == null ? "no message" : "a " + inProgress);
        }
    }

    void checkQpAllows(int right) {
        if ((qp.context().accessFlags() & right) == 0) {
            throw Rejection.invalid(
                    TransportCause.QP_ACCESS, "the access flags of QP %d lack %s", qp.number(), Access.name(right));
        }
    }

    /** Checks the whole range of a write or a read. An empty one needs no key. */
    void checkRange(int rkey, long address, long length, int right) {
        checkMessageLength(length);
        try {
            qp.dma().check(remote.open(rkey, address, length, right));
        } catch (MemoryFault fault) {
            throw Rejection.access(fault);
        }
    }

    /** Returns false, having changed nothing, if the packet needs a receive and none is posted. */
    boolean place(Frame frame) {
        Opcode opcode = frame.opcode();
        boolean write = opcode.operation() == Operation.WRITE;
        checkPayloadLength(frame);
        if (write) {
            checkQpAllows(Access.REMOTE_WRITE);
        }
        boolean consumesReceive = !write || opcode.has(Extension.IMMEDIATE);
        if (consumesReceive && !receives.take()) {
            return false;
        }
        if (opcode.isFirst()) {
            placed = 0;
        }
        try {
            if (write) {
                placeWrite(frame);
            } else {
                placeSend(frame);
            }
        } catch (MemoryFault fault) {
            throw Rejection.access(fault);
        }
        placed += frame.payloadLength();
        inProgress = opcode.isLast() ? null : opcode.operation();
        if (opcode.isLast() && consumesReceive) {
            receives.complete(frame, placed);
        }
        return true;
    }

    private void placeSend(Frame frame) {
        checkMessageLength(placed + frame.payloadLength());
        boolean whole = frame.opcode().isFirst() && frame.opcode().isLast();
        if (!whole || !receives.storeInline(frame)) {
            receives.scatter(
                    placed,
                    frame.buffer(),
                    frame.payloadOffset(),
                    frame.payloadLength(),
                    frame.opcode().isLast());
        }
        if (frame.opcode().has(Extension.IETH)) {
            qp.dma().invalidateFor(qp.peer(), frame.trailer());
        }
    }

    private void placeWrite(Frame frame) {
        int length = frame.payloadLength();
        if (frame.opcode().isFirst()) {
            Reth reth = frame.reth();
            checkRange(reth.rkey(), reth.address(), Integer.toUnsignedLong(reth.dmaLength()), Access.REMOTE_WRITE);
            port.count(Stat.RX_WRITE_REQUESTS);
        }
        if (frame.opcode().isLast() ? length != remote.remaining() : length >= remote.remaining()) {
            throw Rejection.invalid(
                    TransportCause.BAD_PAYLOAD_LENGTH,
                    "a write declared %d bytes, but %s brings it to %d",
                    placed + remote.remaining(),
                    frame.opcode(),
                    placed + length);
        }
        qp.dma().write(remote, frame.buffer(), frame.payloadOffset(), length);
    }

    private void checkPayloadLength(Frame frame) {
        Opcode opcode = frame.opcode();
        int length = frame.payloadLength();
        if (opcode.isLast() ? length > qp.mtu() || (length == 0 && !opcode.isFirst()) : length != qp.mtu()) {
            throw Rejection.invalid(
                    TransportCause.BAD_PAYLOAD_LENGTH,
                    "%s carries %d bytes, but the path MTU of QP %d is %d",
                    opcode,
                    length,
                    qp.number(),
                    qp.mtu());
        }
    }

    private void checkMessageLength(long length) {
        if (length > setup.maxMessageLength()) {
            throw Rejection.invalid(
                    TransportCause.BAD_MESSAGE_LENGTH,
                    "a message holds at most %d bytes, not %d",
                    setup.maxMessageLength(),
                    length);
        }
    }
}
