package io.verbsim.sdk;

import io.verbsim.v1.Command;
import java.util.concurrent.atomic.AtomicBoolean;

/** The agent's number for an object. Numbers mean nothing in another context or after a close, so both are checked. */
final class Handle {
    final Session session;
    final int number;

    private final String name;
    private final AtomicBoolean open = new AtomicBoolean(true);

    Handle(Session session, String kind, int number) {
        this(session, number, kind + " " + Integer.toUnsignedString(number));
    }

    Handle(Session session, int number, String name) {
        this.session = session;
        this.number = number;
        this.name = name + " on " + session.node;
    }

    int use() {
        if (!open.get()) {
            throw new IllegalStateException(name + " is closed.");
        }
        return number;
    }

    int useIn(Session user) {
        if (user != session) {
            throw new IllegalArgumentException(name + " belongs to another context.");
        }
        return use();
    }

    void close(Command.Builder destroy) {
        close(destroy, () -> {});
    }

    /** A refusal leaves the object open. {@code forget} runs under the monitor, before the number can be used anew. */
    void close(Command.Builder destroy, Runnable forget) {
        if (!open.compareAndSet(true, false)) {
            return;
        }
        try {
            session.call(destroy, reply -> {
                forget.run();
                return reply;
            });
        } catch (RefusedException e) {
            open.set(true);
            throw e;
        } catch (IllegalStateException | UnavailableException e) {
            // The end of the context frees the object just as well.
            if (!session.ended()) {
                throw e;
            }
        }
    }

    @Override
    public String toString() {
        return name;
    }
}
