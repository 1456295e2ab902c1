package io.verbsim.fabric.capture;

import com.google.protobuf.ByteString;
import com.google.protobuf.Duration;
import io.netty.buffer.ByteBuf;
import io.verbsim.fabric.forwarding.Direction;
import io.verbsim.fabric.forwarding.Network;
import io.verbsim.fabric.forwarding.Observer;
import io.verbsim.fabric.forwarding.Transit;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.link.Link;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.runtime.time.Timer;
import io.verbsim.v1.CaptureResponse;
import io.verbsim.v1.CaptureStart;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.PauseFrame;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One capture, from its start to its count, its duration or its stop. */
final class Recorder implements Observer {
    private static final long MAX_SECONDS = TimeUnit.HOURS.toSeconds(24);
    private static final long NO_LIMIT = Long.MAX_VALUE;

    private final Network network;
    private final Scheduler scheduler;
    private final Selection selection;
    private final long count;
    private final long durationNs;
    private final Spool spool;
    private final Runnable onData;
    private final Timer deadline;

    /** Runs after the fabric's current task, so that the frames of one batch share a response. */
    private final Timer afterBatch;

    private boolean tookLastCrossing;
    private boolean stopped;

    /** Checks the request. {@code onData} is run whenever {@link #take} may have more. */
    Recorder(Network network, Scheduler scheduler, CaptureStart start, Runnable onData) {
        this.network = network;
        this.scheduler = scheduler;
        this.onData = onData;
        selection = new Selection(network, start.getNodesList(), start.getLinksList());
        count = start.getCount() > 0 ? start.getCount() : NO_LIMIT;
        durationNs = start.hasDuration() ? nanoseconds(start.getDuration()) : NO_LIMIT;
        int snapLength = start.getSnapLength() > 0 ? start.getSnapLength() : Link.MAX_FRAME_LENGTH;
        spool = new Spool(Math.min(snapLength, Link.MAX_FRAME_LENGTH), scheduler.nowNs());
        deadline = new Timer(scheduler, this::stop);
        afterBatch = new Timer(scheduler, this::onBatchEnd);
    }

    private static long nanoseconds(Duration duration) {
        long seconds = duration.getSeconds();
        long ns = TimeUnit.SECONDS.toNanos(seconds) + duration.getNanos();
        if (seconds < 0 || seconds > MAX_SECONDS || ns <= 0 || ns > TimeUnit.SECONDS.toNanos(MAX_SECONDS)) {
            throw Refused.invalid(
                    CaptureCause.BAD_CAPTURE, "the duration of a capture must be more than 0 and at most 24 hours");
        }
        return ns;
    }

    void start() {
        network.addObserver(this);
        if (durationNs != NO_LIMIT) {
            deadline.start(durationNs);
        }
        onData.run();
    }

    boolean endsByItself() {
        return count != NO_LIMIT || durationNs != NO_LIMIT;
    }

    @Override
    public void onFrame(Direction direction, Transit frame) {
        tookLastCrossing = spool.frames() < count && selection.takesCrossing(direction, frame);
        if (tookLastCrossing) {
            record(direction, frame, "");
        }
    }

    @Override
    public void onDrop(Direction direction, Transit frame, Reason reason, boolean crossed) {
        // On a link that takes no time nothing comes between a frame's crossing and its loss at the far end.
        if (crossed && tookLastCrossing && !direction.link().spec().traits().takesTime()) {
            spool.takeBack();
        }
        tookLastCrossing = false;
        if (spool.frames() < count && selection.takesDrop(direction, frame)) {
            record(direction, frame, reason.cause().name() + ": " + reason.message());
        }
    }

    @Override
    public void onPause(Direction direction, long timeNs, ByteBuf frame) {
        tookLastCrossing = false;
        if (spool.frames() < count && selection.takesPause(direction)) {
            record(() -> spool.add(direction, LinkLayer.ETHERNET, timeNs, frame.slice(0, PauseFrame.LENGTH), ""));
        }
    }

    private void record(Direction direction, Transit frame, String comment) {
        record(() -> spool.add(
                direction,
                frame.linkLayer(),
                frame.timeNs(),
                frame.buffer().slice(frame.offset(), frame.length()),
                comment));
    }

    /** Sends before it adds, so that the newest frame can still be taken back. */
    private void record(Runnable addition) {
        if (spool.hasFullChunk()) {
            onData.run();
        }
        addition.run();
        if (!afterBatch.running()) {
            afterBatch.start(0);
        }
    }

    private void onBatchEnd() {
        if (spool.frames() == count) {
            stop();
        } else {
            onData.run();
        }
    }

    /** Ends the file. */
    void stop() {
        if (!stopped) {
            detach();
            spool.finish(scheduler.nowNs());
            onData.run();
        }
    }

    /** Leaves the fabric as it was before the capture. */
    void detach() {
        stopped = true;
        network.removeObserver(this);
        deadline.close();
        afterBatch.close();
    }

    /** The next part of the file, or null if there is none yet. The last has the totals. */
    @Nullable
    CaptureResponse take() {
        ByteString data = spool.take();
        CaptureResponse.Builder response = CaptureResponse.newBuilder().setData(data);
        if (stopped && spool.isEmpty()) {
            return response.setTotals(spool.totals()).build();
        }
        return data.isEmpty() ? null : response.build();
    }
}
