package io.verbsim.agent.transport.ib;

import io.verbsim.agent.memory.Dma;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.agent.transport.Port;
import io.verbsim.agent.transport.Stat;
import io.verbsim.agent.transport.TransportCause;
import io.verbsim.agent.transport.ib.ResponderResources.Response;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.WcStatus;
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
final class RcResponder extends ConnectedResponder {
    private static final int NONE = -1;

    private final ResponderResources resources;
    private int msn;
    /** The PSN that it began with, until a packet from before that has been reported. */
    private long firstPsn = NONE;

    /** The expected PSN has been NAKed, so later ones are dropped in silence until it comes. */
    private boolean nakSent;

    private long lastRnrPsn = NONE;
    private int owedSyndrome = NONE;
    private long owedPsn;

    /** A request that ends the QP, once the responses before it have left. */
    private @Nullable Rejection fatal;

    private Opcode fatalOpcode = Opcode.RC_SEND_ONLY;

    RcResponder(IbQp qp, IbPort port, IbReceiveEngine receives, Dma dma) {
        super(qp, port, receives, dma);
        this.resources = new ResponderResources(qp, port, dma);
    }

    @Override
    void onRequest(Frame frame) {
        long psn = Psn.unwrap(frame.bth().psn(), expectedPsn);
        boolean awaitsTurn = owedSyndrome != NONE;
        if (fatal != null || (psn > expectedPsn && nakSent)) {
            stats.discard(TransportCause.OUT_OF_SEQUENCE);
            return;
        }
        if (psn > expectedPsn) {
            stats.count(Stat.OUT_OF_SEQUENCE);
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
            stats.count(Stat.DUPLICATE_REQUEST);
            if (firstPsn != NONE && psn < firstPsn) {
                onBeforeStart(frame);
            }
            onDuplicate(frame, psn);
        } else {
            onExpected(frame);
        }
        // Only a plain ACK waits for the end of the batch, so that one can stand for many.
        boolean urgent = resources.owed() != null
                || (owedSyndrome != NONE
                        && (owedSyndrome != Aeth.ACK
                                || (port.acknowledgeEach && frame.opcode().isLast())));
        if (urgent ? !port.physical.writable() || qp.mustWait() || takeTurn() : owedSyndrome != NONE && !awaitsTurn) {
            qp.wake();
        }
    }

