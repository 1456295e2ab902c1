package io.verbsim.agent.check;

import io.verbsim.agent.memory.Key;
import io.verbsim.runtime.stack.CallStack;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A post whose completion the program has yet to poll. */
final class Request {
    private static final long NOT_BEGUN = Long.MAX_VALUE;

    final Post post;
    final Ledger queue;

    /** Its place among the posts of its queue. */
    final long position;

    /** The memory that it reads or writes, by the addresses that its keys lead to. */
    final List<Ranges.Range> ranges = new ArrayList<>(1);

    final List<Key> keys = new ArrayList<>(1);

    /** What a read takes from its peer. */
    Ranges.@Nullable Range remote;

    boolean signaled;

    /** Whether it counts towards the load of its CQ. */
    boolean loadsCq;

    /** Another request's target overlaps its memory, so the card itself may have changed that. */
    boolean shared;

    /** Whether a change of its source, or the loss of its memory, has been reported. */
    boolean reported;

    /** How the program gave up the memory of this receive, and where. */
    @Nullable
    Release release;

    /** How often the program had had news when the card started the send or filled the receive. */
    private long begunAt = NOT_BEGUN;

    /** @param how such as "deregistered" */
    record Release(String how, CallStack stack) {}

    Request(Post post, Ledger queue, long position) {
        this.post = post;
        this.queue = queue;
        this.position = position;
    }

    void begin(long news) {
        begunAt = news;
    }

    /** Whether the card may still use its memory. */
    boolean live() {
        return !queue.stopped.getAsBoolean();
    }

    boolean begun() {
        return begunAt != NOT_BEGUN;
    }

    /** Whether the program may know from its peer that the message has arrived, after which a second reading of its source does no harm. */
    boolean mayHaveArrived(long news) {
        return post.hasSource() && news > begunAt;
    }

    Finding.Call call(String label) {
        return new Finding.Call(label, post.stack());
    }

    @Override
    public String toString() {
        return "the " + post.operation() + " with wr_id " + Long.toUnsignedString(post.wrId()) + " on " + queue;
    }
}
