package io.verbsim.agent.transport.ib;

import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.agent.memory.Access;
import io.verbsim.agent.memory.Dma;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.agent.transport.Port;
import io.verbsim.agent.transport.QpSetup;
import io.verbsim.agent.transport.SendEngine;
import io.verbsim.agent.transport.TransportCause;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.WcStatus;
import io.verbsim.v1.WrOpcode;
import io.verbsim.wire.Frame;
import io.verbsim.wire.Opcode;
import io.verbsim.wire.Opcode.Extension;
import io.verbsim.wire.Psn;
import org.jspecify.annotations.Nullable;

/** What a requester does with a send WQE: fetch it, check it, send its packets, place its response, and complete it. */
final class IbSendEngine extends SendEngine {
    private static final int ATOMIC_LENGTH = Long.BYTES;

    private final IbQp qp;
    private final IbPort port;

    IbSendEngine(IbQp qp, IbPort port, Dma dma, QpSetup setup) {
        super(dma, setup);
        this.qp = qp;
        this.port = port;
    }

    boolean fetch(Request request) {
        if (!fetch(request.wqe)) {
            return false;
        }
        request.clear();
        WrOpcode opcode = request.wqe.opcode;
        if (request.wqe.defect != null) {
            request.fail(WcStatus.WC_STATUS_LOC_QP_OP_ERR, request.wqe.defect, Request.NO_PSN);
        } else if (!Operations.isAllowed(opcode, setup.service())) {
            request.fail(
                    WcStatus.WC_STATUS_LOC_QP_OP_ERR,
                    TransportCause.OPERATION_NOT_FOR_QP,
                    "a %s QP has no %s",
                    setup.service(),
                    Words.name(opcode));
        } else if (!isLocal(opcode)) {
            request.awaitsData =
                    !Operations.packet(opcode, setup.service(), true, true).carriesPayload();
            checkLength(request);
        }
        return true;
    }

    /** Gives a sound request its PSNs. One that only changes a key is carried out here. */
    void start(Request request, long psn) {
        request.started = true;
        request.firstPsn = psn;
        request.endPsn = psn;
        boolean local = isLocal(request.wqe.opcode);
        try {
            if (local) {
                changeKey(request.wqe);
                return;
            }
            request.data.open(request.wqe.data, request.awaitsData ? Access.LOCAL_WRITE : Access.LOCAL_READ);
            if (!request.awaitsData) {
                dma.check(request.data);
            }
            request.endPsn += request.wqe.prebuilt ? 1 : qp.packets(request.length());
        } catch (MemoryFault fault) {
            request.fail(
                    local ? WcStatus.WC_STATUS_MW_BIND_ERR : WcStatus.WC_STATUS_LOC_PROT_ERR,
                    fault.reason(),
                    Request.NO_PSN);
        }
    }

    /** Sends the request's packet with this PSN. If its memory has gone, marks the request as failed instead. */
    void transmit(Request request, long psn, boolean ackRequest) {
        SendWqe wqe = request.wqe;
        long offset = (psn - request.firstPsn) * qp.mtu();
        Opcode opcode =
                Operations.packet(wqe.opcode, setup.service(), psn == request.firstPsn, psn + 1 == request.endPsn);
        int length = opcode.carriesPayload() ? request.payloadLength(psn, qp.mtu()) : 0;
        Frame frame = setup.service() == Opcode.Service.UD
                ? beginDatagram(wqe, opcode, psn, length)
                : qp.begin(opcode, psn, length);
        boolean consumesReceive = opcode.operation() == Opcode.Operation.SEND || opcode.has(Extension.IMMEDIATE);
        frame.bth().ackRequest(ackRequest).solicited(wqe.solicited && opcode.isLast() && consumesReceive);
        if (opcode.has(Extension.RETH)) {
            // Past the first PSN this is a read that resumes where its responses stopped.
            frame.reth().address(wqe.remoteAddress + offset).rkey(wqe.rkey).dmaLength((int)
                    (request.length() - offset));
        }
        if (opcode.has(Extension.ATOMIC_ETH)) {
            frame.atomic()
                    .address(wqe.remoteAddress)
                    .rkey(wqe.rkey)
                    .swapOrAdd(wqe.swapOrAdd)
                    .compare(opcode == Opcode.RC_FETCH_ADD ? 0 : wqe.compare);
        }
        if (opcode == Opcode.RC_MASKED_COMPARE_SWAP) {
            frame.atomic().swapMask(wqe.swapMask).compareMask(wqe.compareMask);
        }
        if (opcode.has(Extension.IMMEDIATE) || opcode.has(Extension.IETH)) {
            frame.trailer(opcode.has(Extension.IETH) ? wqe.invalidateKey : wqe.immediate);
        }
        try {
            dma.read(request.data.seek(offset), frame.buffer(), frame.payloadOffset(), length);
            port.send(frame);
        } catch (MemoryFault fault) {
            request.fail(WcStatus.WC_STATUS_LOC_PROT_ERR, fault.reason(), psn);
        }
    }

