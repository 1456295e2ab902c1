package io.verbsim.testkit;

import static io.verbsim.sdk.Access.LOCAL_WRITE;
import static io.verbsim.sdk.Access.MW_BIND;
import static io.verbsim.sdk.Access.REMOTE_ATOMIC;
import static io.verbsim.sdk.Access.REMOTE_READ;
import static io.verbsim.sdk.Access.REMOTE_WRITE;

import io.verbsim.sdk.Buffer;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.CompletionQueue;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.ProtectionDomain;
import io.verbsim.sdk.QpOptions;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.SendRequest;
import java.time.Duration;
import java.util.function.Function;

/** One end of a test: a QP with its CQ and a region of 64 KiB that allows everything. */
public record Peer(Context context, ProtectionDomain pd, CompletionQueue cq, QueuePair qp, MemoryRegion memory) {
    public static final Duration SOON = Duration.ofSeconds(20);

    public static Peer rc(Context context) {
        return of(context, QueuePair.Type.RC);
    }

    public static Peer of(Context context, QueuePair.Type type) {
        return of(context, 512, cq -> QpOptions.of(type, cq));
    }

    public static Peer of(Context context, int cqCapacity, Function<CompletionQueue, QpOptions> options) {
        ProtectionDomain pd = context.allocPd();
        CompletionQueue cq = context.createCq(cqCapacity);
        MemoryRegion memory =
                pd.register(context.allocate(64 << 10), LOCAL_WRITE, REMOTE_WRITE, REMOTE_READ, REMOTE_ATOMIC, MW_BIND);
        return new Peer(context, pd, cq, pd.createQp(options.apply(cq)), memory);
    }

    public Peer connect(Peer other) {
        QueuePair.connect(qp, other.qp);
        return this;
    }

    public Buffer buffer() {
        return memory.buffer();
    }

    /** A write of this end's first 8 bytes to the start of the other's memory. */
    public SendRequest writeTo(Peer other) {
        return SendRequest.write(memory.sge(0, 8), other.memory.remote(0));
    }

    /** Posts the request and returns the next completion. */
    public Completion run(SendRequest request) {
        qp.post(request);
        return cq.await(SOON);
    }
}
