package io.verbsim.agent.cm;

import io.verbsim.runtime.incident.Reason;
import java.util.function.Consumer;

/** Takes the requests for a port. Each has a place in the backlog until its id leaves it. */
public final class CmListener {
    private final int port;
    final Consumer<CmId> onRequest;
    private int backlog;
    int waiting;

    /** The consumer gets the new id of each request, and becomes its owner. */
    public CmListener(int port, int backlog, Consumer<CmId> onRequest) {
        this.port = port;
        this.backlog = backlog;
        this.onRequest = onRequest;
    }

    public void backlog(int length) {
        backlog = length;
    }

    int room() {
        return backlog - waiting;
    }

    Reason backlogFull(String what, Object from) {
        return Reason.of(
                CmCause.BACKLOG_FULL,
                "a %s from %s found the backlog of %d at port %d full",
                what,
                from,
                backlog,
                port);
    }
}
