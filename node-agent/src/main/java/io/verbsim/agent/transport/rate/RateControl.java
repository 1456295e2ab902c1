package io.verbsim.agent.transport.rate;

/** One QP's congestion control. It has no timers: it is given the time, which never goes back, and works out what has happened since. */
public interface RateControl {
    /** A CNP has come. */
    void onCongestion(long nowNs);

    /** Counting all that a frame takes of the wire. */
    double bitsPerSecond(long nowNs);
}
