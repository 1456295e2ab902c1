package io.verbsim.agent.transport.ib;

/**
 * Bounds what an RC QP has unacknowledged. A packet weighs its payload and a fixed charge, so that the one limit bounds
 * small packets too.
 */
final class SendWindow {
    private static final long LIMIT_BYTES = 1 << 20;
    private static final long PACKET_CHARGE = 1024;
    private static final long WIDE_LIMIT_BYTES = 1 << 30;

    /** What the RC QPs of a port have unacknowledged to one destination. Past the limit, each is held to one packet. */
    static final class Budget {
        private static final long LIMIT_BYTES = 4 << 20;
        private long inFlight;
    }

    private Budget budget = new Budget();
    private long inFlight;
    private boolean wide;

    /** Where the fabric models congestion, a window would hide it. The QP is then bounded only by the range of PSNs. */
    void widen(boolean on) {
        wide = on;
    }

    /** Counts against this budget from now on. */
    void share(Budget next) {
        budget.inFlight -= inFlight;
        budget = next;
        budget.inFlight += inFlight;
    }

    /** Where the packet with this PSN begins in the stream of weighed bytes. */
    static long position(Request request, long psn, int mtu) {
        long packets = psn - request.firstPsn;
        return request.firstByte + packets * PACKET_CHARGE + Math.min(packets * mtu, request.length());
    }

    /** A QP with nothing in flight may always send, so that its own ACK is all it ever waits for. */
    boolean open() {
        return wide
                ? inFlight < WIDE_LIMIT_BYTES
                : inFlight == 0 || (inFlight < LIMIT_BYTES && budget.inFlight < Budget.LIMIT_BYTES);
    }

    void update(long bytes) {
        // One long read passes the limit by itself, and must not use up the whole budget.
        long counted = Math.min(bytes, wide ? WIDE_LIMIT_BYTES : LIMIT_BYTES);
        budget.inFlight += counted - inFlight;
        inFlight = counted;
    }
}
