package io.verbsim.cli.perf;

import io.verbsim.sdk.Operation;
import io.verbsim.sdk.QueuePair;
import java.util.Locale;

/** In lower case, the names of perftest's programs without their {@code ib_}. */
public enum PerfTest {
    WRITE_BW(Operation.RDMA_WRITE, true),
    READ_BW(Operation.RDMA_READ, true),
    SEND_BW(Operation.SEND, true),
    ATOMIC_BW(Operation.ATOMIC_FETCH_AND_ADD, true),
    WRITE_LAT(Operation.RDMA_WRITE, false),
    READ_LAT(Operation.RDMA_READ, false),
    SEND_LAT(Operation.SEND, false),
    ATOMIC_LAT(Operation.ATOMIC_FETCH_AND_ADD, false);

    public final Operation operation;
    public final boolean bandwidth;

    PerfTest(Operation operation, boolean bandwidth) {
        this.operation = operation;
        this.bandwidth = bandwidth;
    }

    public boolean runsOn(QueuePair.Type type) {
        return switch (type) {
            case RC -> true;
            case UC -> !fetches();
            case UD -> operation == Operation.SEND;
        };
    }

    public boolean isAtomic() {
        return operation == Operation.ATOMIC_FETCH_AND_ADD;
    }

    /** Whether data comes back to the requester. */
    boolean fetches() {
        return isAtomic() || operation == Operation.RDMA_READ;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
