package io.verbsim.agent.device.mlx4;

import io.verbsim.agent.device.WorkRequests;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.ErrorNumber;

/** Which of the two real drivers a QP follows, where they differ. */
enum Flavour {
    USER(ErrorNumber.ERROR_NUMBER_ENOMEM),
    KERNEL(ErrorNumber.ERROR_NUMBER_EINVAL);

    private final ErrorNumber tooManySges;

    Flavour(ErrorNumber tooManySges) {
        this.tooManySges = tooManySges;
    }

    Refused tooManySges(int qpNumber, String operation, int count, int limit) {
        return WorkRequests.tooManySges(tooManySges, qpNumber, operation, count, limit);
    }
}
