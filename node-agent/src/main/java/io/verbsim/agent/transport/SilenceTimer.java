package io.verbsim.agent.transport;

import io.verbsim.runtime.time.Scheduler;
import io.verbsim.runtime.time.Timer;

/**
 * A retransmission timeout that expires only after real silence. Halfway through, it sends a {@link Marker} behind the
 * connection's packets, which the peer echoes behind its answers. It expires when the time is up and the echo is back.
 *
 * <p>So a queue, a starved CPU or a stopped server makes it wait, while a lost packet costs just the time asked for.
 */
public final class SilenceTimer {
    private enum State {
        STOPPED,
        FIRST_HALF,
        /** The echo of a marker from before the last start is still out, and says nothing about later packets. */
        AWAITING_OLD_ECHO,
        AWAITING_ECHO,
        SECOND_HALF
    }

    private final Port port;
    private final Port.Sender sender;
    private final Scheduler scheduler;
    private final Timer timer;
    private final Runnable onExpiry;
    private State state = State.STOPPED;
    private long timeoutNs;
    private long startNs;
    private long halfwayNs;
    private boolean markerOut;

    public SilenceTimer(Port port, Port.Sender sender, Runnable onExpiry) {
        this.port = port;
        this.sender = sender;
        this.onExpiry = onExpiry;
        scheduler = port.setup().scheduler();
        timer = new Timer(scheduler, this::onTimer);
    }

    /** The time counts from when the port's link will have taken what has been sent. */
    public void start(long timeoutNs) {
        this.timeoutNs = timeoutNs;
        startNs = scheduler.nowNs();
        state = State.FIRST_HALF;
        timer.start(port.pacer().backlogNs() + timeoutNs / 2);
    }

    public boolean running() {
        return state != State.STOPPED;
    }

    /** How long it has been waiting for an echo, or zero if it is not. */
    public long waitedNs() {
        return state == State.AWAITING_ECHO || state == State.AWAITING_OLD_ECHO ? scheduler.nowNs() - halfwayNs : 0;
    }

    /** How long ago it was started, or zero if it is stopped. */
    public long runNs() {
        return running() ? scheduler.nowNs() - startNs : 0;
    }

    public void stop() {
        state = State.STOPPED;
        timer.stop();
    }

    /** Stops it and takes it off the scheduler. It may still be started again. */
    public void close() {
        state = State.STOPPED;
        timer.close();
    }

    private void onTimer() {
        if (state == State.SECOND_HALF) {
            state = State.STOPPED;
            onExpiry.run();
            return;
        }
        halfwayNs = scheduler.nowNs();
        if (markerOut) {
            state = State.AWAITING_OLD_ECHO;
        } else {
            sendMarker();
        }
    }

    private void sendMarker() {
        state = State.AWAITING_ECHO;
        markerOut = true;
        port.markers.send(sender, timeoutNs, this::onEcho);
    }

    private void onEcho() {
        markerOut = false;
        if (state == State.AWAITING_OLD_ECHO) {
            sendMarker();
        } else if (state == State.AWAITING_ECHO) {
            state = State.SECOND_HALF;
            timer.start(Math.max(0, halfwayNs + timeoutNs - timeoutNs / 2 - scheduler.nowNs()));
        }
    }
}
