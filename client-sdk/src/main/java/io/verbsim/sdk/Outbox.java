package io.verbsim.sdk;

import com.google.protobuf.MessageLite;
import io.verbsim.v1.Command;
import io.verbsim.v1.PostSendRequest;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.SessionRequest;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Numbers a session's commands, cuts them into batches, and keeps them until the agent has confirmed them.
 *
 * <p>Batching follows Nagle, so it needs no timer. After any word from the agent one batch of quiet commands goes at
 * once. So does a second, which asks for a reply. Further commands gather until that reply, a full batch, or a caller
 * who is about to wait. Single sends that follow each other to one QP share a command. Guarded by the session's monitor.
 */
final class Outbox {
    /** The protocol's limit on a batch, less the framing of one command. */
    static final int MAX_COMMAND_BYTES = (4 << 20) - 8;

    /** About what a command's objects take on the heap, so that one weight bounds both count and size. */
    private static final int COMMAND_OVERHEAD = 256;

    private static final int BATCH_WEIGHT = 512 << 10;
    private static final int WINDOW_WEIGHT = 4 << 20;

    private final Deque<Weighed> unsent = new ArrayDeque<>();
    private final Deque<Batch> unconfirmed = new ArrayDeque<>();
    /** The command after the unsent ones, while sends may still join it. */
    private PostSendRequest.@Nullable Builder run;

    private int runWeight;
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
        int weight = weigh(command);
        endRun();
        unsent.add(new Weighed(command, weight));
        unsentWeight += weight;
        if (command.getQuiet()) {
            quietWeight += weight;
        } else {
            urgent = true;
        }
        return sent + unsent.size();
    }

    /** Adds a quiet post of one request. */
    void add(int qpNumber, SendWr request) {
        int weight = weigh(request);
        if (run == null || run.getQpNum() != qpNumber || runWeight + weight > BATCH_WEIGHT) {
            endRun();
            run = PostSendRequest.newBuilder().setQpNum(qpNumber).setSeparately(true);
        }
        run.addWrs(request);
        runWeight += weight;
        unsentWeight += weight;
        quietWeight += weight;
    }

    private void endRun() {
        if (run != null) {
            unsent.add(new Weighed(
                    Command.newBuilder().setQuiet(true).setPostSend(run).build(), runWeight));
            run = null;
            runWeight = 0;
        }
    }

    /** Only quiet commands count: the others are bounded by the threads that wait for them. */
    boolean full() {
        return quietWeight >= WINDOW_WEIGHT;
    }

    boolean settled() {
        return unsentWeight == 0 && confirmed == sent;
    }

    /** Nothing more is worth waiting for. */
    void urge() {
        urgent = unsentWeight > 0;
    }

    boolean due() {
        return unsentWeight > 0 && (urgent || !gathering || unsentWeight >= BATCH_WEIGHT);
    }

    SessionRequest takeBatch() {
        endRun();
        SessionRequest.Builder batch = SessionRequest.newBuilder();
        long total = 0;
        long quiet = 0;
        int lastQuiet = -1;
        while (!unsent.isEmpty() && (total == 0 || total + unsent.element().weight <= BATCH_WEIGHT)) {
            Weighed next = unsent.remove();
            total += next.weight;
            if (next.command.getQuiet()) {
                quiet += next.weight;
                lastQuiet = batch.getCommandsCount();
            }
            batch.addCommands(next.command);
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

    private static int weigh(MessageLite call) {
        int size = call.getSerializedSize();
        if (size > MAX_COMMAND_BYTES) {
            throw new IllegalArgumentException("One call can carry 4 MiB, but this one takes " + size + " bytes.");
        }
        return size + COMMAND_OVERHEAD;
    }

    private record Weighed(Command command, int weight) {}

    private record Batch(long first, SessionRequest request, long quietWeight) {}
}
