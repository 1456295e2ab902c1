package io.verbsim.agent.transport.ib;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.memory.Access;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.agent.transport.Port;
import io.verbsim.agent.transport.Stat;
import io.verbsim.agent.transport.TransportCause;
import io.verbsim.agent.transport.ib.Answers.Answer;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.v1.IncidentKind;
import io.verbsim.wire.Aeth;
import io.verbsim.wire.AtomicEth;
import io.verbsim.wire.Frame;
import io.verbsim.wire.Opcode;
import io.verbsim.wire.Psn;
import io.verbsim.wire.Reth;
import org.jspecify.annotations.Nullable;

/**
 * The RC responder. It executes each request once, in PSN order. Responses leave in that order too: read data and
 * atomic results first, then one ACK or NAK for all that followed them.
 */
final class RcResponder implements Responder {
    private static final int NONE = -1;

    private final IbQp qp;
    private final IbPort port;
    private final ReceiveQueue receives;
    private final InboundMessage message;
    private final Answers answers;

    /** Counts on without wrapping. */
    private long expectedPsn;

    private int msn;

    /** The expected PSN has been NAKed, so later ones are dropped in silence until it comes. */
    private boolean nakSent;

    private long lastRnrPsn = NONE;
    private int owedSyndrome = NONE;
    private long owedPsn;

    /** A request that ends the QP, once the responses before it have left. */
    private @Nullable Rejection fatal;

    private Opcode fatalOpcode = Opcode.RC_SEND_ONLY;

    RcResponder(IbQp qp, IbPort port, ReceiveQueue receives) {
        this.qp = qp;
        this.port = port;
        this.receives = receives;
        this.message = new InboundMessage(qp, port, receives);
        this.answers = new Answers(qp, port);
    }

    @Override
    public void onRequest(Frame frame) {
        long psn = Psn.unwrap(frame.bth().psn(), expectedPsn);
        if (fatal != null || (psn > expectedPsn && nakSent)) {
            port.discard(TransportCause.OUT_OF_SEQUENCE);
            return;
        }
        if (psn > expectedPsn) {
            port.count(Stat.OUT_OF_SEQUENCE);
            nakSent = true;
            nak(
                    Aeth.NAK_SEQUENCE,
                    expectedPsn,
                    frame.opcode(),
                    Reason.of(
                            TransportCause.OUT_OF_SEQUENCE,
                            "PSN %d arrived where QP %d expected %d",
                            Psn.wrap(psn),
                            qp.number(),
                            expectedPsn()));
        } else if (psn < expectedPsn) {
            port.count(Stat.DUPLICATE_REQUEST);
            onDuplicate(frame, psn);
        } else {
            onExpected(frame);
        }
        // Only a plain ACK waits for the end of the batch, so that one can stand for many.
        boolean urgent = answers.owed() != null || (owedSyndrome != NONE && owedSyndrome != Aeth.ACK);
        if (urgent ? !port.physical().writable() || takeTurn() : owedSyndrome != NONE) {
            qp.wake();
        }
    }

    @Override
    public boolean takeTurn() {
        int sent = 0;
        for (Answer answer = answers.owed(); answer != null; answer = answers.owed()) {
            if (sent++ == Port.PACKETS_PER_TURN) {
                return true;
            }
            try {
                answers.sendNext(answer);
            } catch (MemoryFault fault) {
                onReadFault(answer, fault);
            }
        }
        if (owedSyndrome != NONE) {
            acknowledge(owedSyndrome, owedPsn);
            owedSyndrome = NONE;
        }
        if (fatal != null) {
            receives.failQp(fatal, fatalOpcode, owedPsn);
        }
        return false;
    }

    @Override
    public void restart(int psn) {
        expectedPsn = psn;
        msn = 0;
        nakSent = false;
        lastRnrPsn = owedSyndrome = NONE;
        fatal = null;
        message.abandon();
        answers.clear();
    }

    @Override
    public int expectedPsn() {
        return Psn.wrap(expectedPsn);
    }

    private void onExpected(Frame frame) {
        Opcode opcode = frame.opcode();
        // A NAK that has not left yet is out of date.
        owedSyndrome = owedSyndrome == Aeth.ACK ? Aeth.ACK : NONE;
        nakSent = false;
        try {
            message.checkOpcodeSequence(opcode);
            port.checkDeviceHas(opcode);
            switch (opcode.operation()) {
                case READ -> answer(read(frame.reth()));
                case ATOMIC -> answer(atomic(opcode, frame.atomic()));
                default -> place(frame);
            }
        } catch (Rejection rejection) {
            reject(rejection, opcode, expectedPsn);
        }
    }

    private void place(Frame frame) {
        if (!message.place(frame)) {
            port.count(Stat.OUT_OF_BUFFER);
            nakSent = true;
            owe(Aeth.RNR_NAK | qp.context().minRnrTimer(), expectedPsn);
            if (lastRnrPsn == expectedPsn) {
                port.discard(TransportCause.NO_RECEIVE);
            } else {
                lastRnrPsn = expectedPsn;
                recordNak(expectedPsn, frame.opcode(), receives.noneReason());
            }
            return;
        }
        msn = frame.opcode().isLast() ? nextMsn() : msn;
        if (frame.bth().ackRequest() || owedSyndrome == Aeth.ACK) {
            owe(Aeth.ACK, expectedPsn);
        }
        expectedPsn++;
    }

