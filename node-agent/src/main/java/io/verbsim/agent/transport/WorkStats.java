package io.verbsim.agent.transport;

import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.runtime.metrics.LatencyHistogram;
import io.verbsim.runtime.metrics.Tally;
import io.verbsim.v1.WcStatus;
import io.verbsim.v1.WrOpcode;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;

/** What a node's adapter has taken and completed, for which Linux has no counters. Any thread may read it. */
public final class WorkStats {
    /** The requests that share a histogram. */
    public enum Family {
        SEND,
        WRITE,
        READ,
        ATOMIC,
        KEY;

        static Family of(WrOpcode opcode) {
            return switch (opcode) {
                case WR_OPCODE_SEND, WR_OPCODE_SEND_WITH_IMM, WR_OPCODE_SEND_WITH_INV -> SEND;
                case WR_OPCODE_RDMA_WRITE, WR_OPCODE_RDMA_WRITE_WITH_IMM -> WRITE;
                case WR_OPCODE_RDMA_READ, WR_OPCODE_RDMA_READ_WITH_INV -> READ;
                default -> SendEngine.isLocal(opcode) ? KEY : ATOMIC;
            };
        }
    }

    public final Tally<WrOpcode> requests = new Tally<>(WrOpcode.class);
    public final Tally<WcStatus> sendCompletions = new Tally<>(WcStatus.class);
    public final Tally<WcStatus> receiveCompletions = new Tally<>(WcStatus.class);

    private final Map<Family, LatencyHistogram> latencies = new EnumMap<>(Family.class);

    WorkStats() {
        for (Family family : Family.values()) {
            latencies.put(family, new LatencyHistogram());
        }
    }

    public LatencyHistogram latency(Family family) {
        return Objects.requireNonNull(latencies.get(family));
    }

    public void count(SendWqe wqe) {
        requests.add(wqe.opcode, wqe.defect == null ? 1 : 0);
    }

    void count(Cqe entry) {
        (entry.send ? sendCompletions : receiveCompletions).add(entry.status, 1);
        if (entry.send && entry.status == WcStatus.WC_STATUS_SUCCESS) {
            latency(Family.of(entry.opcode)).record(entry.timestampNs - entry.postedNs);
        }
    }
}
