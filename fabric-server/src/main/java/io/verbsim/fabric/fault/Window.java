package io.verbsim.fabric.fault;

import io.verbsim.runtime.time.Scheduler;
import io.verbsim.runtime.time.Timer;
import io.verbsim.v1.FaultRule;
import java.util.concurrent.Executor;

/** The stretch of time, or of frames, in which a fault acts. */
final class Window {
    /** One that follows from a frame is called in a later task. */
    interface Listener {
        void onOpened();

        void onOver();
    }

    private enum Phase {
        WAITING,
        OPEN,
        OVER
    }

    private final FaultRule rule;
    private final Scheduler scheduler;
    private final Listener listener;
    private final Timer timer;
    private Phase phase = Phase.WAITING;
    private long frames;
    private boolean cancelled;

    Window(FaultRule rule, Scheduler scheduler, Listener listener) {
        this.rule = rule;
        this.scheduler = scheduler;
        this.listener = listener;
        timer = new Timer(scheduler, () -> advance(Runnable::run));
    }

    void begin() {
        long startNs = Rules.nanoseconds(rule.getStart());
        if (startNs > 0) {
            timer.start(startNs);
        } else if (!rule.hasStartPackets()) {
            advance(Runnable::run);
        }
    }

    /** Counts a matching frame, and returns whether it lies in the window. */
    boolean admits() {
        boolean open = phase == Phase.OPEN;
        if (phase != Phase.OVER && ++frames == (open ? rule.getDurationPackets() : rule.getStartPackets())) {
            advance(news -> scheduler.execute(() -> {
                if (!cancelled) {
                    news.run();
                }
            }));
        }
        return open;
    }

    boolean waiting() {
        return phase == Phase.WAITING;
    }

    /** What a listing adds to the rule. */
    String remark() {
        return switch (phase) {
            case WAITING -> " (not started yet)";
            case OPEN -> "";
            case OVER -> " (over)";
        };
    }

    void cancel() {
        cancelled = true;
        timer.close();
    }

    private void advance(Executor telling) {
        phase = waiting() ? Phase.OPEN : Phase.OVER;
        frames = 0;
        if (phase == Phase.OPEN && rule.hasDuration()) {
            timer.start(Rules.nanoseconds(rule.getDuration()));
        }
        telling.execute(phase == Phase.OPEN ? listener::onOpened : listener::onOver);
    }
}
