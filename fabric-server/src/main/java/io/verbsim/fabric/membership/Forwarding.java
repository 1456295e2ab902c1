package io.verbsim.fabric.membership;

import io.netty.buffer.ByteBuf;
import io.verbsim.internal.HostLink;

/** What the agents' links are plugged into. */
public interface Forwarding {
    /** Takes one node's frames. */
    interface Ingress {
        /** The buffer is lent for the duration of the call. */
        void onFrame(ByteBuf buffer, int offset, int length);
    }

    Ingress plugIn(Node node);

    /** What the node's agent is told of its link, and of those beyond. */
    HostLink hostLink(Node node);

    /** The most payload that fits the way between two nodes, as it is now. */
    int pathMtu(Node from, Node to);

    /** Whether any link has a rate or a latency. */
    boolean takesTime();
}
