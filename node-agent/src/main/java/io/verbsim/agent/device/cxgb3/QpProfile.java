package io.verbsim.agent.device.cxgb3;

import io.verbsim.agent.device.DriverContext;
import io.verbsim.agent.device.QpSpec;
import io.verbsim.agent.memory.Heap;

/**
 * What the parts of a QP's driver work with.
 *
 * @param draft where a WQE is put together, so that a refused request leaves no trace in the ring
 */
record QpProfile(
        DriverContext context, QpSpec spec, QpLayout layout, Stags stags, WqeBuffer draft, Registers.OfQp adapter) {
    Heap rings() {
        return context.rings();
    }

    int number() {
        return layout.number();
    }

    boolean kernel() {
        return layout.kernel();
    }

    Cxgb3DriverCq cq(boolean send) {
        return (Cxgb3DriverCq) (send ? spec.sendCq() : spec.recvCq());
    }
}
