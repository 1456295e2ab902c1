package io.verbsim.cli.flows;

import java.util.concurrent.TimeUnit;

/**
 * An RDMA write between two hosts.
 *
 * @param from the host's place among those of the topology
 * @param label what HPCC calls the destination port, which only marks the flow in the results
 */
record Flow(int from, int to, long bytes, long startNs, int priority, int label) {
    static final int MAX_FLOWS = 5_000_000;
    static final long MAX_BYTES = 1L << 40;
    static final long LATEST_START_NS = TimeUnit.HOURS.toNanos(1);
    static final int USUAL_PRIORITY = 3;
    static final int USUAL_LABEL = 100;
}