    private Answer read(Reth reth) {
        message.checkQpAllows(Access.REMOTE_READ);
        message.checkRange(reth.rkey(), reth.address(), Integer.toUnsignedLong(reth.dmaLength()), Access.REMOTE_READ);
        Answer answer = answers.add(Opcode.RC_READ_REQUEST, expectedPsn, packets(reth), nextMsn());
        answer.read(reth);
        port.count(Stat.RX_READ_REQUESTS);
        return answer;
    }

    /** One thread owns the node's memory, which makes this atomic across all its QPs. */
    private Answer atomic(Opcode opcode, AtomicEth request) {
        message.checkQpAllows(Access.REMOTE_ATOMIC);
        if (request.address() % Long.BYTES != 0) {
            throw Rejection.invalid(
                    TransportCause.MISALIGNED_ATOMIC, "the address 0x%x is not a multiple of 8", request.address());
        }
        message.checkRange(request.rkey(), request.address(), Long.BYTES, Access.REMOTE_ATOMIC);
        Answer answer = answers.add(opcode, expectedPsn, 1, nextMsn());
        port.count(Stat.RX_ATOMIC_REQUESTS);
        try {
            execute(opcode, request, answer);
        } catch (MemoryFault fault) {
            throw Rejection.access(fault);
        }
        return answer;
    }

    private void execute(Opcode opcode, AtomicEth request, Answer answer) {
        ByteBuf word = port.word();
        qp.dma().read(message.remote, word, 0, Long.BYTES);
        answer.original = word.getLongLE(0);
        boolean masks = opcode == Opcode.RC_MASKED_COMPARE_SWAP;
        word.setLongLE(
                0,
                Atomics.apply(
                        opcode,
                        answer.original,
                        request.swapOrAdd(),
                        request.compare(),
                        masks ? request.swapMask() : 0,
                        masks ? request.compareMask() : 0));
        qp.dma().write(message.remote.seek(0), word, 0, Long.BYTES);
    }

    /** The response acknowledges all before it, so no ACK is owed any more. */
    private void answer(Answer answer) {
        answers.owe(answer, expectedPsn);
        owedSyndrome = NONE;
        expectedPsn = answer.endPsn;
        msn = answer.msn;
    }

    /** A read is executed again, from where it asks. An atomic gets its saved result, and the rest a new ACK. */
    private void onDuplicate(Frame frame, long psn) {
        Opcode opcode = frame.opcode();
        boolean read = opcode == Opcode.RC_READ_REQUEST;
        Answer answer = answers.find(opcode, psn);
        if (answer != null && (!read || psn + packets(frame.reth()) == answer.endPsn)) {
            if (read) {
                answer.read(frame.reth());
            }
            answers.owe(answer, psn);
            return;
        }
        port.discard(TransportCause.STALE_PACKET);
        if (opcode.carriesPayload() && frame.bth().ackRequest() && owedSyndrome == NONE) {
            owe(Aeth.ACK, expectedPsn - 1);
        }
    }

    /** The key of a read went away while it was being answered. */
    private void onReadFault(Answer answer, MemoryFault fault) {
        long psn = answer.sendPsn;
        answer.sendPsn = answer.endPsn;
        if (answer.sentInFull) {
            // The duplicate may be a stray copy of a read that has long completed, which must not end the QP.
            recordNak(psn, answer.request, fault.reason());
            acknowledge(Aeth.NAK_ACCESS, psn);
        } else {
            answers.clear();
            reject(new Rejection(Aeth.NAK_ACCESS, null, fault.reason()), answer.request, psn);
        }
    }

    private void reject(Rejection rejection, Opcode opcode, long psn) {
        fatal = rejection;
        fatalOpcode = opcode;
        if (rejection.syndrome() == Aeth.NAK_ACCESS) {
            port.count(Stat.RESP_REMOTE_ACCESS_ERRORS);
        }
        nak(rejection.syndrome(), psn, opcode, rejection.reason());
    }

    private void nak(int syndrome, long psn, Opcode opcode, Reason reason) {
        recordNak(psn, opcode, reason);
        owe(syndrome, psn);
    }

    private void recordNak(long psn, Opcode opcode, Reason reason) {
        qp.record(qp.incident(IncidentKind.INCIDENT_KIND_NAK, reason)
                .setPsn(Psn.wrap(psn))
                .setOperation(Operations.name(opcode)));
    }

    private void owe(int syndrome, long psn) {
        owedSyndrome = syndrome;
        owedPsn = psn;
    }

    private void acknowledge(int syndrome, long psn) {
        Frame frame = qp.begin(Opcode.RC_ACKNOWLEDGE, psn, 0);
        frame.aeth().syndrome(syndrome).msn(msn);
        port.send(frame);
    }

    private long packets(Reth reth) {
        return qp.packets(Integer.toUnsignedLong(reth.dmaLength()));
    }

    private int nextMsn() {
        return Psn.wrap(msn + 1L);
    }
}
