package io.verbsim.fabric.membership;

import io.netty.buffer.ByteBuf;
import io.verbsim.fabric.topology.LinkTraits;

/** What the agents' links are plugged into. */
public interface Forwarding {
    /** Takes one node's frames. */
    interface Ingress {
        /** The buffer is lent for the duration of the call. */
        void onFrame(ByteBuf buffer, int offset, int length);
    }

    Ingress plugIn(Node node);

    /** Of the node's own link. */
    LinkTraits traits(Node node);

    /** About how long a packet and its answer take between the node and the host farthest from it. */
    long roundTripNs(Node node);

    /** Whether any link has a rate or a latency. */
    boolean takesTime();
}
