package io.verbsim.agent.transport.rate;

/**
 * The reaction point of DCQCN, as HPCC models that of a ConnectX-4. A CNP only sets flags. Three clocks act on them: one
 * updates alpha, which estimates how often CNPs come, one cuts the rate, and one raises it again towards a target.
 */
public final class Dcqcn implements RateControl {
    private static final long NEVER = Long.MAX_VALUE;

    /**
     * Rates are in bits a second.
     *
     * @param g the weight of the latest period in alpha
     * @param cutPerAlpha how much of the rate a cut takes when alpha is 1
     * @param leastKept how much of the rate any cut leaves
     * @param fastRecoveries how many increases after a cut leave the target as it is
     * @param clampsTarget whether every cut sets the target to the rate, and not only one that follows an increase
     * @param firstRate what the first CNP sets the rate to
     */
    public record Settings(
            double lineRate,
            long alphaPeriodNs,
            double g,
            double initialAlpha,
            long decreasePeriodNs,
            double cutPerAlpha,
            double leastKept,
            long increasePeriodNs,
            int fastRecoveries,
            double additiveIncrease,
            double hyperIncrease,
            double minRate,
            boolean clampsTarget,
            double firstRate) {}

    private final Settings settings;
    private double rate;
    private double target;
    private double alpha;
    private boolean notifiedForAlpha;
    private boolean notifiedForCut;
    private int increases;
    private long nextAlphaNs = NEVER;
    private long nextCutNs = NEVER;
    private long nextIncreaseNs = NEVER;

    public Dcqcn(Settings settings) {
        this.settings = settings;
        rate = settings.lineRate;
        target = rate;
    }

    @Override
    public void onCongestion(long nowNs) {
        if (nextAlphaNs == NEVER) {
            alpha = settings.initialAlpha;
            rate = settings.firstRate;
            target = rate;
            nextAlphaNs = nowNs + settings.alphaPeriodNs;
            nextCutNs = nowNs + settings.decreasePeriodNs;
        } else {
            advance(nowNs);
            updateAlpha(nowNs);
            nextCutNs += periodsUpTo(nowNs, nextCutNs, settings.decreasePeriodNs) * settings.decreasePeriodNs;
            notifiedForAlpha = true;
        }
        notifiedForCut = true;
    }

    @Override
    public double bitsPerSecond(long nowNs) {
        advance(nowNs);
        return rate;
    }

    private void advance(long nowNs) {
        while (true) {
            long cutNs = notifiedForCut ? nextCutNs : NEVER;
            if (Math.min(cutNs, nextIncreaseNs) > nowNs) {
                return;
            } else if (cutNs <= nextIncreaseNs) {
                cut(cutNs);
            } else {
                increase();
            }
        }
    }

    private void updateAlpha(long nowNs) {
        long periods = periodsUpTo(nowNs, nextAlphaNs, settings.alphaPeriodNs);
        if (periods > 0) {
            double afterFirst = (1 - settings.g) * alpha + (notifiedForAlpha ? settings.g : 0);
            alpha = afterFirst * StrictMath.pow(1 - settings.g, (double) (periods - 1));
            notifiedForAlpha = false;
            nextAlphaNs += periods * settings.alphaPeriodNs;
        }
    }

    private void cut(long nowNs) {
        updateAlpha(nowNs);
        if (settings.clampsTarget || increases > 0) {
            target = rate;
        }
        rate = Math.max(settings.minRate, rate * Math.max(settings.leastKept, 1 - alpha * settings.cutPerAlpha));
        increases = 0;
        notifiedForCut = false;
        nextCutNs = nowNs + settings.decreasePeriodNs;
        nextIncreaseNs = nowNs + settings.increasePeriodNs;
    }

    /** Once the rate is back at that of the line, further increases would change nothing. */
    private void increase() {
        if (increases >= settings.fastRecoveries) {
            target = Math.min(
                    settings.lineRate,
                    target
                            + (increases == settings.fastRecoveries
                                    ? settings.additiveIncrease
                                    : settings.hyperIncrease));
        }
        rate = (rate + target) / 2;
        increases++;
        nextIncreaseNs = settings.lineRate - rate < 1 ? NEVER : nextIncreaseNs + settings.increasePeriodNs;
    }

    /** How many ticks of a clock there have been, from its next one up to now. */
    private static long periodsUpTo(long nowNs, long nextNs, long periodNs) {
        return nowNs < nextNs ? 0 : (nowNs - nextNs) / periodNs + 1;
    }
}
