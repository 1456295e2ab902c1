package io.verbsim.agent.timing;

import io.verbsim.runtime.time.Timer;

/** Makes the next of a row of actions wait, if it is chosen. */
public final class Gate {
    private final Timing.Occasions occasions;
    private final Timer timer;

    /** The next action has had its delay. */
    private boolean served;

    /** @param onOpen run when a delay has passed */
    public Gate(Timing timing, Behaviour behaviour, Runnable onOpen) {
        occasions = timing.occasions(behaviour);
        timer = new Timer(timing.scheduler, onOpen);
    }

    /** Whether the next action may be done now, in which case it must be. */
    public boolean pass() {
        if (timer.running()) {
            return false;
        }
        long delayNs = served ? 0 : occasions.nextNs();
        served = delayNs > 0;
        if (served) {
            timer.start(delayNs);
        }
        return !served;
    }

    /** The action that was waiting has been given up. */
    public void reset() {
        timer.close();
        served = false;
    }
}
