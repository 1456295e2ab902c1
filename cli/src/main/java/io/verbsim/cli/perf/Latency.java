package io.verbsim.cli.perf;

import io.verbsim.sdk.Operation;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.WaitTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.function.DoubleConsumer;
import org.HdrHistogram.Histogram;

/** One request at a time. As in perftest, a read or an atomic counts its round trip, and a ping-pong half of its own. */
final class Latency {
    private static final int DIGITS = 3;

    /** How long a message is awaited before its sender is asked whether it has failed. */
    private static final Duration GLANCE = Duration.ofMillis(500);

    private final Pair pair;
    private final Operation operation;
    private final List<SendRequest> pings;
    private final List<SendRequest> pongs;
    /** The last byte that the previous ping and pong left. */
    private byte[] mark = new byte[1];

    Latency(Pair pair) {
        this.pair = pair;
        operation = pair.shape.test().operation;
        pings = List.of(pair.request(pair.from, 0, 0), pair.request(pair.from, 0, 1));
        pongs = List.of(pair.request(pair.to, 0, 0), pair.request(pair.to, 0, 1));
    }

    Result run(Extent extent, DoubleConsumer progress) {
        Histogram times = new Histogram(DIGITS);
        long startNs = System.nanoTime();
        long count = 0;
        int slot = 0;
        for (double share = 0; share < 1; share = extent.share(++count, System.nanoTime() - startNs)) {
            progress.accept(share);
            slot = (int) (count % 2);
            times.recordValue(pair.shape.test().fetches() ? fetch(slot) : pingPong(slot) / 2);
        }
        long nanos = System.nanoTime() - startNs;
        pair.verify(0, slot, count);
        return Result.ofLatency(pair.shape.size(), nanos, times);
    }

    private long fetch(int slot) {
        long startNs = System.nanoTime();
        pair.from.qps.get(0).submit(pings.get(slot));
        pair.from.completions(pair.from.sendCq);
        return System.nanoTime() - startNs;
    }

    private long pingPong(int slot) {
        long startNs = System.nanoTime();
        pass(pair.from, pings.get(slot), pair.to);
        byte[] seen = pass(pair.to, pongs.get(slot), pair.from);
        long nanos = System.nanoTime() - startNs;
        mark = seen;
        for (End end : List.of(pair.from, pair.to)) {
            end.completions(end.sendCq);
            if (operation == Operation.SEND) {
                end.qps.get(0).submit(end.receive(0));
            }
        }
        return nanos;
    }

    /** Returns the last byte of a write once that has arrived. */
    private byte[] pass(End sender, SendRequest request, End receiver) {
        sender.qps.get(0).submit(request);
        for (Duration waited = GLANCE; ; waited = waited.plus(GLANCE)) {
            try {
                if (operation != Operation.SEND) {
                    return receiver.inbox.buffer().awaitChange(receiver.lastByte(0), mark, GLANCE);
                }
                receiver.requireSuccess(receiver.receiveCq.await(GLANCE));
                return mark;
            } catch (WaitTimeoutException late) {
                if (sender.qps.get(0).state() == QueuePair.State.ERR) {
                    sender.completions(sender.sendCq);
                }
                if (waited.compareTo(End.PATIENCE) >= 0) {
                    throw receiver.silence();
                }
            }
        }
    }
}
