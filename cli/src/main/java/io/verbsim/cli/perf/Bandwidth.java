package io.verbsim.cli.perf;

import io.verbsim.sdk.Completion;
import io.verbsim.sdk.Operation;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.SendRequest;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.DoubleConsumer;
import java.util.stream.IntStream;

/** One run that keeps every QP's send queue full. */
final class Bandwidth {
    private static final long PEAK_WINDOW_NS = 100_000_000;

    /** A QP, and how far it is. A completion's id is the number of its lane, and over that the count that it ends. */
    private static final class Lane {
        final int number;
        final QueuePair qp;
        final SendRequest request;
        final SendRequest unsignaled;
        long posted;
        long completed;
        long lastSignaled;
        boolean queued;

        Lane(int number, QueuePair qp, SendRequest request) {
            this.number = number;
            this.qp = qp;
            this.request = request;
            this.unsignaled = request.unsignaled();
        }
    }

    private final Pair pair;
    private final Shape shape;
    private final Extent extent;
    private final DoubleConsumer progress;
    private final List<Lane> lanes = new ArrayList<>();
    private final Deque<Lane> withRoom = new ArrayDeque<>();
    private final List<ReceiveRequest> receives;
    private boolean timeIsUp;
    private long posted;
    private long completed;
    private long received;

    Bandwidth(Pair pair, Extent extent, DoubleConsumer progress) {
        this.pair = pair;
        this.shape = pair.shape;
        this.extent = extent;
        this.progress = progress;
        for (int i = 0; i < shape.qps(); i++) {
            lanes.add(new Lane(i, pair.from.qps.get(i), pair.request(pair.from, i, i)));
        }
        receives = IntStream.range(0, shape.qps()).mapToObj(pair.to::receive).toList();
        withRoom.addAll(lanes);
    }

    Result run() {
        long startNs = System.nanoTime();
        long windowNs = startNs;
        long windowCount = 0;
        double peak = 0;
        for (fill(); completed < posted; fill()) {
            pair.from.completions(pair.from.sendCq).forEach(this::onCompletion);
            if (shape.test().operation == Operation.SEND) {
                replaceReceives();
            }
            long nowNs = System.nanoTime();
            timeIsUp = nowNs - startNs >= extent.nanos();
            if (nowNs - windowNs >= PEAK_WINDOW_NS) {
                peak = Math.max(peak, (double) (completed - windowCount) / (nowNs - windowNs));
                windowNs = nowNs;
                windowCount = completed;
                progress.accept(extent.share(completed / lanes.size(), nowNs - startNs));
            }
        }
        long nanos = System.nanoTime() - startNs;
        lanes.stream().limit(pair.from.slots).forEach(lane -> pair.verify(lane.number, lane.number, lane.posted));
        return Result.ofBandwidth(shape.size(), completed, nanos, peak);
    }

    private void fill() {
        for (Lane lane; (lane = withRoom.poll()) != null; ) {
            lane.queued = false;
            // When the time is up, one more signaled request accounts for those that are not.
            long end = timeIsUp ? lane.posted + Long.signum(lane.posted - lane.lastSignaled) : extent.iterations();
            long room = lane.completed + shape.depth();
            for (long count;
                    (count = Math.min(shape.chain(), end - lane.posted)) > 0 && lane.posted + count <= room; ) {
                post(lane, (int) count, end);
            }
        }
    }

    private void post(Lane lane, int count, long end) {
        SendRequest[] chain = new SendRequest[count];
        for (int i = 0; i < count; i++) {
            long number = ++lane.posted;
            long quiet = number - lane.lastSignaled;
            boolean wouldBlock = i == count - 1 && quiet + shape.chain() > shape.depth();
            if (quiet >= shape.signalEvery() || number == end || wouldBlock) {
                lane.lastSignaled = number;
                chain[i] = lane.request.id(number * lanes.size() + lane.number);
            } else {
                chain[i] = lane.unsignaled;
            }
        }
        posted += count;
        lane.qp.submit(chain);
    }

    private void onCompletion(Completion done) {
        Lane lane = lanes.get((int) (done.id() % lanes.size()));
        long count = done.id() / lanes.size();
        completed += count - lane.completed;
        lane.completed = count;
        if (!lane.queued) {
            lane.queued = true;
            withRoom.add(lane);
        }
    }

    private void replaceReceives() {
        while (received < completed) {
            for (Completion done : pair.to.completions(pair.to.receiveCq)) {
                received++;
                pair.to.qps.get((int) done.id()).submit(receives.get((int) done.id()));
            }
        }
    }
}
