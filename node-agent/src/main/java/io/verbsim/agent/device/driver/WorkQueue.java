package io.verbsim.agent.device.driver;

import io.verbsim.agent.device.dump.EntryDump;
import io.verbsim.agent.device.dump.RingDump;
import io.verbsim.agent.device.format.DeviceCause;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.device.format.Sizes;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.RingRecord;
import java.util.BitSet;
import java.util.function.IntFunction;

/**
 * The wr_ids of a queue whose requests complete in order. Three counters run freely: requests posted, peeked at and
 * consumed. A request holds its place until it is consumed.
 */
public final class WorkQueue {
    private final int capacity;
    private final long[] wrIds;
    private final BitSet unsignaled = new BitSet();
    private int posted;
    private int peeked;
    private int consumed;

    public WorkQueue(int capacity) {
        this.capacity = capacity;
        this.wrIds = new long[Sizes.powerOfTwo(capacity)];
    }

    /** How many places there are: the capacity, rounded up to a power of two. */
    public int places() {
        return wrIds.length;
    }

    /** Where the request with this count is kept, for a driver that keeps more about it. */
    public int placeOf(int count) {
        return count & (wrIds.length - 1);
    }

    public int posted() {
        return posted;
    }

    public int peeked() {
        return peeked;
    }

    public int consumed() {
        return consumed;
    }

    public int outstanding() {
        return posted - consumed;
    }

    boolean isOutstanding(int count) {
        return Integer.compareUnsigned(count - consumed, outstanding()) < 0;
    }

    /** Marks an entry as the request with this count. Its wr_id is known until a later request takes its place. */
    public EntryDump label(EntryDump entry, int count) {
        if (posted - count <= places()) {
            entry.wrId(wrIds[placeOf(count)]);
        }
        return entry.outstanding(isOutstanding(count));
    }

    /** Shows a ring in which each request has one slot. The function is given the request's count. */
    public RingRecord dump(String kind, Ring ring, int limit, IntFunction<EntryDump> wqeAt) {
        return new RingDump(kind, ring, posted, limit)
                .consumer(consumed)
                .walk(count -> label(wqeAt.apply(count), count))
                .build();
    }

    public boolean full() {
        return outstanding() >= capacity;
    }

    /** How many outstanding requests will have no completion if they succeed. */
    public int unsignaled() {
        int silent = 0;
        for (int count = consumed; count != posted; count++) {
            silent += unsignaled.get(placeOf(count)) ? 1 : 0;
        }
        return silent;
    }

    public void post(long wrId) {
        post(wrId, true);
    }

    public void post(long wrId, boolean signaled) {
        unsignaled.set(placeOf(posted), !signaled);
        wrIds[placeOf(posted++)] = wrId;
    }

    /** Returns the wr_id of a completion, which may follow requests that have none. */
    public long peek(int passedOver) {
        peeked += passedOver;
        return wrIds[placeOf(peeked++)];
    }

    /** Frees a completed request, and those before it that have no completion. */
    public void consume(int passedOver) {
        consumed += passedOver + 1;
    }

    /** The queue as a CQ sees it, if every request has a completion. */
    public WqeSlots inOrder() {
        return new WqeSlots() {
            @Override
            public long peek(int wqeIndex) {
                return WorkQueue.this.peek(0);
            }

            @Override
            public void consume(int wqeIndex) {
                WorkQueue.this.consume(0);
            }
        };
    }

    /** Forgets all requests, and gives the next one this count. */
    public void startAt(int count) {
        posted = count;
        peeked = count;
        consumed = count;
    }

    public Refused sendQueueFull(int qpNumber, int unpolled) {
        return Refused.noMemory(
                DeviceCause.SEND_QUEUE_FULL,
                "the send queue of QP %d is full: of its %d outstanding requests, %d are unsignaled"
                        + " and %d have a completion that has not been polled",
                qpNumber,
                outstanding(),
                unsignaled(),
                unpolled);
    }

    public Refused receiveQueueFull(int qpNumber, int unpolled) {
        return Refused.noMemory(
                DeviceCause.RECEIVE_QUEUE_FULL,
                "the receive queue of QP %d is full: of its %d outstanding requests,"
                        + " %d have a completion that has not been polled",
                qpNumber,
                outstanding(),
                unpolled);
    }
}
