package io.verbsim.fabric.fault;

import io.verbsim.v1.FaultRecord;
import io.verbsim.v1.FaultRule;
import org.jspecify.annotations.Nullable;

/** A fault that is in force, and its counts. */
abstract class Fault {
    final FaultRule rule;
    long matches;
    private long hits;
    private @Nullable Watcher watcher;

    /** The client with which a fault ends. */
    interface Watcher {
        void onHit();

        void onRemoved();
    }

    Fault(FaultRule rule) {
        this.rule = rule;
    }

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
                .setDescription(Rules.describe(rule))
                .setMatches(matches)
                .setHits(hits)
                .setHeld(held())
                .setEndsWithClient(watcher != null)
                .build();
    }

    /** Called once it is no longer listed. */
    final void end() {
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
