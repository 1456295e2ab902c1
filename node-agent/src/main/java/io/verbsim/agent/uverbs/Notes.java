package io.verbsim.agent.uverbs;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.check.Checker;
import io.verbsim.agent.device.adapter.UserAbi;
import io.verbsim.agent.device.format.Doorbells;
import io.verbsim.agent.verbs.Checks;
import io.verbsim.agent.verbs.Context;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.local.LocalMessage;
import io.verbsim.runtime.local.Protocol;
import io.verbsim.v1.IncidentRecord;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Takes the messages of a program that get no answer. They may come at any time, also in the middle of a command. */
final class Notes {
    private final Context context;
    private final UserAbi abi;
    private final Events events;
    private final Consumer<IncidentRecord.Builder> incidents;
    private final @Nullable Trace trace;
    private boolean exiting;

    Notes(Context context, UserAbi abi, Events events, Consumer<IncidentRecord.Builder> incidents) {
        this.context = context;
        this.abi = abi;
        this.events = events;
        this.incidents = incidents;
        Checker checker = context.checker();
        trace = checker == null ? null : new Trace(checker);
    }

    /** Whether the program has called exit. */
    boolean exiting() {
        return exiting;
    }

    /** Returns whether the message was a note. */
    @SuppressWarnings("EnumOrdinal") // The library numbers the kinds in the same order.
    boolean take(LocalMessage note) {
        ByteBuf body = note.body();
        try {
            switch (note.kind()) {
                case Protocol.DOORBELL -> context.ring(note.value(), abi.readDoorbell(body));
                case Protocol.RECEIVED -> context.ring(Doorbells.RECEIVES_POSTED, note.value());
                case Protocol.LOOK_AT_QPS -> context.qps().onPosted();
                case Protocol.DRIVER_REFUSED ->
                    incidents.accept(new DriverRefusal(context, note.value(), body).incident());
                case Protocol.FAILURE_POLLED ->
                    context.qps()
                            .get(note.value())
                            .onFailurePolled(sized(body, Long.BYTES).readLongLE());
                case Protocol.DESTROYED ->
                    events.onGone(
                            Events.Kind.values()[
                                    Checks.atMost(
                                            "the kind", sized(body, 1).readByte(), Events.Kind.values().length - 1)],
                            note.value());
                case Protocol.EXITING -> exiting = true;
                default -> {
                    return trace != null && trace.take(note);
                }
            }
        } catch (Refused late) {
            // Another thread has destroyed the object since, and a note has nobody to be refused to.
        }
        return true;
    }

    private static ByteBuf sized(ByteBuf body, int length) {
        Checks.inRange("the length of a note", body.readableBytes(), length, length);
        return body;
    }
}
