package io.verbsim.fabric.forwarding;

import io.verbsim.fabric.topology.BadFileException;
import io.verbsim.fabric.topology.Congestion;

/** A switch's memory for frames. What its ports do not keep for themselves is a pool, of whose free part a queue may take a share. */
final class SharedBuffer {
    /** Each lossless queue has this much of its own. */
    static final long RESERVED_BYTES = 4096;

    private static final long USUAL_BYTES = 12 << 20;

    final Congestion.Switch settings;
    private final double givenAlpha;

    /** The headroom and the reserve of all its ports. */
    private long setAsideBytes;

    private long poolBytes;
    long usedBytes;

    SharedBuffer(Congestion.Switch settings) {
        this.settings = settings;
        givenAlpha = settings.alpha();
        setAside(0);
    }

    /** A buffer whose size the file leaves open grows, so that at least half of it is the pool. */
    void setAside(long bytes) {
        setAsideBytes += bytes;
        poolBytes = (settings.bufferBytes() != 0 ? settings.bufferBytes() : Math.max(USUAL_BYTES, 2 * setAsideBytes))
                - setAsideBytes;
    }

    /** Throws a {@link BadFileException} if nothing is left for the pool. */
    void check(String name) {
        if (poolBytes <= 0) {
            throw new BadFileException("switch " + name + " has a buffer of " + settings.bufferBytes()
                    + " bytes, but the PFC headroom of its ports takes " + setAsideBytes
                    + "; give it a larger buffer, or its links less headroom");
        }
    }

    /** How much of the pool a queue may hold now. */
    long threshold(double usualAlpha) {
        return (long) ((givenAlpha != 0 ? givenAlpha : usualAlpha) * (double) (poolBytes - usedBytes));
    }
}
