package io.verbsim.agent.transport.ib;

import io.verbsim.agent.transport.Stat;
import io.verbsim.agent.transport.TransportCause;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.wire.Aeth;
import io.verbsim.wire.Frame;
import io.verbsim.wire.Opcode;
import io.verbsim.wire.Psn;

/** The UC responder. A gap or a failed check costs one message; the first packet of any message starts afresh. */
final class UcResponder implements Responder {
    private final IbQp qp;
    private final IbPort port;
    private final ReceiveQueue receives;
    private final InboundMessage message;
    private int expectedPsn;

    UcResponder(IbQp qp, IbPort port, ReceiveQueue receives) {
        this.qp = qp;
        this.port = port;
        this.receives = receives;
        this.message = new InboundMessage(qp, port, receives);
    }

    @Override
    public void onRequest(Frame frame) {
        Opcode opcode = frame.opcode();
        int psn = frame.bth().psn();
        if (psn != expectedPsn) {
            Reason gap = Reason.of(
                    TransportCause.OUT_OF_SEQUENCE,
                    "PSN %d arrived where UC QP %d expected %d, so a message is lost",
                    psn,
                    qp.number(),
                    expectedPsn);
            port.count(Stat.OUT_OF_SEQUENCE);
            abandon(frame, gap);
        }
        expectedPsn = Psn.wrap(psn + 1L);
        if (opcode.isFirst()) {
            message.abandon();
        } else if (!message.inProgress()) {
            port.discard(TransportCause.OUT_OF_SEQUENCE);
            return;
        }
        try {
            message.checkOpcodeSequence(opcode);
            if (!message.place(frame)) {
                port.count(Stat.OUT_OF_BUFFER);
                abandon(frame, receives.noneReason());
            }
        } catch (Rejection rejection) {
            // Only a fault in the QP's own receive is its own error; the sender's mistakes are dropped in silence.
            if (rejection.syndrome() == Aeth.NAK_OPERATIONAL) {
                receives.failQp(rejection, opcode, psn);
            } else {
                abandon(frame, rejection.reason());
            }
        }
    }

    @Override
    public void restart(int psn) {
        expectedPsn = psn;
        message.abandon();
    }

    @Override
    public int expectedPsn() {
        return expectedPsn;
    }

    private void abandon(Frame frame, Reason reason) {
        message.abandon();
        port.drop(frame, reason);
    }
}
