package io.verbsim.runtime.time;

import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs actions at their times. Each is told its own time, so that a live thread that is late does not add its delay at
 * every step.
 */
public interface Timetable {
    /** Something that can be due. Once it has run, it may be added again. */
    abstract class Event extends Agenda.Entry {
        /** The next that is due at the same time, for a timetable that keeps such lists. */
        @Nullable
        Event next;

        public abstract void happen(long nowNs);

        public static Event of(LongConsumer action) {
            return new Event() {
                @Override
                public void happen(long nowNs) {
                    action.accept(nowNs);
                }
            };
        }
    }

    /** Events that are due together run in the order in which they were added. */
    void at(long dueNs, Event event);

    default void at(long dueNs, LongConsumer action) {
        at(dueNs, Event.of(action));
    }

    /** Runs what is overdue. */
    default void catchUp() {}
}
