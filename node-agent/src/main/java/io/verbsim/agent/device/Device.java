package io.verbsim.agent.device;

import io.verbsim.agent.device.adapter.Adapter;
import io.verbsim.agent.device.driver.Driver;
import org.jspecify.annotations.Nullable;

/**
 * The two halves of one node's device.
 *
 * @param lender the device whose rings carry QP 1, if this one has no datagrams
 */
public record Device(
        Adapter adapter, Driver driver, @Nullable Device lender) {
    public Device(Adapter adapter, Driver driver) {
        this(adapter, driver, null);
    }

    /** The device whose rings carry QP 1 for the connection manager. */
    public Device forManagement() {
        return lender == null ? this : lender;
    }
}
