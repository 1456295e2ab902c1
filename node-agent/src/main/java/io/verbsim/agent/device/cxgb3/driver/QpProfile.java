package io.verbsim.agent.device.cxgb3.driver;

import io.verbsim.agent.device.cxgb3.format.QpLayout;
import io.verbsim.agent.device.cxgb3.format.QpStatus;
import io.verbsim.agent.device.cxgb3.format.WqeBuffer;
import io.verbsim.agent.device.driver.DriverContext;
import io.verbsim.agent.device.format.QpSpec;
import io.verbsim.agent.memory.Heap;

/**
 * What the parts of a QP's driver work with.
 *
 * @param draft where a WQE is put together, so that a refused request leaves no trace in the ring
 */
public record QpProfile(
        DriverContext context,
        QpSpec spec,
        QpStatus status,
        Cxgb3DriverCq sendCq,
        Cxgb3DriverCq recvCq,
        Regions regions,
        WqeBuffer draft) {
    Heap rings() {
        return context.rings();
    }

    public QpLayout layout() {
        return status.layout();
    }

    int number() {
        return layout().number();
    }

    boolean kernel() {
        return layout().kernel();
    }

    boolean runsRc() {
        return status.has(QpStatus.RUNS_RC);
    }

    Cxgb3DriverCq cq(boolean send) {
        return send ? sendCq : recvCq;
    }
}
