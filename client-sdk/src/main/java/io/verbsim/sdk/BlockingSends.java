package io.verbsim.sdk;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The calls of one QP that post requests and wait for them, and the word into which their atomics return. */
final class BlockingSends {
    private final QueuePair qp;

    /** A second caller is refused, since a task that waited for a lock would stop virtual time. */
    private final AtomicBoolean busy = new AtomicBoolean();

    private volatile @Nullable MemoryRegion result;

    BlockingSends(QueuePair qp) {
        this.qp = qp;
    }

    Completion execute(SendRequest... chain) {
        if (chain.length == 0 || !chain[chain.length - 1].isSignaled()) {
            throw new IllegalArgumentException(
                    "The chain must end with a signaled request, or nothing says when it is done.");
        }
        return alone(() -> postAndAwait(chain));
    }

    long atomic(Function<Sge, SendRequest> request) {
        return alone(() -> {
            MemoryRegion word = result;
            if (word == null) {
                qp.handle.use();
                word = qp.pd().allocRegion(Long.BYTES, Access.LOCAL_WRITE);
                result = word;
            }
            postAndAwait(request.apply(word.sge()));
            return word.buffer().readLong(0);
        });
    }

    void close() {
        MemoryRegion word = result;
        if (word != null) {
            word.close();
            word.buffer().close();
        }
    }

    private <T> T alone(Supplier<T> call) {
        if (!busy.compareAndSet(false, true)) {
            throw new IllegalStateException(
                    "Another thread is waiting for a request of " + qp + ". Give each thread a QP of its own.");
        }
        try {
            return call.get();
        } finally {
            busy.set(false);
        }
    }

    private Completion postAndAwait(SendRequest... chain) {
        qp.post(chain);
        for (int index = 0; index < chain.length - 1; index++) {
            if (chain[index].isSignaled()) {
                await(chain[index]);
            }
        }
        return await(chain[chain.length - 1]);
    }

    private Completion await(SendRequest request) {
        Completion done = qp.sendCq().await().orThrow();
        boolean receive =
                done.opcode() == Completion.Opcode.RECV || done.opcode() == Completion.Opcode.RECV_RDMA_WITH_IMM;
        if (receive || done.qpNumber() != qp.number() || done.id() != request.id()) {
            throw new IllegalStateException(
                    qp.sendCq() + " had a completion of other work, so use post and poll for " + qp + ": " + done);
        }
        return done;
    }
}
