package io.verbsim.runtime.incident;

/** A stable reason code. Each layer has an enum of them, and docs/errors.md lists them all. */
public interface Cause {
    String name();
}
