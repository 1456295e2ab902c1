package io.verbsim.agent.transport.ib;

import io.verbsim.agent.memory.Dma;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.agent.transport.Stat;
import io.verbsim.agent.transport.TransportCause;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.wire.Frame;
import io.verbsim.wire.Opcode;
import io.verbsim.wire.Psn;

/** The UC responder. A gap or a failed check costs one message; the first packet of any message starts afresh. */
final class UcResponder extends ConnectedResponder {
    UcResponder(IbQp qp, IbPort port, IbReceiveEngine receives, Dma dma) {
        super(qp, port, receives, dma);
    }

    @Override
    void onRequest(Frame frame) {
        Opcode opcode = frame.opcode();
        int psn = frame.bth().psn();
        if (psn != expectedPsn) {
            Reason gap = Reason.of(
                    TransportCause.OUT_OF_SEQUENCE,
                    "PSN %d arrived where UC QP %d expected %d, so a message is lost unless the two began with different PSNs",
                    psn,
                    qp.number(),
                    expectedPsn);
            stats.count(Stat.OUT_OF_SEQUENCE);
            abandon(frame, gap);
        }
        expectedPsn = Psn.wrap(psn + 1L);
        if (opcode.isFirst()) {
            inProgress = null;
        } else if (inProgress == null) {
            stats.discard(TransportCause.OUT_OF_SEQUENCE);
            return;
        }
        try {
            if (check(frame)) {
                place(frame);
            } else {
                stats.count(Stat.OUT_OF_BUFFER);
                abandon(frame, receives.noneReason());
            }
        } catch (Rejection rejection) {
            inProgress = null;
            dropOrFail(frame, rejection);
        } catch (MemoryFault fault) {
            abandon(frame, fault.reason());
        }
    }

    private void abandon(Frame frame, Reason reason) {
        inProgress = null;
        port.drop(frame, reason);
    }
}
