package io.verbsim.sdk;

import io.verbsim.v1.CaptureTotals;

/** What a {@link Capture} that has ended saw. */
public final class CaptureSummary {
    private final CaptureTotals totals;

    CaptureSummary(CaptureTotals totals) {
        this.totals = totals;
    }

    /** The frames that were captured. */
    public long frames() {
        return totals.getFrames();
    }

    /** Those of the {@link #frames} that the fabric dropped, which have the reason as their comment. */
    public long dropped() {
        return totals.getDropped();
    }

    /** The frames that were left out because the file was written too slowly. None is in virtual time. */
    public long missed() {
        return totals.getMissed();
    }

    @Override
    public String toString() {
        return frames() + (frames() == 1 ? " frame" : " frames") + " captured, " + dropped()
                + " of them dropped by the fabric; " + missed() + " missed";
    }
}
