package io.verbsim.agent.device.driver;

import io.verbsim.agent.device.dump.QueueView;
import io.verbsim.agent.device.format.Layout;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpState;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.SendWr;
import java.util.List;

/** The software end of a QP's rings. */
public interface DriverQp extends QueueView.OfQp {
    Layout.OfQp layout();

    /** The sends that hold a slot, for looking at only. */
    WorkQueue sends();

    /** The same for its own receive queue. */
    WorkQueue receives();

    /**
     * Writes the requests into the send queue and rings the doorbell.
     *
     * @throws Refused with the index of the first bad request; those before it stay posted
     */
    void postSend(List<SendWr> requests);

    /** As {@link #postSend}, for the receive queue. */
    void postRecv(List<RecvWr> requests);

    /** The QP has moved between states, or changed attributes. A move to RESET removes its CQEs from the CQs. */
    void onModified(QpState from, QpAttr now);

    /** Removes the QP's CQEs and frees its rings. */
    void destroy();

    @Override
    default int outstandingSends() {
        return sends().outstanding();
    }

    @Override
    default int outstandingReceives() {
        return receives().outstanding();
    }

    @Override
    default boolean fullOfUnsignaled() {
        return sends().full() && sends().unsignaled() == sends().outstanding();
    }
}
