package io.verbsim.agent.device.cxgb3.adapter;

import io.verbsim.agent.device.adapter.IwarpQp;
import io.verbsim.agent.device.cxgb3.format.CqEntry;
import io.verbsim.agent.device.cxgb3.format.InitSegment;
import io.verbsim.agent.device.cxgb3.format.QpLayout;
import io.verbsim.agent.device.cxgb3.format.RdmaOp;
import io.verbsim.agent.device.cxgb3.format.RequestSegment;
import io.verbsim.agent.device.cxgb3.format.TerminateSegment;
import io.verbsim.agent.device.cxgb3.format.WqeBuffer;
import io.verbsim.agent.device.cxgb3.format.WqeHeader;

/** Writes the work requests of a connection that bypass the ring, as the kernel driver hands them to the firmware. */
final class ControlMessages {
    private ControlMessages() {}

    static WqeBuffer init(QpLayout qp, IwarpQp.Settings settings, int earlyReceives) {
        WqeBuffer message = new WqeBuffer();
        message.header.writeMessage(WqeHeader.INIT, 0, InitSegment.FLITS, settings.tid());
        message.init.write(qp, settings, earlyReceives);
        return message;
    }

    /** Tells the responder that it may send, which MPA forbids until the initiator has. */
    static WqeBuffer openingRead(int tid) {
        WqeBuffer message = new WqeBuffer();
        message.header.writeMessage(WqeHeader.READ, 0, RequestSegment.READ_FLITS, tid);
        message.request.write(RdmaOp.READ_REQUEST, false, CqEntry.OPENING_STAG);
        message.request.address(CqEntry.OPENING_STAG);
        message.sink.write(CqEntry.OPENING_STAG, 0, CqEntry.OPENING_STAG);
        return message;
    }

    static WqeBuffer terminate(int tid, int control) {
        WqeBuffer message = new WqeBuffer();
        message.header.writeMessage(WqeHeader.SEND, WqeHeader.COMPLETION | WqeHeader.NOTIFY, 0, tid);
        message.request.write(RdmaOp.TERMINATE, false, 0);
        message.sendGather.write(TerminateSegment.LENGTH, 0);
        message.terminate.write(control);
        return message;
    }
}
