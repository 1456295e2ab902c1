package io.verbsim.agent.transport.ib;

import io.verbsim.agent.transport.Port;
import io.verbsim.agent.transport.SilenceTimer;
import io.verbsim.runtime.incident.Words;

/** The ACK timeout of an RC QP. Latency counts: a timeout below the round trip expires, as it does on hardware. */
final class AckTimer {
    private static final long TIMEOUT_UNIT_NS = 4096;

    private final Port port;
    private final SilenceTimer timer;
    private long timeoutNs;

    AckTimer(Port port, Port.Sender qp, Runnable onExpiry) {
        this.port = port;
        timer = new SilenceTimer(port, qp, onExpiry);
    }

    /** Takes the QP's {@code timeout} attribute. */
    void start(int code) {
        timeoutNs = Math.max(TIMEOUT_UNIT_NS << code, port.setup().minAckTimeoutNs());
        timer.start(timeoutNs);
    }

    boolean running() {
        return timer.running();
    }

    long waitedNs() {
        return timer.waitedNs();
    }

    void stop() {
        timer.stop();
    }

    void close() {
        timer.close();
    }

    /** Describes the last of so many expiries for a reason's sentence, with what this node knows of the cause. */
    long silentNs() {
        return timer.runNs();
    }

    String describeExpiry(int tries) {
        String clause = "nothing came within " + Words.duration(timeoutNs);
        long roundTripNs = port.cable().roundTripNs();
        if (!port.isUp()) {
            return clause + ", and this node's port is down";
        }
        return tries * timeoutNs < roundTripNs
                ? clause + ", though a round trip in this fabric may take " + Words.duration(roundTripNs)
                : clause;
    }
}
