package io.verbsim.sdk;

/** A work request completed in error, and {@link Completion#orThrow} was asked to say so. */
public final class RequestFailedException extends VerbsimException {
    private final transient Completion completion;

    RequestFailedException(Completion completion) {
        super(completion.toString(), null);
        this.completion = completion;
    }

    /** The failure, with its status and reason. {@link Cluster#explain(Completion)} takes it. */
    public Completion completion() {
        return completion;
    }
}
