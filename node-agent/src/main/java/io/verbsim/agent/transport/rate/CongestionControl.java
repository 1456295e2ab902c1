package io.verbsim.agent.transport.rate;

import java.util.function.Supplier;

/**
 * What a port does about ECN marks, as their receiver and as their sender.
 *
 * @param cnpGapNs a QP sends at most one CNP in this time
 * @param algorithm makes the state of one QP
 */
public record CongestionControl(long cnpGapNs, int cnpDscp, int cnpVlanPriority, Supplier<RateControl> algorithm) {}
