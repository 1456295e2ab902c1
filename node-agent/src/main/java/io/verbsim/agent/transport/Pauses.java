package io.verbsim.agent.transport;

import io.netty.buffer.ByteBuf;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.runtime.time.Timer;
import io.verbsim.wire.PauseFrame;
import io.verbsim.wire.Priorities;
import org.jspecify.annotations.Nullable;

/** The priorities on which the link's far end has paused a port, and the senders that wait for each. */
final class Pauses {
    private static final int LATE_TICKS = 100;

    private final Holds holds;
    private final Scheduler scheduler;
    private final @Nullable Timer[] timers = new Timer[Priorities.COUNT];
    private final PauseFrame arrived = new PauseFrame();

    /** The holds go by priority. */
    Pauses(Scheduler scheduler, Holds holds) {
        this.scheduler = scheduler;
        this.holds = holds;
    }

    /** Obeys the frame if it is a PFC frame, and returns whether it is. A live fabric may repeat an XOFF late, so a pause lasts that much longer. */
    boolean take(ByteBuf buffer, int offset, int length, long bitsPerSecond) {
        if (bitsPerSecond == 0 || !arrived.matches(buffer, offset, length)) {
            return false;
        }
        for (int priority = 0; priority < Priorities.COUNT; priority++) {
            if (!arrived.concerns(priority)) {
                continue;
            }
            int quanta = arrived.quanta(priority);
            if (quanta == 0) {
                timer(priority).stop();
                holds.remove(priority);
            } else {
                timer(priority)
                        .start(PauseFrame.nanoseconds(quanta, bitsPerSecond) + LATE_TICKS * scheduler.resolutionNs());
                holds.add(priority);
            }
        }
        return true;
    }

    private Timer timer(int priority) {
        Timer timer = timers[priority];
        if (timer == null) {
            timer = new Timer(scheduler, () -> holds.remove(priority));
            timers[priority] = timer;
        }
        return timer;
    }
}