    @Override
    boolean takeTurn() {
        int sent = 0;
        for (Response response = resources.owed(); response != null; response = resources.owed()) {
            if (sent == Port.PACKETS_PER_TURN
                    || (sent > 0
                            && qp.takesTurnsByPacket()
                            && port.physical.pacer().turnIsOver())) {
                return true;
            }
            if (qp.isThrottled()) {
                return false;
            }
            sent++;
            try {
                resources.sendNext(response);
            } catch (MemoryFault fault) {
                onReadFault(response, fault);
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
    boolean owesAnswer() {
        return resources.owed() != null || owedSyndrome != NONE;
    }

    @Override
    void restart(int psn) {
        super.restart(psn);
        msn = 0;
        firstPsn = psn;
        nakSent = false;
        lastRnrPsn = owedSyndrome = NONE;
        fatal = null;
        resources.clear();
    }

    @Override
    void checkResponderResources() {
        resources.requireFree();
    }

    private void onBeforeStart(Frame frame) {
        port.drop(
                frame,
                Reason.of(
                        TransportCause.PSN_BEFORE_START,
                        "PSN %d is before the PSN %d that QP %d began with, so it passes for a duplicate and is not carried out",
                        frame.bth().psn(),
                        firstPsn,
                        qp.number()));
        firstPsn = NONE;
    }

    private void onExpected(Frame frame) {
        Opcode opcode = frame.opcode();
        // A NAK that has not left yet is out of date.
        owedSyndrome = owedSyndrome == Aeth.ACK ? Aeth.ACK : NONE;
        nakSent = false;
        try {
            if (!check(frame)) {
                onNoReceive(opcode);
                return;
            }
            switch (opcode.operation()) {
                case READ -> onRead(frame.reth());
                case ATOMIC -> onAtomic(opcode, frame.atomic());
                default -> placeAndAcknowledge(frame);
            }
        } catch (Rejection rejection) {
            reject(rejection, opcode, expectedPsn);
        } catch (MemoryFault fault) {
            reject(
                    new Rejection(Aeth.NAK_ACCESS, WcStatus.WC_STATUS_LOC_ACCESS_ERR, fault.reason()),
                    opcode,
                    expectedPsn);
        }
    }

    private void onNoReceive(Opcode opcode) {
        stats.count(Stat.OUT_OF_BUFFER);
        nakSent = true;
        owe(Aeth.RNR_NAK | qp.context().minRnrTimer(), expectedPsn);
        if (lastRnrPsn == expectedPsn) {
            stats.discard(TransportCause.NO_RECEIVE);
        } else {
            lastRnrPsn = expectedPsn;
            recordNak(expectedPsn, opcode, receives.noneReason());
        }
    }

    private void placeAndAcknowledge(Frame frame) {
        place(frame);
        msn = frame.opcode().isLast() ? nextMsn() : msn;
        if (frame.bth().ackRequest() || owedSyndrome == Aeth.ACK) {
            owe(Aeth.ACK, expectedPsn);
        }
        expectedPsn++;
    }

    private void onRead(Reth reth) {
        stats.count(Stat.RX_READ_REQUESTS);
        respond(Opcode.RC_READ_REQUEST, packets(reth)).read(reth);
    }

    /** One thread owns the node's memory, which makes this atomic across all its QPs. */
    private void onAtomic(Opcode opcode, AtomicEth request) {
        stats.count(Stat.RX_ATOMIC_REQUESTS);
        dma.read(target, port.word, 0, Long.BYTES);
        long original = port.word.getLongLE(0);
        boolean masks = opcode == Opcode.RC_MASKED_COMPARE_SWAP;
        long result = Atomics.apply(
                opcode,
                original,
                request.swapOrAdd(),
                request.compare(),
                masks ? request.swapMask() : 0,
                masks ? request.compareMask() : 0);
        dma.write(target.seek(0), port.word.setLongLE(0, result), 0, Long.BYTES);
        respond(opcode, 1).original = original;
    }

    /** Queues a response. It acknowledges all before it, so no ACK is owed any more. */
    private Response respond(Opcode request, long packets) {
        msn = nextMsn();
        Response response = resources.add(request, expectedPsn, packets, msn);
        owedSyndrome = NONE;
        expectedPsn += packets;
        return response;
    }

    /** A read is executed again, from where it asks. An atomic gets its saved result, and the rest a new ACK. */
    private void onDuplicate(Frame frame, long psn) {
        Opcode opcode = frame.opcode();
        boolean read = opcode == Opcode.RC_READ_REQUEST;
        Response response = resources.find(opcode, psn);
        if (response != null && (!read || psn + packets(frame.reth()) == response.endPsn)) {
            if (read) {
                response.read(frame.reth());
            }
            resources.owe(response, psn);
            return;
        }
        stats.discard(TransportCause.STALE_PACKET);
        if (opcode.carriesPayload() && frame.bth().ackRequest() && owedSyndrome == NONE) {
            owe(Aeth.ACK, expectedPsn - 1);
        }
    }

    /** The key of a read went away while it was being answered. */
    private void onReadFault(Response response, MemoryFault fault) {
        long psn = response.sendPsn;
        response.sendPsn = response.endPsn;
        if (response.sentInFull) {
            // The duplicate may be a stray copy of a read that has long completed, which must not end the QP.
            recordNak(psn, response.request, fault.reason());
            acknowledge(Aeth.NAK_ACCESS, psn);
        } else {
            resources.clear();
            reject(new Rejection(Aeth.NAK_ACCESS, null, fault.reason()), response.request, psn);
        }
    }

    private void reject(Rejection rejection, Opcode opcode, long psn) {
        fatal = rejection;
        fatalOpcode = opcode;
        if (rejection.syndrome == Aeth.NAK_ACCESS) {
            stats.count(Stat.RESP_REMOTE_ACCESS_ERRORS);
        }
        nak(rejection.syndrome, psn, opcode, rejection.reason);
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
        if (qp.orphaned()) {
            return;
        }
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
