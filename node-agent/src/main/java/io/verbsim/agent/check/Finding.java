package io.verbsim.agent.check;

import com.google.common.base.Suppliers;
import io.verbsim.runtime.stack.CallStack;
import io.verbsim.v1.CallTrace;
import io.verbsim.v1.IncidentRecord;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;

/** One mistake at one place of a program, however often it is made. */
public final class Finding {
    /** @param label what the call did, such as "posted" */
    record Call(String label, CallStack stack) {}

    /** What makes two findings the same. */
    record Identity(CheckCause cause, boolean error, String program, List<Call> calls) {}

    private final IncidentRecord first;
    private final List<Call> calls;
    private final List<Suppression> suppressions;
    private final AtomicLong count = new AtomicLong(1);
    private final Supplier<List<CallTrace>> traces = Suppliers.memoize(this::trace);

    Finding(IncidentRecord first, List<Call> calls, List<Suppression> suppressions) {
        this.first = first;
        this.calls = calls;
        this.suppressions = suppressions;
    }

    void repeat() {
        count.incrementAndGet();
    }

    /** Empty if it is suppressed. Any thread may call this, and the first call may block while it reads debug information. */
    public Optional<IncidentRecord> resolve() {
        IncidentRecord found = first.toBuilder()
                .setCount(count.get())
                .addAllTraces(traces.get())
                .build();
        return suppressions.stream().anyMatch(suppression -> suppression.covers(found))
                ? Optional.empty()
                : Optional.of(found);
    }

    private List<CallTrace> trace() {
        return calls.stream()
                .map(call -> CallTrace.newBuilder()
                        .setLabel(call.label)
                        .addAllFrames(call.stack.frames())
                        .build())
                .filter(trace -> trace.getFramesCount() > 0)
                .toList();
    }
}
