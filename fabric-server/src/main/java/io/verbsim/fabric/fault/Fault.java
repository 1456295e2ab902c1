package io.verbsim.fabric.fault;

import io.verbsim.runtime.time.Scheduler;
import io.verbsim.v1.FaultRecord;
import io.verbsim.v1.FaultRule;
import org.jspecify.annotations.Nullable;

/** A fault that is in force, and its counts. */
abstract class Fault implements Window.Listener {
    final FaultRule rule;
    final Window window;
    long matches;
    private long hits;
    private @Nullable Watcher watcher;

    /** The client with which a fault ends. */
    interface Watcher {
        void onHit();

        void onRemoved();
    }

    Fault(FaultRule rule, Scheduler scheduler) {
        this.rule = rule;
        window = new Window(rule, scheduler, this);
    }

    @Override
    public void onOpened() {}

    @Override
    public void onOver() {}

    final String name() {
        return rule.getName();
    }

    final long hits() {
        return hits;
    }

    final void countHit() {
        hits++;
        if (watcher != null) {
            watcher.onHit();
        }
    }

    final void watch(Watcher watcher) {
        this.watcher = watcher;
    }

    final FaultRecord toRecord() {
        return FaultRecord.newBuilder()
                .setRule(rule)
                .setDescription(Rules.describe(rule) + window.remark())
                .setMatches(matches)
                .setHits(hits)
                .setHeld(held())
                .setEndsWithClient(watcher != null)
                .build();
    }

    /** Called once it is no longer listed. */
    final void end() {
        window.cancel();
        undo();
        if (watcher != null) {
            watcher.onRemoved();
        }
    }

    int held() {
        return 0;
    }

    /** Gives back all that it keeps from the fabric. */
    void undo() {}
}
