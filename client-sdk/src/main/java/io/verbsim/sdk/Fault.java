package io.verbsim.sdk;

import java.time.Duration;

/**
 * A fault that is in force until it is closed, or its {@link Cluster} closes or dies. It is thread-safe.
 *
 * <pre>{@code
 * try (Fault hold = cluster.faults().add(FaultSpec.hold().opcode("RDMA_WRITE"))) {
 *   qp.post(write);
 *   hold.awaitHits(1, Duration.ofSeconds(5));
 *   ...
 * } // The write goes on.
 * }</pre>
 */
public final class Fault implements AutoCloseable {
    private final Faults faults;
    private final FaultStream stream;
    private final String name;

    Fault(Faults faults, FaultStream stream) {
        this.faults = faults;
        this.stream = stream;
        name = stream.latest().name();
    }

    /** What listings and incidents call it, and what {@link Faults#remove} takes. */
    public String name() {
        return name;
    }

    /**
     * Asks the fabric for its counts. Once the fault has been removed, they are the last that it had.
     *
     * @throws UnavailableException if the fault was lost with the connection
     */
    public FaultStatus status() {
        if (!stream.ended()) {
            try {
                return faults.status(name);
            } catch (RefusedException removed) {
                stream.awaitEnd();
            }
        }
        stream.checkNotLost();
        return stream.latest();
    }

    /** How many frames it has acted on. */
    public long hits() {
        return status().hits();
    }

    /**
     * Waits until it has acted on at least this many frames in all.
     *
     * @throws WaitTimeoutException if it has not in time
     * @throws VerbsimException if the fault ends first
     */
    public void awaitHits(long hits, Duration timeout) {
        String awaited = "hit " + hits + " of fault '" + name + "'";
        if (stream.awaitHits(hits, timeout, awaited)) {
            return;
        }
        FaultStatus status = status();
        if (status.hits() >= hits) {
            return;
        }
        String counts = status.matches() + " matches and " + status.hits() + " hits";
        throw stream.ended()
                ? new VerbsimException("Fault '" + name + "' was removed after " + counts + ".", null)
                : new WaitTimeoutException(
                        WaitTimeoutException.sentence(awaited + ", which has had " + counts, timeout));
    }

    /** Sends on all that a hold fault holds, in order, and returns how many frames that was. It goes on holding. */
    public int release() {
        return release(Integer.MAX_VALUE);
    }

    /** As {@link #release()}, for at most this many of the oldest frames. */
    public int release(int frames) {
        checkInForce();
        return faults.release(name, frames);
    }

    /** Drops all that a hold fault holds, and returns how many frames that was. */
    public int discard() {
        checkInForce();
        return faults.discard(name, Integer.MAX_VALUE);
    }

    /** Ends the fault: the frames that it keeps go on at once, and its links come up. A second close does nothing. */
    @Override
    public void close() {
        try {
            if (!stream.ended()) {
                faults.remove(name);
                stream.awaitEnd();
            }
        } catch (VerbsimException goneOrOutOfReach) {
            // The end of the stream removes it as well, only without saying when.
        } finally {
            stream.cancel();
        }
    }

    @Override
    public String toString() {
        return "fault '" + name + "'";
    }

    boolean ended() {
        return stream.ended();
    }

    /** Its name may belong to another by now. */
    private void checkInForce() {
        if (stream.ended()) {
            stream.checkNotLost();
            throw new IllegalStateException("Fault '" + name + "' has ended.");
        }
    }
}
