package io.verbsim.agent.device;

import io.verbsim.agent.device.adapter.IwarpQp;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpCap;
import io.verbsim.v1.QpState;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.RingRecord;
import io.verbsim.v1.SendWr;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The software end of a QP's rings. */
public interface DriverQp {
    QpCap granted();

    /** The sends that hold a slot, for looking at only. */
    WorkQueue outstandingSends();

    /** The same for its own receive queue. */
    WorkQueue outstandingReceives();

    /** Up to so many of the latest WQEs of each of its own rings, read from their memory. */
    List<RingRecord> dump(int limit);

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

    /** Null unless the device speaks iWARP. */
    default @Nullable IwarpQp iwarp() {
        return null;
    }

    /** Removes the QP's CQEs and frees its rings. */
    void destroy();
}