    /** Takes the response with this PSN to a read or an atomic, or else marks the request as failed. */
    void place(Request request, long psn, Frame response) {
        Reason badResponse = badResponse(request, psn, response);
        if (badResponse != null) {
            request.fail(WcStatus.WC_STATUS_BAD_RESP_ERR, badResponse, psn);
            return;
        }
        try {
            if (request.wqe.isRead()) {
                request.data.seek((psn - request.firstPsn) * qp.mtu());
                dma.write(request.data, response.buffer(), response.payloadOffset(), response.payloadLength());
            } else {
                // The value is big-endian on the wire, and in the host's order in memory.
                dma.write(request.data, port.word.setLongLE(0, response.original()), 0, ATOMIC_LENGTH);
            }
        } catch (MemoryFault fault) {
            request.fail(WcStatus.WC_STATUS_LOC_PROT_ERR, fault.reason(), psn);
            return;
        }
        if (response.opcode().isLast() && request.wqe.opcode == WrOpcode.WR_OPCODE_RDMA_READ_WITH_INV) {
            try {
                invalidate(request.wqe);
            } catch (MemoryFault fault) {
                request.fail(WcStatus.WC_STATUS_MW_BIND_ERR, fault.reason(), psn);
            }
        }
    }

    /** Writes the completion, if the request asked for one or failed. A failure then changes the QP's state. */
    void complete(Request request) {
        Reason failure = request.failure;
        if (failure == null) {
            if (request.wqe.signaled) {
                complete(request.wqe, WcStatus.WC_STATUS_SUCCESS, null);
            }
            return;
        }
        IncidentRecord.Builder incident = qp.incident(IncidentKind.INCIDENT_KIND_COMPLETION, failure)
                .setOperation(Words.name(request.wqe.opcode))
                .setStatus(Words.name(request.status));
        IncidentRecord reason = qp.record(
                request.failedPsn == Request.NO_PSN ? incident : incident.setPsn(Psn.wrap(request.failedPsn)));
        complete(request.wqe, request.status, reason);
        qp.onSendFailed(reason);
    }

    void flush(SendWqe wqe) {
        complete(wqe, WcStatus.WC_STATUS_WR_FLUSH_ERR, qp.flushReason());
    }

    /** Flushes the WQEs that have not been fetched. */
    void flushPosted() {
        SendWqe wqe = new SendWqe();
        while (fetch(wqe)) {
            flush(wqe);
        }
    }

    private void checkLength(Request request) {
        long length = request.length();
        Reason tooLong = port.setup.tooLong(length);
        if (request.awaitsData && !request.wqe.isRead() && length != ATOMIC_LENGTH) {
            request.fail(
                    WcStatus.WC_STATUS_LOC_LEN_ERR,
                    TransportCause.BAD_MESSAGE_LENGTH,
                    "an atomic returns 8 bytes, but its list holds %d",
                    length);
        } else if (setup.service() == Opcode.Service.UD && length > Port.MAX_MTU) {
            request.fail(
                    WcStatus.WC_STATUS_LOC_LEN_ERR,
                    TransportCause.BAD_MESSAGE_LENGTH,
                    "a datagram holds at most %d bytes, not %d",
                    Port.MAX_MTU,
                    length);
        } else if (tooLong != null) {
            request.fail(WcStatus.WC_STATUS_LOC_LEN_ERR, tooLong, Request.NO_PSN);
        }
    }

    private @Nullable Reason badResponse(Request request, long psn, Frame response) {
        boolean read = request.wqe.isRead();
        int expected = read ? request.payloadLength(psn, qp.mtu()) : 0;
        if (request.awaitsData
                && read == (response.opcode().operation() == Opcode.Operation.READ_RESPONSE)
                && response.payloadLength() == expected
                && response.opcode().isLast() == (psn + 1 == request.endPsn)) {
            return null;
        }
        return Reason.of(
                TransportCause.BAD_RESPONSE,
                "it was answered by %s with %d bytes where %d were due at a path MTU of %d",
                response.opcode(),
                response.payloadLength(),
                expected,
                qp.mtu());
    }

    private Frame beginDatagram(SendWqe wqe, Opcode opcode, long psn, int length) {
        Frame frame = qp.metered(port.begin(wqe.destination, setup.number(), wqe.remoteQp & Psn.MASK, opcode, length));
        frame.bth().psn(Psn.wrap(psn));
        // A Q_Key with its top bit set stands for the QP's own.
        frame.deth().qkey(wqe.qkey < 0 ? qp.context().qkey() : wqe.qkey).sourceQp(setup.number());
        return frame;
    }
}
