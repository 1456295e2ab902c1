package io.verbsim.agent.device.driver;

import io.verbsim.agent.device.format.EncodedAh;
import io.verbsim.agent.device.format.QpSpec;
import io.verbsim.wire.AddressVector;
import org.jspecify.annotations.Nullable;

/**
 * One node's Java driver, which allocates the rings of each queue. Callers have checked sizes against the device's
 * attributes; it refuses the rest.
 */
public interface Driver {
    DriverCq createCq(DriverContext context, int number, int entries);

    DriverSrq createSrq(DriverContext context, int number, int maxWr, int maxSge);

    DriverQp createQp(DriverContext context, QpSpec spec, Attached attached);

    EncodedAh createAh(DriverContext context, int pd, AddressVector destination);

    /** The queues of this driver that a QP uses. */
    record Attached(
            DriverCq sendCq, DriverCq recvCq, @Nullable DriverSrq srq) {}
}
