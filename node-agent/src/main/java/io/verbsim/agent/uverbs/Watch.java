package io.verbsim.agent.uverbs;

import io.verbsim.agent.verbs.Context;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.runtime.time.Timer;
import io.verbsim.v1.IncidentRecord;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * Finds out what a program waits for once nothing moves any more. The rings go with the program's memory, so it keeps
 * what it last found, for when the program is killed.
 */
final class Watch {
    private static final long FIRST_LOOK_NS = TimeUnit.MILLISECONDS.toNanos(400);
    private static final long LONGEST_PAUSE_NS = TimeUnit.SECONDS.toNanos(2);
    private static final int MAX_KEPT = 8;

    private final Context context;
    private final Events events;
    private final Scheduler scheduler;
    private final Timer timer;
    private List<IncidentRecord.Builder> lastFound = List.of();
    private long commands;
    private long progress = -1;
    private long idleSinceNs;

    Watch(Context context, Events events, Scheduler scheduler) {
        this.context = context;
        this.events = events;
        this.scheduler = scheduler;
        timer = new Timer(scheduler, this::look);
        timer.start(FIRST_LOOK_NS);
    }

    void onCommand() {
        commands++;
    }

    List<IncidentRecord.Builder> waits() {
        long idleNs = idleNs();
        if (idleNs < FIRST_LOOK_NS) {
            return List.of();
        }
        List<IncidentRecord.Builder> found =
                Stream.concat(events.waits(), context.idleWaits(idleNs)).toList();
        lastFound = Stream.concat(context.cqs().stalls(), found.stream().map(IncidentRecord.Builder::clone))
                .limit(MAX_KEPT)
                .toList();
        return found;
    }

    /** What the program was waiting for when it ended. */
    List<IncidentRecord.Builder> lastWaits() {
        return idleNs() > 0 ? lastFound : List.of();
    }

    void close() {
        timer.close();
    }

    private void look() {
        waits();
        timer.start(Math.max(FIRST_LOOK_NS, Math.min(idleNs() / 2, LONGEST_PAUSE_NS)));
    }

    private long idleNs() {
        long now = context.progress() + commands;
        if (now != progress) {
            progress = now;
            idleSinceNs = scheduler.nowNs();
            lastFound = List.of();
        }
        return scheduler.nowNs() - idleSinceNs;
    }
}
