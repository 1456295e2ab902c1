package io.verbsim.agent.transport.ib;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.agent.transport.QpSetup;
import io.verbsim.agent.transport.Receives;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.EventType;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.WcStatus;
import io.verbsim.wire.Aeth;
import io.verbsim.wire.Frame;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.Opcode;
import io.verbsim.wire.Opcode.Extension;
import io.verbsim.wire.Psn;

/** The receive that a responder is filling. One that a dropped message had taken is kept for the next. */
final class ReceiveQueue {
    private final IbQp qp;
    private final QpSetup setup;
    private final Receives receives;

    ReceiveQueue(IbQp qp, IbPort port, QpSetup setup) {

        this.qp = qp;
        this.setup = setup;
        this.receives = new Receives(port.setup(), setup);
    }

    /** Makes sure that a receive is held, or returns false if none is posted. */
    boolean take() {
        return receives.take();
    }

    Reason noneReason() {
        return receives.noneReason();
    }

    /** Throws unless the held receive has room for that many bytes. */
    void requireRoom(long length) {
        Reason lack = receives.lackOfRoom(length);
        if (lack != null) {
            throw new Rejection(Aeth.NAK_INVALID_REQUEST, WcStatus.WC_STATUS_LOC_LEN_ERR, lack);
        }
    }

    void scatter(long offset, ByteBuf from, int index, int length, boolean last) {
        requireRoom(offset + length);
        try {
            receives.scatter(offset, from, index, length, last);
        } catch (MemoryFault fault) {
            throw new Rejection(Aeth.NAK_OPERATIONAL, WcStatus.WC_STATUS_LOC_PROT_ERR, fault.reason());
        }
    }

    boolean storeInline(Frame only) {
        return receives.storeInline(only.buffer(), only.payloadOffset(), only.payloadLength());
    }

    /** Completes the held receive with the last packet of its message. */
    void complete(Frame last, long length) {
        Opcode opcode = last.opcode();
        Cqe cqe = receives.entry();
        cqe.opcode = Operations.posted(opcode);
        cqe.byteLength = (int) length;
        cqe.immediateOrKey = opcode.has(Extension.IMMEDIATE) || opcode.has(Extension.IETH) ? last.trailer() : 0;
        cqe.solicited = last.bth().solicited();
        if (cqe.datagram) {
            boolean ethernet = last.linkLayer() == LinkLayer.ETHERNET;
            cqe.hasGrh = ethernet || last.hasGrh();
            cqe.sourceQp = last.deth().sourceQp();
            cqe.sourceLid = ethernet ? 0 : last.lrh().source();
            cqe.serviceLevel =
                    ethernet ? last.ethernet().priority() : last.lrh().serviceLevel();
            cqe.sourceMac = ethernet ? last.ethernet().source() : 0;
            cqe.vlan = ethernet ? last.ethernet().vlan() : 0;
        }
        receives.complete(WcStatus.WC_STATUS_SUCCESS, null);
    }

    /** Moves the QP to ERR. The held receive reports the error if it has a part in it, and otherwise an event does. */
    void failQp(Rejection rejection, Opcode opcode, long psn) {
        WcStatus status = receives.holding() ? rejection.receiveStatus() : null;
        IncidentKind kind =
                status == null ? IncidentKind.INCIDENT_KIND_ASYNC_ERROR : IncidentKind.INCIDENT_KIND_COMPLETION;
        IncidentRecord.Builder incident = qp.incident(kind, rejection.reason()).setPsn(Psn.wrap(psn));
        if (status == null) {
            boolean access = rejection.syndrome() == Aeth.NAK_ACCESS;
            qp.fail(
                    access ? EventType.EVENT_TYPE_QP_ACCESS_ERR : EventType.EVENT_TYPE_QP_REQ_ERR,
                    incident.setOperation(Operations.name(opcode)));
            return;
        }
        IncidentRecord reason = qp.record(incident.setOperation("RECV").setStatus(Words.name(status)));
        receives.complete(status, reason);
        qp.enterError("a receive failed earlier: " + reason.getSentence(), reason);
    }

    /** Flushes the held receive and the QP's own queue. Those of an SRQ are left to other QPs. */
    void flush() {
        while (receives.holding() || (setup.shared() == null && take())) {
            receives.complete(WcStatus.WC_STATUS_WR_FLUSH_ERR, qp.flushReason());
        }
    }

    /** An SRQ gets a slot back only through a CQE, which the driver then removes as it cleans up after the QP. */
    void reset() {
        if (receives.holding() && setup.shared() != null) {
            receives.complete(WcStatus.WC_STATUS_WR_FLUSH_ERR, null);
        }
        receives.forget();
    }
}
