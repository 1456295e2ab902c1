package io.verbsim.agent.device;

import io.verbsim.v1.RecvWr;
import java.util.List;

/** The software end of a shared receive queue. */
public interface DriverSrq {
    int maxWr();

    int maxSge();

    /** As {@link DriverQp#postSend}. */
    void postRecv(List<RecvWr> requests);

    void destroy();
}
