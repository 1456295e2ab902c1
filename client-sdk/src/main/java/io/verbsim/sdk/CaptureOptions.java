package io.verbsim.sdk;

import io.verbsim.sdk.internal.TimeBase;
import io.verbsim.v1.CaptureStart;
import java.time.Duration;
import java.util.List;

/** Which frames a {@link Capture} takes, and when it ends. It is immutable: each method returns a copy. */
public final class CaptureOptions {
    private static final CaptureOptions DEFAULTS = new CaptureOptions(CaptureStart.newBuilder());

    final CaptureStart wire;

    private CaptureOptions(CaptureStart.Builder wire) {
        this.wire = wire.build();
    }

    /** Every frame, whole and once, until the capture is stopped. */
    public static CaptureOptions defaults() {
        return DEFAULTS;
    }

    /** Only the frames from or to these nodes, wherever their way ends. No name means all nodes. */
    public CaptureOptions nodes(String... names) {
        return new CaptureOptions(wire.toBuilder().clearNodes().addAllNodes(List.of(names)));
    }

    /**
     * Only the frames on these links, once for each of them that a frame crosses. A link has its own name, or is given
     * by its ends, as {@code node-a:switch}. With no name, a frame is taken only where its way ends.
     */
    public CaptureOptions links(String... names) {
        return new CaptureOptions(wire.toBuilder().clearLinks().addAllLinks(List.of(names)));
    }

    /** Ends the capture when the file has this many frames. */
    public CaptureOptions count(long frames) {
        return new CaptureOptions(wire.toBuilder().setCount(Values.within("count", frames, 1, Long.MAX_VALUE)));
    }

    /** Keeps only the first bytes of each frame. 128 are enough for the headers of any data packet. */
    public CaptureOptions snapLength(int bytes) {
        return new CaptureOptions(
                wire.toBuilder().setSnapLength((int) Values.within("snap length", bytes, 1, Integer.MAX_VALUE)));
    }

    /** Ends the capture after this long on the fabric's clock: more than zero, and 24 hours at most. */
    public CaptureOptions duration(Duration duration) {
        return new CaptureOptions(wire.toBuilder().setDuration(Values.duration(TimeBase.timeoutNs(duration))));
    }

    @Override
    public String toString() {
        return Values.text(wire);
    }
}
