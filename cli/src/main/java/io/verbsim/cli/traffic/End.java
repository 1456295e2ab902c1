package io.verbsim.cli.traffic;

import io.verbsim.sdk.Access;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.CompletionQueue;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.Operation;
import io.verbsim.sdk.ProtectionDomain;
import io.verbsim.sdk.QueuePair;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Set;

/** One end of a reliable connection, and its memory. */
record End(QueuePair qp, MemoryRegion memory) {
    static final int BYTES = 1 << 20;
    static final Duration TIMEOUT = Duration.ofSeconds(30);

    private static final int CQ_ENTRIES = 64;

    static End create(Context context) {
        Set<Access> rights = EnumSet.of(Access.LOCAL_WRITE, Access.REMOTE_WRITE, Access.REMOTE_READ);
        if (context.device().operations().contains(Operation.ATOMIC_FETCH_AND_ADD)) {
            rights.add(Access.REMOTE_ATOMIC);
        }
        ProtectionDomain pd = context.allocPd();
        CompletionQueue cq = context.createCq(CQ_ENTRIES);
        return new End(
                pd.createQp(QueuePair.Type.RC, cq),
                pd.register(context.allocate(BYTES), rights.toArray(Access[]::new)));
    }

    Context context() {
        return qp.pd().context();
    }

    /** Waits for the next completion, which must be that request's and a success. */
    Completion succeeded(long id) {
        Completion completion = qp.sendCq().await(TIMEOUT);
        if (!completion.ok() || completion.id() != id) {
            throw new IllegalStateException("Request " + id + " should have succeeded next, but came " + completion);
        }
        return completion;
    }

    /** Checks the start of the memory. */
    void verify(byte[] expected, Totals totals) {
        totals.compare(context().node(), memory.buffer().read(0, expected.length), expected);
    }
}
