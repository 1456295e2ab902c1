package io.verbsim.fabric.membership;

import io.verbsim.internal.HostLink;
import io.verbsim.runtime.link.FrameReceiver;
import io.verbsim.runtime.link.Link;

/** What the agents' links are plugged into. */
public interface Forwarding {
    /** What is at the far end of an agent's link. */
    interface Peer {
        /** Tells the agent to stop sending to a destination, or that it may again. */
        void tellHold(int destination, boolean on);

        /** Does nothing if it has left already. */
        void leave(String why);
    }

    /** Returns what takes the frames and markers of an agent whose link has opened. It must hear of the link's end. */
    FrameReceiver plugIn(Node node, Peer agent, Link link);

    /** What the node's agent is told of its link, and of those beyond. */
    HostLink hostLink(Node node);

    /** The most payload that fits the way between two nodes, as it is now. */
    int pathMtu(Node from, Node to);

    /** What holds the node's link down, or nothing. */
    String whyCutOff(Node node);

    /** Whether any link has a rate or a latency. */
    boolean takesTime();
}
