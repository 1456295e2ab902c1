package io.verbsim.agent.transport.iwarp.tcp;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.transport.Port;
import io.verbsim.agent.transport.PortSetup;
import io.verbsim.agent.transport.SilenceTimer;
import io.verbsim.runtime.time.Scheduler;
import java.util.ArrayDeque;
import java.util.Deque;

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
    private final Budget budget;
    private final SegmentPool pool;
    private final RetransmitTimeout timeout;
    private final SilenceTimer timer;

    /** Oldest first. */
    private final Deque<Segment> inFlight = new ArrayDeque<>(0);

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

    /** The segments that a node has in flight to one peer. Past the limit, each connection is held to one. */
    static final class Budget {
        private static final int LIMIT = 1024;

        private int inFlight;
    }

    TcpSender(TcpConnection connection, Port port, SegmentPool pool, Budget budget, int initialSequence) {
        PortSetup setup = port.setup();
        this.budget = budget;
        this.connection = connection;
        this.scheduler = setup.scheduler();
        this.pool = pool;
        this.timeout = new RetransmitTimeout(setup.minAckTimeoutNs());
        this.timer = new SilenceTimer(port, connection, this::onTimer);
        unacknowledged = next = initialSequence;
    }

    int next() {
        return next;
    }

    long waitedNs() {
        return waitedNs;
    }

    /** How long the timer has been waiting for the simulator's queues. */
    long unansweredNs() {
        return timer.waitedNs();
    }

    boolean allAcknowledged() {
        return inFlight.isEmpty();
    }

    /** With nothing in flight one segment may always go, which also probes a window that is shut. */
    boolean hasRoomFor(int length) {
        return inFlight.isEmpty()
                || (inFlight.size() < MAX_SEGMENTS
                        && next - unacknowledged + length <= window
                        && budget.inFlight < Budget.LIMIT
                        && !pool.overBudget());
    }

    ByteBuf begin() {
        return pool.next().data;
    }

    void commit(int length, int control) {
        Segment segment = pool.take(next, length, control);
        next = segment.end();
        segment.sentNs = scheduler.nowNs();
        if (inFlight.isEmpty()) {
            waitedNs = 0;
            timer.start(timeout.currentNs());
        }
        inFlight.add(segment);
        budget.inFlight++;
        connection.transmit(segment);
    }

    void watch(boolean on) {
        watching = on;
        if (inFlight.isEmpty() && on != timer.running()) {
            restartTimer();
        }
    }

    /** Takes an acknowledgement that is not beyond {@link #next}, and returns whether it frees any segment. */
    boolean onAck(int acknowledged, int peerWindow, boolean bare) {
        if (acknowledged - unacknowledged < 0) {
            return false;
        }
        window = peerWindow;
        if (inFlight.isEmpty()) {
            restartTimer();
            return false;
        }
        if (acknowledged == unacknowledged) {
            // A short flight cannot bring three duplicates (RFC 5827).
            int later = inFlight.size() - 1;
            if (bare && !recovering && later > 0 && ++duplicates >= Math.min(DUPLICATES_FOR_LOSS, later)) {
                recover();
            }
            return false;
        }
        advanceTo(acknowledged);
        return true;
    }

    void close() {
        timer.close();
        budget.inFlight -= inFlight.size();
        inFlight.forEach(pool::release);
        inFlight.clear();
        watching = false;
    }

    private void advanceTo(int acknowledged) {
        long sentNs = -1;
        while (!inFlight.isEmpty() && inFlight.element().end() - acknowledged <= 0) {
            sentNs = inFlight.element().sentNs;
            pool.release(inFlight.remove());
            budget.inFlight--;
        }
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
        if (!inFlight.isEmpty() || watching) {
            timer.start(timerNs());
        } else {
            timer.stop();
        }
    }

    private long timerNs() {
        return !inFlight.isEmpty() ? timeout.currentNs() : timeout.longestNs();
    }

    private void onTimer() {
        waitedNs += timerNs();
        if (waitedNs >= timeout.patienceNs() && connection.giveUp(waitedNs)) {
            return;
        }
        if (!inFlight.isEmpty()) {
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
        int left = count;
        for (Segment segment : inFlight) {
            if (left-- == 0 || segment.sequence - recoveryEnd >= 0) {
                return;
            }
            connection.retransmit(segment);
            resentEnd = segment.end();
        }
    }
}
