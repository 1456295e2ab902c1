package io.verbsim.fabric.fault;

import io.verbsim.fabric.forwarding.Direction;
import io.verbsim.fabric.forwarding.FrameNotes;
import io.verbsim.fabric.forwarding.Interceptor;
import io.verbsim.fabric.forwarding.Network;
import io.verbsim.fabric.forwarding.Transit;
import io.verbsim.runtime.time.Scheduler;
import java.util.List;
import java.util.stream.Stream;

/**
 * Shows each frame to the faults in the order in which they were added. A frame that one of them lets go meets those
 * that come after it. With no fault it is not in the frames' way at all.
 */
final class Pipeline implements Interceptor {
    static final int MAX_KEPT_BYTES = 32 << 20;

    /** About what the objects around a frame's bytes weigh. */
    private static final int CHARGE = 256;

    final Scheduler scheduler;
    final FrameNotes notes;
    private final Network network;
    private final Packet packet = new Packet();
    private List<FrameFault> faults = List.of();
    private long numbered;
    private long keptBytes;

    Pipeline(Network network, FrameNotes notes, Scheduler scheduler) {
        this.network = network;
        this.notes = notes;
        this.scheduler = scheduler;
    }

    long nextNumber() {
        return ++numbered;
    }

    void add(FrameFault fault) {
        use(Stream.concat(faults.stream(), Stream.of(fault)).toList());
    }

    void remove(Fault fault) {
        use(faults.stream().filter(other -> !other.equals(fault)).toList());
    }

    @Override
    public boolean onEnter(Direction direction, Transit frame) {
        return passes(0, direction, frame);
    }

    void resumeAfter(FrameFault fault, Direction direction, Transit copy) {
        if (!direction.link().isUp() || passes(fault.number, direction, copy)) {
            direction.resume(copy);
        }
    }

    /** Takes room for a frame that is to wait, if there is any. */
    boolean reserve(Transit frame) {
        boolean fits = keptBytes + frame.length() + CHARGE <= MAX_KEPT_BYTES;
        keptBytes += fits ? frame.length() + CHARGE : 0;
        return fits;
    }

    void free(Transit frame) {
        keptBytes -= frame.length() + CHARGE;
    }

    private void use(List<FrameFault> inForce) {
        faults = inForce;
        network.intercept(faults.isEmpty() ? null : this);
        network.acknowledgeEach(faults.stream().anyMatch(FrameFault::throwsDice));
    }

    private boolean passes(long afterNumber, Direction direction, Transit frame) {
        packet.read(frame);
        for (FrameFault fault : faults) {
            if (fault.number > afterNumber && fault.takes(direction, frame, packet)) {
                return false;
            }
        }
        return true;
    }
}
