package io.verbsim.agent.device.mlx4.format;

import io.verbsim.v1.ErrorNumber;

/** Which of the two real drivers a QP follows, where they differ. */
public enum Flavour {
    USER(ErrorNumber.ERROR_NUMBER_ENOMEM),
    KERNEL(ErrorNumber.ERROR_NUMBER_EINVAL);

    private final ErrorNumber tooManySges;

    Flavour(ErrorNumber tooManySges) {
        this.tooManySges = tooManySges;
    }

    public ErrorNumber tooManySges() {
        return tooManySges;
    }
}
