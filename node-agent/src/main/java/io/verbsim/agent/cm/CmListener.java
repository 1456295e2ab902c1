package io.verbsim.agent.cm;

import io.verbsim.runtime.incident.Reason;
import java.util.function.BiConsumer;

/** A port at which the node takes requests. Each has a place in the backlog until it is answered or withdrawn. */
public final class CmListener {
    private final int id;
    private final int port;
    private final int backlog;
    final BiConsumer<CmListener, CmId> onRequest;
    int unanswered;

    CmListener(int id, int port, int backlog, BiConsumer<CmListener, CmId> onRequest) {
        this.id = id;
        this.port = port;
        this.backlog = backlog;
        this.onRequest = onRequest;
    }

    public int id() {
        return id;
    }

    public int port() {
        return port;
    }

    int room() {
        return backlog - unanswered;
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
