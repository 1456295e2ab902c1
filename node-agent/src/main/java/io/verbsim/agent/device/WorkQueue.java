package io.verbsim.agent.device;

/**
 * The wr_ids of a queue whose requests complete in order. Three counters run freely: requests posted, peeked at and
 * consumed. A request holds its place until it is consumed.
 */
public final class WorkQueue {
    private final int capacity;
    private final long[] wrIds;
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

    public boolean full() {
        return outstanding() >= capacity;
    }

    public void post(long wrId) {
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

    public void reset() {
        posted = 0;
        peeked = 0;
        consumed = 0;
    }
}
