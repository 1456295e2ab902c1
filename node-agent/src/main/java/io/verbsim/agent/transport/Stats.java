package io.verbsim.agent.transport;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.runtime.metrics.Tally;
import io.verbsim.v1.WcStatus;

/** The values of a node's counters. Any thread may read them. */
public final class Stats {
    private final Tally<Stat> values = new Tally<>(Stat.class);
    private final WorkStats work = new WorkStats();
    private final Tally<TransportCause> discards = new Tally<>(TransportCause.class);
    private final MeterRegistry meters;

    Stats(MeterRegistry meters) {
        this.meters = meters;
    }

    public void count(Stat stat) {
        values.add(stat, 1);
    }

    public long get(Stat stat) {
        return values.get(stat);
    }

    public WorkStats work() {
        return work;
    }

    /** Counts a completion that has its timestamp. As in Linux, a flush is an error too. */
    public void count(Cqe entry) {
        work.count(entry);
        if (entry.status == WcStatus.WC_STATUS_SUCCESS) {
            return;
        }
        count(entry.send ? Stat.REQ_CQE_ERROR : Stat.RESP_CQE_ERROR);
        switch (entry.status) {
            case WC_STATUS_WR_FLUSH_ERR -> count(entry.send ? Stat.REQ_CQE_FLUSH_ERROR : Stat.RESP_CQE_FLUSH_ERROR);
            case WC_STATUS_REM_ACCESS_ERR -> count(Stat.REQ_REMOTE_ACCESS_ERRORS);
            case WC_STATUS_REM_INV_REQ_ERR -> count(Stat.REQ_REMOTE_INVALID_REQUEST);
            case WC_STATUS_RETRY_EXC_ERR -> count(Stat.REQ_TRANSPORT_RETRIES_EXCEEDED);
            case WC_STATUS_RNR_RETRY_EXC_ERR -> count(Stat.REQ_RNR_RETRIES_EXCEEDED);
            case WC_STATUS_LOC_LEN_ERR -> add(Stat.RESP_LOCAL_LENGTH_ERROR, entry.send ? 0 : 1);
            default -> {}
        }
    }

    /** Counts a dropped packet that needs no incident: a repeat, or one of a run whose first was recorded. */
    public void discard(TransportCause cause) {
        discards.add(cause, 1);
        if (discards.get(cause) == 1) {
            FunctionCounter.builder("verbsim.packets.discarded", discards, tally -> (double) tally.get(cause))
                    .description("Packets dropped without an incident of their own")
                    .tag("code", cause.name())
                    .register(meters);
        }
    }

    void add(Stat stat, long amount) {
        values.add(stat, amount);
    }
}
