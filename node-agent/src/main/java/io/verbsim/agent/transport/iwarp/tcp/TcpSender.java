package io.verbsim.agent.transport.iwarp.tcp;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.transport.PortSetup;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.runtime.time.Timer;
import org.jspecify.annotations.Nullable;

/**
 * The sending half of a connection: the segments in flight, and their recovery by duplicate ACKs (RFC 6582) or by
 * timeout. A fixed window takes the place of congestion control. Sequence numbers wrap, so they compare by difference.
 */
final class TcpSender {
    static final int MAX_SEGMENTS = 256;
    private static final int DUPLICATES_FOR_LOSS = 3;
    private static final int MAX_BURST = 64;

    private final TcpConnection connection;
    private final Scheduler scheduler;
    private final SegmentPool pool;
    private final RetransmitTimeout timeout;
    private final Timer timer;

    private @Nullable Segment oldest;
    private @Nullable Segment newest;
    private int segments;
    private int unacknowledged;
    private int next;
    private int window;
    private int duplicates;
    private boolean watching;

    /** What the timeouts have added up to since the peer last made progress. */
    private long waitedNs;

    private boolean recovering;
    private int recoveryEnd;
    private int resentEnd;
    private int burst;

    TcpSender(TcpConnection connection, PortSetup setup, SegmentPool pool, int initialSequence) {
        this.connection = connection;
        this.scheduler = setup.scheduler();
        this.pool = pool;
        this.timeout = new RetransmitTimeout(setup.minAckTimeoutNs());
        this.timer = new Timer(scheduler, this::onTimer);
        unacknowledged = next = initialSequence;
    }

    int next() {
        return next;
    }

    long waitedNs() {
        return waitedNs;
    }

    boolean allAcknowledged() {
        return segments == 0;
    }

    /** With nothing in flight one segment may always go, which also probes a window that is shut. */
    boolean hasRoomFor(int length) {
        return segments == 0
                || (segments < MAX_SEGMENTS && next - unacknowledged + length <= window && !pool.overBudget());
    }

    ByteBuf begin() {
        return pool.next().data;
    }

    void commit(int length, int control) {
        Segment segment = pool.take(next, length, control);
        next = segment.end();
        segment.sentNs = scheduler.nowNs();
        if (newest == null) {
            oldest = segment;
            waitedNs = 0;
            timer.start(timeout.currentNs());
        } else {
            newest.next = segment;
        }
        newest = segment;
        segments++;
        connection.transmit(segment);
    }

    void watch(boolean on) {
        watching = on;
        if (segments == 0 && on != timer.running()) {
            restartTimer();
        }
    }

    /** Takes an acknowledgement that is not beyond {@link #next}, and returns whether it frees any segment. */
    boolean onAck(int acknowledged, int peerWindow, boolean bare) {
        if (acknowledged - unacknowledged < 0) {
            return false;
        }
        window = peerWindow;
        if (segments == 0) {
            restartTimer();
            return false;
        }
        if (acknowledged == unacknowledged) {
            // A short flight cannot bring three duplicates (RFC 5827).
            if (bare && !recovering && segments > 1 && ++duplicates >= Math.min(DUPLICATES_FOR_LOSS, segments - 1)) {
                recover();
            }
            return false;
        }
        advanceTo(acknowledged);
        return true;
    }

    void close() {
        timer.close();
        pool.releaseFrom(oldest);
        oldest = newest = null;
        segments = 0;
        watching = false;
    }

    private void advanceTo(int acknowledged) {
        long sentNs = -1;
        for (Segment done = oldest; done != null && done.end() - acknowledged <= 0; done = oldest) {
            sentNs = done.sentNs;
            oldest = done.next;
            segments--;
            pool.release(done);
        }
        newest = oldest == null ? null : newest;
        unacknowledged = acknowledged;
        duplicates = 0;
        if (recovering && acknowledged - recoveryEnd < 0) {
            // An ACK for no more than was sent again suggests a run of losses rather than another single one.
            timeout.endBackoff();
            resend(acknowledged == resentEnd ? Math.min(2 * burst, MAX_BURST) : 1);
        } else if (!recovering && sentNs >= 0) {
            timeout.sample(scheduler.nowNs() - sentNs);
        } else {
            // Karn's rule: it is not known which copy was acknowledged.
            recovering = false;
        }
        restartTimer();
    }

    private void restartTimer() {
        waitedNs = 0;
        if (segments > 0 || watching) {
            timer.start(timerNs());
        } else {
            timer.stop();
        }
    }

    private long timerNs() {
        return segments > 0 ? timeout.currentNs() : timeout.longestNs();
    }

    private void onTimer() {
        waitedNs += timerNs();
        if (waitedNs >= timeout.patienceNs() && connection.giveUp(waitedNs)) {
            return;
        }
        if (segments > 0) {
            timeout.backOff();
            recover();
        } else {
            connection.probe();
        }
        timer.start(timerNs());
    }

    private void recover() {
        recovering = true;
        recoveryEnd = next;
        resend(1);
    }

    private void resend(int count) {
        burst = count;
        Segment segment = oldest;
        for (int left = count; left > 0 && segment != null && segment.sequence - recoveryEnd < 0; left--) {
            connection.retransmit(segment);
            resentEnd = segment.end();
            segment = segment.next;
        }
    }
}
