package io.verbsim.agent.device;

import io.verbsim.v1.RecvWr;
import io.verbsim.v1.RingRecord;
import java.util.List;

/** The software end of a shared receive queue. */
public interface DriverSrq extends ReceiveSlots {
    int maxWr();

    int maxSge();

    /** As {@link DriverQp#postSend}. */
    void postRecv(List<RecvWr> requests);

    /** How many receives hold a slot. Counting them may take a walk of the ring. */
    int outstanding();

    /** Up to so many of the latest WQEs, read from the ring. */
    RingRecord dump(int limit);

    void destroy();
}
