package io.verbsim.agent.uplink;

import io.verbsim.agent.transport.Cable;
import io.verbsim.agent.transport.rate.CongestionControl;
import io.verbsim.agent.transport.rate.Dcqcn;
import io.verbsim.internal.DcqcnParameters;
import io.verbsim.internal.HostLink;
import java.util.concurrent.TimeUnit;

/** Reads what the fabric says of a node's link. */
public final class Cables {
    private static final double MBPS = 1e6;

    /** The rates of DCQCN follow that of the link, and these are for 25 Gb/s. The least rate grows no further. */
    private static final double USUAL_LINK = 25e9;

    private static final double USUAL_INCREASE = 5 * MBPS;
    private static final double USUAL_HYPER_INCREASE = 50 * MBPS;
    private static final double USUAL_MIN_RATE = 100 * MBPS;

    /** A card has alpha and g in ten bits. */
    private static final double ONE = 1024;

    private static final DcqcnParameters DEFAULTS = DcqcnParameters.newBuilder()
            .setMinTimeBetweenCnps(4)
            .setCnpDscp(48)
            .setCnp802PPrio(6)
            .setDceTcpRtt(1)
            .setDceTcpG(1020)
            .setInitialAlphaValue(1024)
            .setRateReduceMonitorPeriod(4)
            .setRpgTimeReset(300)
            .setRpgThreshold(1)
            .setRpgGd(11)
            .setRpgMinDecFac(50)
            .build();

    private Cables() {}

    public static Cable of(HostLink link) {
        return new Cable(
                link.getBitsPerSecond(),
                link.getMtu(),
                link.getRoundTripNs(),
                link.getModelsCongestion(),
                link.getTrustsVlan(),
                link.hasDcqcn()
                        ? dcqcn(DEFAULTS.toBuilder().mergeFrom(link.getDcqcn()).build(), (double)
                                link.getBitsPerSecond())
                        : null);
    }

    private static CongestionControl dcqcn(DcqcnParameters given, double lineRate) {
        double scale = lineRate / USUAL_LINK;
        Dcqcn.Settings settings = new Dcqcn.Settings(
                lineRate,
                nanoseconds(given.getDceTcpRtt()),
                1 - given.getDceTcpG() / ONE,
                given.getInitialAlphaValue() / ONE,
                nanoseconds(given.getRateReduceMonitorPeriod()),
                ONE / (1 << given.getRpgGd()),
                given.getRpgMinDecFac() / 100.0,
                nanoseconds(given.getRpgTimeReset()),
                given.getRpgThreshold(),
                given.hasRpgAiRate() ? given.getRpgAiRate() * MBPS : USUAL_INCREASE * scale,
                given.hasRpgHaiRate() ? given.getRpgHaiRate() * MBPS : USUAL_HYPER_INCREASE * scale,
                Math.min(
                        lineRate,
                        given.hasRpgMinRate() ? given.getRpgMinRate() * MBPS : USUAL_MIN_RATE * Math.min(1, scale)),
                given.getClampTgtRate() != 0,
                given.getRateToSetOnFirstCnp() == 0
                        ? lineRate
                        : Math.min(lineRate, given.getRateToSetOnFirstCnp() * MBPS));
        return new CongestionControl(
                nanoseconds(given.getMinTimeBetweenCnps()),
                given.getCnpDscp(),
                given.getCnp802PPrio(),
                () -> new Dcqcn(settings));
    }

    private static long nanoseconds(int microseconds) {
        return TimeUnit.MICROSECONDS.toNanos(microseconds);
    }
}
