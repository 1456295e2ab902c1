package io.verbsim.sdk;

/** The connection manager could not make a connection. */
public final class ConnectionFailedException extends VerbsimException {
    private final transient ConnectionEvent event;

    ConnectionFailedException(String connection, ConnectionEvent event) {
        super("Could not establish " + connection + ": " + event, null);
        this.event = event;
    }

    /** The event that ended the attempt, with the private data of a reject. */
    public ConnectionEvent event() {
        return event;
    }
}
