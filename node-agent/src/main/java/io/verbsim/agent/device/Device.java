package io.verbsim.agent.device;

import io.verbsim.agent.memory.KeyScheme;
import io.verbsim.v1.DeviceAttr;
import io.verbsim.wire.AddressVector;
import java.util.Optional;

/**
 * One node's device. It makes both ends of each queue, as a real driver does when it allocates a ring and tells the
 * firmware where it is. Callers have checked sizes against {@link #attributes}; a device refuses the rest.
 */
public interface Device extends Queues {
    /** The limits and capabilities, without the node GUID. */
    DeviceAttr attributes();

    default DeviceTraits traits() {
        return DeviceTraits.USUAL;
    }

    /** Whether a QP that fails flushes its queues without waiting for {@link DriverContext#moveToError}. */
    default boolean flushesByItself() {
        return true;
    }

    /** For the node's one key table. */
    default KeyScheme keyScheme() {
        return KeyScheme.USUAL;
    }

    /** The device whose rings carry QP 1 for the connection manager: this one, unless it has no datagrams. */
    default Device forManagement() {
        return this;
    }

    /** The lowest number that an ordinary QP may have. */
    int firstQpNumber();

    /** Empty unless the device serves programs that bring their own driver. */
    default Optional<UserAbi> userAbi() {
        return Optional.empty();
    }

    DriverAh createAh(DriverContext context, int pd, AddressVector destination);

    /** The two ends of one queue. */
    record Ends<D, A>(D driver, A adapter) {}
}
