package io.verbsim.sdk;

import io.verbsim.v1.Command;
import io.verbsim.v1.SessionRequest;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Numbers a session's commands, cuts them into batches, and keeps them until the agent has confirmed them.
 *
 * <p>Batching follows Nagle, so it needs no timer. After any word from the agent one batch of quiet commands goes at
 * once. So does a second, which asks for a reply. Further commands gather until that reply, a full batch, or a caller
 * who is about to wait. Guarded by the session's monitor.
 */
final class Outbox {
    /** The protocol's limit on a batch, less the framing of one command. */
    static final int MAX_COMMAND_BYTES = (4 << 20) - 8;

    /** About what a command's objects take on the heap, so that one weight bounds both count and size. */
    private static final int COMMAND_OVERHEAD = 256;

    private static final int BATCH_WEIGHT = 512 << 10;
    private static final int WINDOW_WEIGHT = 4 << 20;

    private final Deque<Command> unsent = new ArrayDeque<>();
    private final Deque<Batch> unconfirmed = new ArrayDeque<>();
    private long sent;
    private long confirmed;
    private long unsentWeight;
    private long quietWeight;
    private long weightSinceReplyAsked;
    private boolean urgent;
    private boolean unanswered;
    private boolean gathering;

    /** Returns the command's number. */
    long add(Command command) {
        if (command.getSerializedSize() > MAX_COMMAND_BYTES) {
            throw new IllegalArgumentException(
                    "One call can carry 4 MiB, but this one takes " + command.getSerializedSize() + " bytes.");
        }
        unsent.add(command);
        unsentWeight += weight(command);
        if (command.getQuiet()) {
            quietWeight += weight(command);
        } else {
            urgent = true;
        }
        return sent + unsent.size();
    }

    /** Only quiet commands count: the others are bounded by the threads that wait for them. */
    boolean full() {
        return quietWeight >= WINDOW_WEIGHT;
    }

    boolean settled() {
        return unsent.isEmpty() && confirmed == sent;
    }

    /** Nothing more is worth waiting for. */
    void urge() {
        urgent = !unsent.isEmpty();
    }

    boolean due() {
        return !unsent.isEmpty() && (urgent || !gathering || unsentWeight >= BATCH_WEIGHT);
    }

    SessionRequest takeBatch() {
        SessionRequest.Builder batch = SessionRequest.newBuilder();
        long total = 0;
        long quiet = 0;
        int lastQuiet = -1;
        while (!unsent.isEmpty() && (total == 0 || total + weight(unsent.element()) <= BATCH_WEIGHT)) {
            Command command = unsent.remove();
            total += weight(command);
            if (command.getQuiet()) {
                quiet += weight(command);
                lastQuiet = batch.getCommandsCount();
            }
            batch.addCommands(command);
        }
        unsentWeight -= total;
        urgent &= !unsent.isEmpty();
        if (lastQuiet >= 0) {
            weightSinceReplyAsked += quiet;
            if (unanswered || weightSinceReplyAsked >= BATCH_WEIGHT) {
                batch.setCommands(
                        lastQuiet, batch.getCommands(lastQuiet).toBuilder().setQuiet(false));
                weightSinceReplyAsked = 0;
                gathering = true;
            }
            unanswered = true;
        }
        SessionRequest request = batch.build();
        unconfirmed.add(new Batch(sent + 1, request, quiet));
        sent += request.getCommandsCount();
        return request;
    }

    void heardFromAgent() {
        unanswered = false;
        gathering = false;
    }

    /** A reply shows that all commands up to its own have taken effect. Returns that command if it was still kept. */
    @Nullable
    Command confirm(long number) {
        confirmed = Math.max(confirmed, number);
        Command command = null;
        while (!unconfirmed.isEmpty() && unconfirmed.element().first <= number) {
            Batch batch = unconfirmed.element();
            long last = batch.first + batch.request.getCommandsCount() - 1;
            if (number <= last) {
                command = batch.request.getCommands((int) (number - batch.first));
            }
            if (number < last) {
                break;
            }
            quietWeight -= unconfirmed.remove().quietWeight;
        }
        return command;
    }

    private static int weight(Command command) {
        return command.getSerializedSize() + COMMAND_OVERHEAD;
    }

    private record Batch(long first, SessionRequest request, long quietWeight) {}
}
