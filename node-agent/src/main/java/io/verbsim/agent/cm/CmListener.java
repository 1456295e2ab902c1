package io.verbsim.agent.cm;

/** A port at which a context takes requests. */
final class CmListener {
    private final CmVerbs owner;
    private final int id;
    private final int port;
    private final int backlog;
    private int unanswered;

    CmListener(CmVerbs owner, int id, int port, int backlog) {
        this.owner = owner;
        this.id = id;
        this.port = port;
        this.backlog = backlog;
    }

    int id() {
        return id;
    }

    int port() {
        return port;
    }

    int backlog() {
        return backlog;
    }

    int room() {
        return backlog - unanswered;
    }

    boolean full() {
        return room() <= 0;
    }

    /** Makes the id of a request, which takes a place in the backlog until it is answered or withdrawn. */
    CmId admit() {
        unanswered++;
        return owner.newConnection();
    }

    void onAnswered() {
        unanswered--;
    }
}
