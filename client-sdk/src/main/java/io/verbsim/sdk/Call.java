package io.verbsim.sdk;

import io.verbsim.v1.Command;
import io.verbsim.v1.Reply;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A command whose sender waits for the reply. Guarded by the session's monitor. */
final class Call<T> {
    final Command command;

    @Nullable
    Reply reply;

    private final Function<Reply, T> result;
    private @Nullable T value;

    Call(Command command, Function<Reply, T> result) {
        this.command = command;
        this.result = result;
    }

    void complete(Reply reply) {
        this.reply = reply;
        if (!reply.hasRefusal()) {
            value = result.apply(reply);
        }
    }

    T outcome(String node) {
        if (value == null) {
            throw Refusals.of(node, command, Objects.requireNonNull(reply).getRefusal(), " was");
        }
        return value;
    }
}
