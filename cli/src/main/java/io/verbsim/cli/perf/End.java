package io.verbsim.cli.perf;

import io.verbsim.sdk.Access;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.CompletionQueue;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.Operation;
import io.verbsim.sdk.ProtectionDomain;
import io.verbsim.sdk.QpOptions;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/**
 * One node's QPs and memory. Its outbox holds random bytes that are never zero, and its inbox starts each run zeroed.
 * QPs have a slot each in both, and share slots once those would take too much memory.
 */
final class End {
    static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final long MAX_BYTES = 64 << 20;
    private static final int MIN_SLOTS = 2;

    final Context context;
    final CompletionQueue sendCq;
    final CompletionQueue receiveCq;
    final List<QueuePair> qps = new ArrayList<>();
    final MemoryRegion outbox;
    final MemoryRegion inbox;
    final int slots;

    private final Shape shape;
    private final Cluster cluster;
    /** Room for a GRH, where there is one, ahead of each message. */
    private final int headroom;

    private final long stride;

    End(Cluster cluster, Context context, Shape shape, long seed) {
        this.cluster = cluster;
        this.context = context;
        this.shape = shape;
        headroom = shape.type() == QueuePair.Type.UD ? QueuePair.GRH_LENGTH : 0;
        stride = (long) headroom + shape.size();
        slots = (int) Math.max(MIN_SLOTS, Math.min(shape.qps(), MAX_BYTES / stride));
        ProtectionDomain pd = context.allocPd();
        outbox = pd.register(context.allocate(slots * stride), Access.REMOTE_READ);
        inbox = pd.register(
                context.allocate(slots * stride),
                Access.LOCAL_WRITE,
                Access.REMOTE_WRITE,
                shape.test().isAtomic() ? Access.REMOTE_ATOMIC : Access.REMOTE_READ);
        SplittableRandom random = new SplittableRandom(seed);
        for (int slot = 0; slot < slots; slot++) {
            outbox.buffer().write(offset(slot), pattern(random, slot));
        }
        sendCq = context.createCq(shape.qps() * (shape.depth() / shape.signalEvery() + 3));
        receiveCq = context.createCq(Math.max(1, shape.qps() * receiveDepth()));
        QpOptions options = QpOptions.of(shape.type(), sendCq)
                .receiveCq(receiveCq)
                .maxSendWr(shape.depth())
                .maxReceiveWr(Math.max(1, receiveDepth()))
                .maxSendSge(1)
                .maxReceiveSge(1)
                .maxInlineData(shape.inlineSize())
                .operations(shape.test().operation);
        for (int i = 0; i < shape.qps(); i++) {
            qps.add(pd.createQp(options));
        }
    }

    /** The last byte differs between neighbouring slots, so that writing them in turn always changes it. */
    private byte[] pattern(SplittableRandom random, int slot) {
        byte[] bytes = new byte[shape.size()];
        random.nextBytes(bytes);
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] |= 1;
        }
        bytes[bytes.length - 1] = (byte) (slot % 2 + 1);
        return bytes;
    }

    /** Twice the window, so that a receive is back in its queue long before a send can need it. */
    int receiveDepth() {
        return shape.test().operation == Operation.SEND
                ? Math.min(2 * shape.depth(), context.device().maxQpWr())
                : 0;
    }

    long offset(int slot) {
        return slot % slots * stride + headroom;
    }

    long lastByte(int slot) {
        return offset(slot) + shape.size() - 1;
    }

    ReceiveRequest receive(int qp) {
        return ReceiveRequest.into(inbox.sge(offset(qp) - headroom, stride)).id(qp);
    }

    byte[] read(MemoryRegion box, int slot) {
        return box.buffer().read(offset(slot), shape.size());
    }

    void clearInbox() {
        byte[] zeros = new byte[shape.size()];
        for (int slot = 0; slot < slots; slot++) {
            inbox.buffer().write(offset(slot), zeros);
        }
    }

    /** Waits for at least one completion, and takes all that are there. */
    List<Completion> completions(CompletionQueue cq) {
        List<Completion> some = cq.poll(Integer.MAX_VALUE, PATIENCE);
        if (some.isEmpty()) {
            throw silence();
        }
        some.forEach(this::requireSuccess);
        return some;
    }

    void requireSuccess(Completion done) {
        if (!done.ok()) {
            throw new IllegalStateException(cluster.explain(done).text());
        }
    }

    IllegalStateException silence() {
        return new IllegalStateException("Nothing reached " + context.node() + " for " + PATIENCE.toSeconds()
                + " s; 'verbsim explain' may say why.");
    }
}
