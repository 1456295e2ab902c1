package io.verbsim.cli.demo;

import io.verbsim.sdk.Access;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.ProtectionDomain;
import io.verbsim.sdk.QpOptions;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.SendRequest;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** One end of an RC connection, with registered memory for the local side of its requests. */
record Peer(QueuePair qp, MemoryRegion memory) {
    static final int QUEUE_DEPTH = 500;
    static final Duration TIMEOUT = Duration.ofSeconds(30);

    static Peer create(ProtectionDomain pd, long bytes) {
        Context context = pd.context();
        QpOptions options =
                QpOptions.of(QueuePair.Type.RC, context.createCq(QUEUE_DEPTH)).maxSendWr(QUEUE_DEPTH);
        // On iWARP the answer to a read is a write.
        return new Peer(
                pd.createQp(options), pd.register(context.allocate(bytes), Access.LOCAL_WRITE, Access.REMOTE_WRITE));
    }

    /** Connects each client to the target's PD, runs them at the same time, and returns what each returned. */
    static <T> List<T> race(List<Context> clients, ProtectionDomain target, long bytes, Function<Peer, T> work) {
        List<Peer> peers =
                clients.stream().map(client -> create(client.allocPd(), bytes)).toList();
        peers.forEach(peer -> QueuePair.connect(peer.qp, create(target, Long.BYTES).qp));
        List<CompletableFuture<T>> running = peers.stream()
                .map(peer -> CompletableFuture.supplyAsync(
                        () -> work.apply(peer), task -> new Thread(task, peer.node()).start()))
                .toList();
        // One that fails may leave the others waiting for it, so its error is not kept until they end.
        CompletableFuture.anyOf(running.toArray(CompletableFuture<?>[]::new)).join();
        return running.stream().map(CompletableFuture::join).toList();
    }

    String node() {
        return qp.pd().context().node();
    }

    /** Posts the request, and waits for it to succeed. */
    void run(SendRequest request) {
        qp.submit(request);
        succeeded(next());
    }

    Completion next() {
        return qp.sendCq().await(TIMEOUT);
    }

    static Completion succeeded(Completion completion) {
        if (!completion.ok()) {
            throw new IllegalStateException(completion.toString());
        }
        return completion;
    }
}
