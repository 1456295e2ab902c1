package io.verbsim.agent.device.driver;

import io.verbsim.agent.device.dump.QueueView;
import io.verbsim.agent.device.format.Layout;
import io.verbsim.v1.RecvWr;
import java.util.List;

/** The software end of a shared receive queue. */
public interface DriverSrq extends WqeSlots, QueueView.OfSrq {
    Layout.OfSrq layout();

    /** As {@link DriverQp#postSend}. */
    void postRecv(List<RecvWr> requests);

    void destroy();
}
