package io.verbsim.fabric.diagnosis;

import io.verbsim.runtime.incident.Cause;

/** Why a question to the fabric was turned down. */
public enum DiagnosisCause implements Cause {
    /** Explain was given no completion. */
    NO_COMPLETION
}
