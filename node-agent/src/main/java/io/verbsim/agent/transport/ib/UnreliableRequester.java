package io.verbsim.agent.transport.ib;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.agent.transport.Port;
import io.verbsim.agent.transport.TransportCause;
import io.verbsim.v1.QpState;
import io.verbsim.v1.WcStatus;
import io.verbsim.wire.Defect;
import io.verbsim.wire.Ethernet;
import io.verbsim.wire.Frame;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.PortAddress;
import io.verbsim.wire.Psn;

/** The requester of UC and UD: a request is complete once its last packet has left. */
final class UnreliableRequester implements Requester {
    private final Qp qp;
    private final IbPort port;
    private final IbSendEngine sends;
    private final Request request = new Request();
    private boolean busy;
    private long psn;

    UnreliableRequester(Qp qp, IbPort port, IbSendEngine sends) {
        this.qp = qp;
        this.port = port;
        this.sends = sends;
    }

    @Override
    public boolean takeTurn() {
        for (int step = 0; step < Port.PACKETS_PER_TURN; step++) {
            if (!busy && (qp.state() != QpState.QP_STATE_RTS || !sends.fetch(request))) {
                return false;
            }
            busy = true;
            if (request.failure == null && !request.started) {
                if (!sends.owner().mayStart()) {
                    return false;
                }
                sends.start(request, psn);
            }
            if (request.failure == null && psn < request.endPsn) {
                if (qp.context().destQp() == QpContext.UNCONNECTED && qp.mustWait(request.wqe.destination)) {
                    return false;
                }
                if (qp.isThrottled()) {
                    return false;
                }
                if (request.wqe.prebuilt) {
                    transmitPrebuilt();
                } else {
                    sends.transmit(request, psn, false);
                }
                psn++;
            }
            if (request.failure != null || psn == request.endPsn) {
                busy = false;
                sends.complete(request);
            }
            if (qp.takesTurnsByPacket() && port.physical.pacer().turnIsOver()) {
                break;
            }
        }
        return true;
    }

    @Override
    public boolean drained() {
        return !busy;
    }

    @Override
    public void flush() {
        if (busy) {
            busy = false;
            sends.flush(request.wqe);
        }
    }

    @Override
    public void restart(int psn) {
        this.busy = false;
        this.psn = psn;
    }

    @Override
    public int nextPsn() {
        return Psn.wrap(psn);
    }

    /** Sends a frame that the driver built, adding the port's LID, the pad and the checksums. */
    private void transmitPrebuilt() {
        PortAddress address = port.physical.address();
        boolean ethernet = address.linkLayer() == LinkLayer.ETHERNET;
        int length = (int) request.length();
        int pad = (ethernet ? Ethernet.LENGTH - length : -length) & 3;
        ByteBuf buffer = port.frameBuffer(length);
        try {
            sends.dma.read(request.data, buffer, buffer.writerIndex(), length);
        } catch (MemoryFault fault) {
            request.fail(WcStatus.WC_STATUS_LOC_PROT_ERR, fault.reason(), Request.NO_PSN);
            return;
        }
        Frame frame = new Frame();
        Defect defect = frame.parse(
                address.linkLayer(),
                buffer,
                buffer.writerIndex(),
                length + pad + Frame.ICRC_LENGTH + (ethernet ? 0 : Frame.VCRC_LENGTH));
        if (defect != null) {
            request.fail(
                    WcStatus.WC_STATUS_LOC_QP_OP_ERR,
                    TransportCause.BAD_FRAME,
                    "the frame in the WQE cannot be sent: %s",
                    defect.clause());
            return;
        }
        if (!ethernet) {
            frame.lrh().source(address.lid());
        }
        port.send(frame);
    }
}
