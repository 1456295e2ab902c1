package io.verbsim.agent.verbs;

/**
 * When the sends that the adapter has yet to fetch were posted. A WQE has no room for that, so it travels beside the
 * ring, with one entry a chain. A WQE that no chain accounts for gets the time of the latest doorbell.
 */
final class PostTimes {
    /** A ring of pairs: how many sends there had been at the end of a chain, and the time of its doorbell. */
    private long[] chains = new long[4];

    private int head;
    private int tail;
    private long posted;
    private long fetched;
    private long doorbellNs;

    void onDoorbell(long nowNs) {
        posted = Math.max(posted, fetched);
        doorbellNs = nowNs;
    }

    /** The time of the send that has just been fetched. */
    long next() {
        fetched++;
        if (head == tail) {
            return doorbellNs;
        }
        int at = head & (chains.length - 1);
        head += chains[at] == fetched ? 2 : 0;
        return chains[at + 1];
    }

    void reset() {
        head = tail;
        posted = fetched;
    }

    /** The latest doorbell was for a chain of so many sends. */
    void onChain(int sends) {
        posted += sends;
        if (sends == 0 || posted <= fetched) {
            return;
        }
        if (tail - head == chains.length) {
            // With the old ring in both halves, every index finds its entry under the wider mask.
            long[] wider = new long[2 * chains.length];
            System.arraycopy(chains, 0, wider, 0, chains.length);
            System.arraycopy(chains, 0, wider, chains.length, chains.length);
            chains = wider;
        }
        int at = tail & (chains.length - 1);
        chains[at] = posted;
        chains[at + 1] = doorbellNs;
        tail += 2;
    }
}
