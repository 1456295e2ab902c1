package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.sdk.Access;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QpOptions;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.SendRequest;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;

/** Adds one at a time to a counter on another node, and keeps each value that it fetches. */
final class Adder {
    static final int DEPTH = 16_000;
    static final Duration PATIENCE = Duration.ofSeconds(60);

    /** Eight tries of 4.3 s. */
    static final QpAttributes PATIENT = QpAttributes.none().timeout(20);

    static final QpAttributes HASTY = QpAttributes.none().timeout(14);

    final QueuePair qp;
    final QueuePair responder;
    final MemoryRegion counter;
    private final MemoryRegion fetched;
    private int posted;
    private int completed;

    Adder(Cluster cluster, String from, String to, QpAttributes attributes) {
        qp = newQp(cluster.open(from), QueuePair.Type.RC);
        responder = newQp(cluster.open(to), QueuePair.Type.RC);
        fetched = region(qp, DEPTH * Long.BYTES);
        counter = region(responder, Long.BYTES);
        QueuePair.connect(qp, responder, attributes);
    }

    static QueuePair newQp(Context context, QueuePair.Type type) {
        return context.allocPd()
                .createQp(QpOptions.of(type, context.createCq(DEPTH)).maxSendWr(DEPTH));
    }

    static MemoryRegion region(QueuePair qp, long length) {
        return qp.pd()
                .register(
                        qp.pd().context().allocate(length),
                        Access.LOCAL_WRITE,
                        Access.REMOTE_WRITE,
                        Access.REMOTE_ATOMIC);
    }

    void post(int count) {
        qp.post(LongStream.range(posted, posted + count)
                .mapToObj(i -> SendRequest.fetchAdd(fetched.sge(i * Long.BYTES, Long.BYTES), counter.remote(0), 1))
                .toArray(SendRequest[]::new));
        posted += count;
    }

    List<Completion> awaitAll() {
        List<Completion> rest = qp.sendCq().await(posted - completed, PATIENCE);
        completed = posted;
        return rest;
    }

    void assertEachAddedOnce() {
        assertThat(awaitAll()).allMatch(Completion::ok);
        long[] values = new long[posted];
        ByteBuffer.wrap(fetched.buffer().read())
                .order(ByteOrder.LITTLE_ENDIAN)
                .asLongBuffer()
                .get(values);
        assertThat(values).isEqualTo(LongStream.range(0, posted).toArray());
        assertThat(counter.buffer().readLong(0)).isEqualTo(posted);
    }

    void add(int count) {
        post(count);
        assertEachAddedOnce();
    }
}
