package io.verbsim.agent.transport.ib;

import io.verbsim.agent.memory.Access;
import io.verbsim.agent.memory.Dma;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.agent.memory.MessageCursor;
import io.verbsim.agent.transport.Stat;
import io.verbsim.agent.transport.TransportCause;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.wire.Aeth;
import io.verbsim.wire.Frame;
import io.verbsim.wire.Opcode;
import io.verbsim.wire.Opcode.Extension;
import io.verbsim.wire.Opcode.Operation;
import io.verbsim.wire.Reth;
import org.jspecify.annotations.Nullable;

/** What the RC and UC responders share: the checks of a request packet, and the placing of sends and writes. */
abstract sealed class ConnectedResponder extends Responder permits RcResponder, UcResponder {
    final Dma dma;

    /** The memory that the write, read or atomic in progress names. */
    final MessageCursor target = new MessageCursor();

    /** The send or write whose last packet has not come yet. */
    @Nullable
    Operation inProgress;

    private long placed;

    ConnectedResponder(IbQp qp, IbPort port, IbReceiveEngine receives, Dma dma) {
        super(qp, port, receives);
        this.dma = dma;
    }

    @Override
    void restart(int psn) {
        super.restart(psn);
        inProgress = null;
    }

    /**
     * The checks of a request packet that has reached its QP with the PSN that is due. Their order decides which error a
     * packet with several faults gets. Returns false if it needs a receive and none is posted.
     *
     * @throws MemoryFault if the key table refuses the range, which RC answers with a NAK for an access error
     * @throws Rejection if any other check fails
     */
    final boolean check(Frame frame) {
        Opcode opcode = frame.opcode();
        checkOpcodeSequence(opcode);
        checkDeviceSupports(opcode);
        switch (opcode.operation()) {
            case READ -> {
                checkQpAllows(Access.REMOTE_READ);
                checkRange(frame.reth(), Access.REMOTE_READ);
                checkResponderResources();
            }
            case ATOMIC -> {
                checkQpAllows(Access.REMOTE_ATOMIC);
                checkAlignment(frame.atomic().address());
                dma.check(
                        target.open(frame.atomic().rkey(), frame.atomic().address(), Long.BYTES, Access.REMOTE_ATOMIC));
                checkResponderResources();
            }
            case WRITE -> {
                checkPayloadLength(frame);
                checkQpAllows(Access.REMOTE_WRITE);
                if (opcode.has(Extension.IMMEDIATE) && !receives.take()) {
                    return false;
                }
                if (opcode.isFirst()) {
                    checkRange(frame.reth(), Access.REMOTE_WRITE);
                    stats.count(Stat.RX_WRITE_REQUESTS);
                }
                checkDeclaredLength(frame);
            }
            default -> {
                checkPayloadLength(frame);
                if (!receives.take()) {
                    return false;
                }
                long length = (opcode.isFirst() ? 0 : placed) + frame.payloadLength();
                checkMessageLength(length);
                receives.requireRoom(length);
            }
        }
        return true;
    }

    /** Only RC has reads and atomics, and so these resources. */
    void checkResponderResources() {}

    /** Places a checked packet of a send or a write. It throws as {@link #check} does. */
    final void place(Frame frame) {
        Opcode opcode = frame.opcode();
        boolean write = opcode.operation() == Operation.WRITE;
        int length = frame.payloadLength();
        placed = opcode.isFirst() ? 0 : placed;
        boolean whole = opcode.isFirst() && opcode.isLast();
        if (write) {
            dma.write(target, frame.buffer(), frame.payloadOffset(), length);
        } else if (!whole || !receives.storeInline(frame.buffer(), frame.payloadOffset(), length)) {
            receives.scatter(placed, frame.buffer(), frame.payloadOffset(), length, opcode.isLast());
        }
        if (opcode.has(Extension.IETH)) {
            dma.invalidateFor(qp.context().peer(), frame.trailer());
        }
        placed += length;
        inProgress = opcode.isLast() ? null : opcode.operation();
        if (opcode.isLast() && (!write || opcode.has(Extension.IMMEDIATE))) {
            receives.complete(frame, placed);
        }
    }

    private void checkOpcodeSequence(Opcode opcode) {
        if (opcode.isFirst() ? inProgress != null : inProgress != opcode.operation()) {
            throw Rejection.invalid(
                    TransportCause.OPCODE_SEQUENCE,
                    "%s arrived while %s was in progress",
                    opcode,
                    inProgress == null ? "no message" : "a " + inProgress);
        }
    }

    /** A device carries out for its peers only what it can ask of them. */
    private void checkDeviceSupports(Opcode opcode) {
        if (!port.operations.contains(Operations.posted(opcode))) {
            throw Rejection.invalid(
                    TransportCause.OPERATION_NOT_FOR_DEVICE, "%s has no %s", port.deviceName, Operations.name(opcode));
        }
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

    private void checkQpAllows(int right) {
        if ((qp.context().accessFlags() & right) == 0) {
            throw Rejection.invalid(
                    TransportCause.QP_ACCESS, "the access flags of QP %d lack %s", qp.number(), Access.name(right));
        }
    }

    private static void checkAlignment(long address) {
        if (address % Long.BYTES != 0) {
            throw Rejection.invalid(
                    TransportCause.MISALIGNED_ATOMIC, "the address 0x%x is not a multiple of 8", address);
        }
    }

    private void checkRange(Reth reth, int right) {
        long length = Integer.toUnsignedLong(reth.dmaLength());
        checkMessageLength(length);
        dma.check(target.open(reth.rkey(), reth.address(), length, right));
    }

    private void checkMessageLength(long length) {
        Reason tooLong = port.setup.tooLong(length);
        if (tooLong != null) {
            throw new Rejection(Aeth.NAK_INVALID_REQUEST, null, tooLong);
        }
    }

    private void checkDeclaredLength(Frame frame) {
        int length = frame.payloadLength();
        if (frame.opcode().isLast() ? length != target.remaining() : length >= target.remaining()) {
            throw Rejection.invalid(
                    TransportCause.BAD_PAYLOAD_LENGTH,
                    "a write declared %d bytes, but %s brings it to %d",
                    target.position() + target.remaining(),
                    frame.opcode(),
                    target.position() + length);
        }
    }
}
