package io.verbsim.agent.transport.ib;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.memory.Dma;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.agent.transport.QpSetup;
import io.verbsim.agent.transport.ReceiveEngine;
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
import io.verbsim.wire.mad.Mad;

/** The receive that a responder is filling. One that a dropped message had taken is kept for the next. */
final class IbReceiveEngine extends ReceiveEngine {
    private final IbQp qp;

    IbReceiveEngine(IbQp qp, Dma dma, QpSetup setup) {
        super(dma, setup);
        this.qp = qp;
    }

    /** A UC QP keeps a receive of its own queue for the next message. So does QP 1, which no peer may stop. */
    boolean reportsShortReceive() {
        return (setup.service() == Opcode.Service.UD && setup.number() != Mad.GSI_QP) || setup.shared() != null;
    }

    /** Throws unless the held receive has room for that many bytes. */
    void requireRoom(long length) {
        Reason lack = lackOfRoom(length);
        if (lack != null) {
            throw new Rejection(Aeth.NAK_INVALID_REQUEST, WcStatus.WC_STATUS_LOC_LEN_ERR, lack);
        }
    }

    /** Places bytes for which there is room, or throws {@link Rejection}. */
    @Override
    public void scatter(long offset, ByteBuf from, int index, int length, boolean last) {
        try {
            super.scatter(offset, from, index, length, last);
        } catch (MemoryFault fault) {
            throw new Rejection(Aeth.NAK_OPERATIONAL, WcStatus.WC_STATUS_LOC_PROT_ERR, fault.reason());
        }
    }

    /** Completes the held receive with the last packet of its message. */
    void complete(Frame last, long length) {
        Opcode opcode = last.opcode();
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
        complete(WcStatus.WC_STATUS_SUCCESS, null);
    }

    /** Moves the QP to ERR. The held receive reports the error if it has a part in it, and otherwise an event does. */
    void failQp(Rejection rejection, Opcode opcode, long psn) {
        WcStatus status = holding ? rejection.receiveStatus : null;
        IncidentKind kind =
                status == null ? IncidentKind.INCIDENT_KIND_ASYNC_ERROR : IncidentKind.INCIDENT_KIND_COMPLETION;
        IncidentRecord.Builder incident = qp.incident(kind, rejection.reason).setPsn(Psn.wrap(psn));
        if (status == null) {
            boolean access = rejection.syndrome == Aeth.NAK_ACCESS;
            qp.fail(
                    access ? EventType.EVENT_TYPE_QP_ACCESS_ERR : EventType.EVENT_TYPE_QP_REQ_ERR,
                    incident.setOperation(Operations.name(opcode)));
            return;
        }
        IncidentRecord reason = qp.record(incident.setOperation("RECV").setStatus(Words.name(status)));
        complete(status, reason);
        qp.enterError("a receive failed earlier: " + reason.getSentence(), reason);
    }

    /** Flushes the held receive and the QP's own queue. Those of an SRQ are left to other QPs. */
    void flush() {
        while (holding || (setup.shared() == null && take())) {
            complete(WcStatus.WC_STATUS_WR_FLUSH_ERR, qp.flushReason());
        }
    }

    /** An SRQ gets a slot back only through a CQE, which the driver then removes as it cleans up after the QP. */
    void reset() {
        if (holding && setup.shared() != null) {
            complete(WcStatus.WC_STATUS_WR_FLUSH_ERR, null);
        }
        holding = false;
        cqe.inline = false;
    }
}
