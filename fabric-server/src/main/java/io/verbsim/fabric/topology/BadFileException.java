package io.verbsim.fabric.topology;

/** A fabric file cannot be used. The message is one sentence with the file, the line and the cause. */
public final class BadFileException extends IllegalArgumentException {
    private static final long serialVersionUID = 1;

    public BadFileException(String message) {
        super(message);
    }
}
