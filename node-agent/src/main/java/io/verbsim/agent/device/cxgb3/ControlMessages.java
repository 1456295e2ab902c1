package io.verbsim.agent.device.cxgb3;

import io.verbsim.agent.device.adapter.IwarpQp;

/** Writes the messages of a connection that bypass the ring. */
final class ControlMessages {
    private final QpProfile qp;
    private final WqeBuffer draft;
    private int tid;

    ControlMessages(QpProfile qp) {
        this.qp = qp;
        this.draft = qp.draft();
    }

    void sendInit(IwarpQp.Settings settings, int earlyReceives) {
        tid = settings.tid();
        draft.clear();
        draft.header.writeMessage(WqeHeader.INIT, 0, InitSegment.FLITS, tid);
        draft.init.write(qp.layout(), settings, earlyReceives);
        send(InitSegment.FLITS);
    }

    /** Tells the responder that it may send, which MPA forbids until the initiator has. */
    void sendOpeningRead() {
        draft.clear();
        draft.header.writeMessage(WqeHeader.READ, 0, RequestSegment.READ_FLITS, tid);
        draft.request.write(RdmaOp.READ_REQUEST, false, CqEntry.OPENING_STAG);
        draft.request.address(CqEntry.OPENING_STAG);
        draft.sink.write(CqEntry.OPENING_STAG, 0, CqEntry.OPENING_STAG);
        send(RequestSegment.READ_FLITS);
    }

    void sendTerminate(int control) {
        draft.clear();
        draft.header.writeMessage(WqeHeader.SEND, WqeHeader.COMPLETION | WqeHeader.NOTIFY, 0, tid);
        draft.request.write(RdmaOp.TERMINATE, false, 0);
        draft.sendGather.write(TerminateSegment.LENGTH, 0);
        draft.terminate.write(control);
        send(TerminateSegment.MESSAGE_FLITS);
    }

    private void send(int flits) {
        qp.adapter().send(draft.bytes, flits * WqeHeader.FLIT);
    }
}
