package io.verbsim.agent.transport.ib;

import io.verbsim.agent.transport.Stats;
import io.verbsim.v1.WcStatus;
import io.verbsim.wire.Aeth;
import io.verbsim.wire.Frame;
import io.verbsim.wire.Psn;

/** The half of a QP that serves arriving requests. */
abstract sealed class Responder permits ConnectedResponder, UdResponder {
    final IbQp qp;
    final IbPort port;
    final Stats stats;
    final IbReceiveEngine receives;

    /** On RC it counts on without wrapping. UD has no use for it. */
    long expectedPsn;

    Responder(IbQp qp, IbPort port, IbReceiveEngine receives) {
        this.qp = qp;
        this.port = port;
        this.stats = port.physical.stats();
        this.receives = receives;
    }

    abstract void onRequest(Frame frame);

    /** Sends the responses that it owes, and returns whether it wants another turn. */
    boolean takeTurn() {
        return false;
    }

    /** Forgets what is in progress, and starts again from this PSN. */
    void restart(int psn) {
        expectedPsn = psn;
    }

    final int expectedPsn() {
        return Psn.wrap(expectedPsn);
    }

    /** UC and UD have no NAK. A fault in the QP's own receive ends the QP, and the sender's mistakes are dropped. */
    final void dropOrFail(Frame frame, Rejection rejection) {
        if (rejection.syndrome == Aeth.NAK_OPERATIONAL) {
            receives.failQp(rejection, frame.opcode(), frame.bth().psn());
        } else if (rejection.receiveStatus == WcStatus.WC_STATUS_LOC_LEN_ERR && receives.reportsShortReceive()) {
            receives.failQp(
                    new Rejection(rejection.syndrome, port.shortReceive, rejection.reason),
                    frame.opcode(),
                    frame.bth().psn());
        } else {
            port.drop(frame, rejection.reason);
        }
    }

    /** Whether {@link #takeTurn} has something to send. */
    boolean owesAnswer() {
        return false;
    }
}
