package io.verbsim.fabric.forwarding;

import io.verbsim.runtime.link.Link;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Bounds all the frames that the fabric keeps, in queues and on links. {@link Backpressure} keeps them far below the
 * bound, unless very many senders or very long links add up. At the bound the fabric stops reading from each agent that
 * adds to them.
 */
final class FrameMemory {
    static final long MAX_BYTES = Math.min(256 << 20, Runtime.getRuntime().maxMemory() / 2);

    /** About what the objects around a frame's bytes weigh. */
    private static final int OVERHEAD_BYTES = 192;

    private static final int MAX_SPARES = 1 << 14;

    private final Set<AgentLink> paused = new LinkedHashSet<>();
    private long bytes;
    private @Nullable Transit spares;
    private int spareCount;

    boolean isFull() {
        return bytes >= MAX_BYTES;
    }

    /**
     * Returns the frame in a form that outlasts the call.
     *
     * @param lossless false if the caller drops what does not fit, or if flow control bounds it, so that the sender need not wait
     */
    Transit keep(Transit frame, boolean lossless) {
        if (lossless) {
            charge(frame.storedLength() + OVERHEAD_BYTES, frame.origin());
        } else {
            bytes += frame.storedLength() + OVERHEAD_BYTES;
        }
        if (!frame.isLent()) {
            return frame;
        }
        Transit spare = spares;
        if (spare == null || frame.storedLength() > Link.HEADERS_LENGTH) {
            return frame.copy();
        }
        spares = spare.behind;
        spare.behind = null;
        spareCount--;
        return frame.copyInto(spare);
    }

    /** Nothing refers to the frame any more. New memory for each frame would push those that wait out of the cache. */
    void reuse(Transit frame) {
        if (spareCount < MAX_SPARES && frame.isReusable()) {
            frame.delivered = false;
            frame.cameBy = null;
            frame.behind = spares;
            spares = frame;
            spareCount++;
        }
    }

    void free(Transit frame) {
        release(frame.storedLength() + OVERHEAD_BYTES);
    }

    void charge(long more, AgentLink sender) {
        bytes += more;
        if (isFull() && paused.add(sender)) {
            sender.pauseReading(true);
        }
    }

    void release(long less) {
        bytes -= less;
        if (!paused.isEmpty() && bytes <= MAX_BYTES - Backpressure.FULL_BYTES) {
            paused.forEach(sender -> sender.pauseReading(false));
            paused.clear();
        }
    }
}
