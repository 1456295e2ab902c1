package io.verbsim.agent.timing;

import com.google.common.base.Ascii;

/** One way of being awkward. Each happens at the nth occasion of some queue of a node. */
public enum Behaviour {
    LATE_REQUEST(
            3,
            "QP",
            "starts its %s request %s late, so that it touches its buffers late, and any other QP overtakes it"),
    LOST_PACKET(8, "QP", "loses a packet of its %s request, and sends it again"),
    LATE_DATA(3, "port", "places its %s incoming message, and all behind it, %s late"),
    LATE_COMPLETION(3, "CQ", "shows its %s completion, and all behind it, %s late"),
    LATE_EVENT(3, "CQ", "raises its %s event %s late"),
    PAUSE_AT_POST(3, "context", "pauses before its %s post, for %s"),
    PAUSE_AT_POLL(3, "context", "pauses after its %s poll that found something, for %s");

    /** A node shows it in one run of so many. A run with a few behaviours finds more than one in which they mask each other. */
    final int rarity;

    /** What its queues are. */
    final String queue;

    final String words;

    Behaviour(int rarity, String queue, String words) {
        this.rarity = rarity;
        this.queue = queue;
        this.words = words;
    }

    @Override
    public String toString() {
        return Ascii.toLowerCase(name()).replace('_', '-');
    }
}
