package io.verbsim.agent.transport.ib;

import io.verbsim.agent.transport.Stat;
import io.verbsim.agent.transport.TransportCause;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.wire.Frame;
import io.verbsim.wire.Grh;
import io.verbsim.wire.Ipv4;
import io.verbsim.wire.LinkLayer;

/** The UD responder. A datagram lands 40 bytes into a receive, after the room for its GRH. */
final class UdResponder extends Responder {
    UdResponder(IbQp qp, IbPort port, IbReceiveEngine receives) {
        super(qp, port, receives);
    }

    @Override
    void onRequest(Frame frame) {
        int qkey = qp.context().qkey();
        if (frame.deth().qkey() != qkey) {
            port.drop(
                    frame,
                    Reason.of(
                            TransportCause.WRONG_QKEY,
                            "the datagram has Q_Key 0x%x, but QP %d has 0x%x",
                            frame.deth().qkey(),
                            qp.number(),
                            qkey));
        } else if (!receives.take()) {
            stats.count(Stat.OUT_OF_BUFFER);
            port.drop(frame, receives.noneReason());
        } else {
            try {
                place(frame);
            } catch (Rejection rejection) {
                dropOrFail(frame, rejection);
            }
        }
    }

    private void place(Frame frame) {
        int length = Grh.LENGTH + frame.payloadLength();
        receives.requireRoom(length);
        if (frame.linkLayer() == LinkLayer.ETHERNET) {
            // RoCEv2 over IPv4 puts the IP header into the second half, and leaves the first undefined.
            receives.scatter(
                    Grh.LENGTH - Ipv4.LENGTH, frame.buffer(), frame.ip().offset(), Ipv4.LENGTH, true);
        } else if (frame.hasGrh()) {
            receives.scatter(0, frame.buffer(), frame.grh().offset(), Grh.LENGTH, true);
        }
        receives.scatter(Grh.LENGTH, frame.buffer(), frame.payloadOffset(), frame.payloadLength(), true);
        receives.complete(frame, length);
    }
}
