package io.verbsim.agent.device;

import io.verbsim.v1.QpCap;
import io.verbsim.v1.QpType;
import io.verbsim.v1.WrOpcode;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A QP to be created.
 *
 * @param number QP 0 and QP 1 are the special UD QPs
 * @param operations those that will be posted; never empty
 */
public record QpSpec(
        int number,
        QpType type,
        int pd,
        QpCap cap,
        boolean signalAll,
        Set<WrOpcode> operations,
        DriverCq sendCq,
        DriverCq recvCq,
        @Nullable DriverSrq srq) {}
