package io.verbsim.fabric.forwarding;

import io.verbsim.runtime.link.Pace;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.Priorities;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** A host that takes frames slower than its link brings them, or not at all. They wait in its card, whose flow control then stops the link. */
public final class SlowReceiver {
    final String fault;

    /** Zero if it takes nothing. */
    final long bitsPerSecond;

    private final Direction link;
    private final Forwarder forwarder;
    private final Runnable onFrame;
    private final @Nullable Pace pace;
    private final Deque<Transit> waiting = new ArrayDeque<>();
    private final Backpressure backpressure = new Backpressure();
    private long waitingBytes;

    /** Starts at once. A host can have only one at a time. */
    public SlowReceiver(Station host, String fault, long bitsPerSecond, Runnable onFrame) {
        this.fault = fault;
        this.bitsPerSecond = bitsPerSecond;
        this.onFrame = onFrame;
        link = host.uplink().reverse();
        forwarder = link.forwarder;
        pace = bitsPerSecond == 0 ? null : new Pace(bitsPerSecond);
        host.slowReceiver = this;
        storm(true);
    }

    /** The host takes all that waits. */
    public void end() {
        long nowNs = forwarder.scheduler.nowNs();
        link.to().slowReceiver = null;
        while (!waiting.isEmpty()) {
            handOver(nowNs);
        }
        storm(false);
    }

    void offer(Transit frame) {
        long nowNs = frame.timeNs();
        Ingress account = frame.cameBy;
        if (account != null) {
            account.slowedBy = this;
            if (!account.park(frame, nowNs)) {
                forwarder.drops.drop(
                        link,
                        frame,
                        true,
                        DropCause.HEADROOM_OVERFLOW,
                        () -> "the headroom of " + link.to() + " was too small for what came after its XOFF");
                return;
            }
        }
        Transit kept = forwarder.memory.keep(frame, account == null);
        kept.parkedBy = account;
        waiting.add(kept);
        waitingBytes += kept.length();
        if (account == null) {
            backpressure.onQueued(kept, waitingBytes);
        }
        if (frame.marker == null) {
            onFrame.run();
        }
        if (waiting.size() == 1) {
            takeNext(nowNs);
        }
    }

    private void takeNext(long nowNs) {
        Transit next = waiting.peek();
        if (next != null && pace != null) {
            forwarder.events.at(
                    next.marker != null
                            ? nowNs
                            : pace.send(nowNs, next.linkLayer() == LinkLayer.ETHERNET, next.length()),
                    dueNs -> {
                        if (!waiting.isEmpty()) {
                            handOver(dueNs);
                            takeNext(dueNs);
                        }
                    });
        }
    }

    private void handOver(long nowNs) {
        Transit frame = waiting.remove();
        waitingBytes -= frame.length();
        if (waitingBytes <= Backpressure.FULL_BYTES / 2) {
            backpressure.release();
        }
        forwarder.memory.free(frame);
        frame.timeNs = nowNs;
        frame.unpark(nowNs);
        forwarder.handOver(link, link.to(), frame);
    }

    /** A card in a storm pauses whether or not any frame has come. */
    private void storm(boolean on) {
        for (int priority = 0; pace == null && link.port != null && priority < Priorities.COUNT; priority++) {
            if (link.port.lane(priority).ingress instanceof Pfc pfc) {
                pfc.slowedBy = this;
                pfc.storm(on, forwarder.scheduler.nowNs());
            }
        }
    }
}
