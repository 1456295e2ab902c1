package io.verbsim.agent.transport.ib;

import io.verbsim.agent.transport.Port;
import io.verbsim.agent.transport.Stat;
import io.verbsim.runtime.incident.Words;
import io.verbsim.runtime.time.Timer;
import io.verbsim.wire.Frame;

/**
 * The ACK timeout of an RC QP. Hardware starts it when a packet is on the wire, in a fabric whose flow control keeps
 * queues short. Here a whole window may wait in front of a slow link, so the time that the fabric's slowest link needs
 * for this node's traffic is added. Latency is not: a timeout below the round trip expires, as it does on hardware.
 */
final class AckTimer {
    /** Each switch stores a packet before it forwards it, and the responder may be in another QP's turn. */
    private static final long PATH_BYTES = Port.PACKETS_PER_TURN * (Port.MAX_MTU + Frame.MAX_OVERHEAD);

    private static final long TIMEOUT_UNIT_NS = 4096;

    private final Port port;
    private final SendWindow.Budget budget;
    private final Timer timer;
    private final Runnable onExpiry;
    private long timeoutNs;
    private long allowedNs;
    private long receivedBefore;

    AckTimer(Port port, SendWindow.Budget budget, Runnable onExpiry) {
        this.port = port;
        this.budget = budget;
        this.onExpiry = onExpiry;
        timer = new Timer(port.setup().scheduler(), this::onTimer);
    }

    /** Takes the QP's {@code timeout} attribute. */
    void start(int code) {
        timeoutNs = Math.max(TIMEOUT_UNIT_NS << code, port.setup().minAckTimeoutNs());
        allowedNs = 0;
        receivedBefore = port.stats().get(Stat.PORT_RCV_DATA);
        timer.start(timeoutNs + port.pacer().backlogNs());
    }

    boolean running() {
        return timer.running();
    }

    void stop() {
        timer.stop();
    }

    void close() {
        timer.close();
    }

    /** Describes the last of so many expiries for a reason's sentence, with what this node knows of the cause. */
    String describeExpiry(int tries) {
        String clause = "nothing came within " + Words.duration(timeoutNs + allowedNs);
        long roundTripNs = port.cable().roundTripNs();
        if (!port.isUp()) {
            return clause + ", and this node's port is down";
        }
        return tries * (timeoutNs + allowedNs) < roundTripNs
                ? clause + ", though a round trip in this fabric may take " + Words.duration(roundTripNs)
                : clause;
    }

    private void onTimer() {
        // What has arrived meanwhile may have stood ahead of the ACK, but no more of it than a peer has in flight.
        long received = Math.min(port.stats().get(Stat.PORT_RCV_DATA) - receivedBefore, SendWindow.Budget.LIMIT_BYTES);
        long neededNs = port.cable().slowestNs(PATH_BYTES + budget.inFlight + received + received / 2);
        if (neededNs > allowedNs) {
            timer.start(neededNs - allowedNs);
            allowedNs = neededNs;
        } else {
            onExpiry.run();
        }
    }
}
