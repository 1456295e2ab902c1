package io.verbsim.agent.check;

import io.verbsim.agent.memory.Accessor;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The outstanding requests of one send queue, receive queue or SRQ, in the order of their posts. */
final class Ledger {
    final Accessor accessor;
    final int depth;

    /** Whether its QP has failed, so that the card uses none of its memory any more. */
    final BooleanSupplier stopped;

    /** Null for an SRQ, whose receives may complete on any CQ. */
    final @Nullable CqLoad cq;

    /** What the outstanding reads take from the peer. */
    final Ranges remoteReads = new Ranges();

    /** The position of the latest request with a fence. */
    long fencedAt;

    private final Deque<Request> requests = new ArrayDeque<>(0);
    private final Deque<Request> notBegun = new ArrayDeque<>(0);
    private final Consumer<Request> onRemoved;
    private long posted;

    /** The card can take a WQE before the note of its post has been read. */
    private int begunAhead;

    Ledger(Accessor accessor, int depth, @Nullable CqLoad cq, BooleanSupplier stopped, Consumer<Request> onRemoved) {
        this.stopped = stopped;
        this.accessor = accessor;
        this.depth = depth;
        this.cq = cq;
        this.onRemoved = onRemoved;
    }

    /** No queue holds more than its depth, so what is far beyond that has completed unseen. */
    Request add(Post post, long news) {
        if (requests.size() > 2 * depth) {
            remove(requests.getFirst());
        }
        Request request = new Request(post, this, ++posted);
        requests.add(request);
        if (begunAhead > 0) {
            begunAhead--;
            request.begin(news);
        } else {
            notBegun.add(request);
        }
        return request;
    }

    int size() {
        return requests.size();
    }

    /** The card has started the next send, or has filled the next receive. */
    @Nullable
    Request begin(long news) {
        Request next = notBegun.poll();
        if (next == null) {
            begunAhead++;
        } else {
            next.begin(news);
        }
        return next;
    }

    /** The oldest request with this wr_id. */
    @Nullable
    Request find(long wrId, boolean signaledOnly) {
        for (Request request : requests) {
            if (request.post.wrId() == wrId && (request.signaled || !signaledOnly)) {
                return request;
            }
        }
        return null;
    }

    /** The completion of a send stands for all those before it. */
    void removeThrough(Request last) {
        while (!requests.isEmpty() && requests.getFirst().position <= last.position) {
            remove(requests.getFirst());
        }
    }

    void remove(Request request) {
        requests.remove(request);
        if (!request.begun()) {
            notBegun.remove(request);
        }
        onRemoved.accept(request);
    }

    void removeLast(int count) {
        for (int left = count; left > 0 && !requests.isEmpty(); left--) {
            Request last = requests.removeLast();
            notBegun.removeLastOccurrence(last);
            onRemoved.accept(last);
        }
    }

    void clear() {
        requests.forEach(onRemoved);
        requests.clear();
        notBegun.clear();
        begunAhead = 0;
    }

    @Override
    public String toString() {
        return accessor.toString();
    }
}
