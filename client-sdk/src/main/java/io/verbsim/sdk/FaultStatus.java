package io.verbsim.sdk;

import io.verbsim.v1.FaultRecord;

/** A fault, and what it had done when the fabric was asked. */
public final class FaultStatus {
    private final FaultRecord record;

    FaultStatus(FaultRecord record) {
        this.record = record;
    }

    public String name() {
        return record.getRule().getName();
    }

    public FaultSpec.Action action() {
        return spec().action();
    }

    /** With its name and seed filled in, so that adding it again makes the same choices. */
    public FaultSpec spec() {
        return new FaultSpec(record.getRule());
    }

    /** Its selectors, trigger and seed in words. The wording is not stable. */
    public String description() {
        return record.getDescription();
    }

    /** How many frames its selectors matched. */
    public long matches() {
        return record.getMatches();
    }

    /** How many frames it acted on. */
    public long hits() {
        return record.getHits();
    }

    /** How many frames it holds, delays or reorders now. */
    public int held() {
        return record.getHeld();
    }

    /** Whether it was made by {@link Faults#add}, and so ends with its client. */
    public boolean endsWithClient() {
        return record.getEndsWithClient();
    }

    @Override
    public String toString() {
        return "fault '" + name() + "' (" + action() + ", " + description() + "): " + matches() + " matches, " + hits()
                + " hits, " + held() + " held";
    }
}
