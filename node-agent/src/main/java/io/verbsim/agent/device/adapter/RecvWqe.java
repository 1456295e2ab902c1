package io.verbsim.agent.device.adapter;

import io.verbsim.agent.memory.SgeList;

/** A receive WQE as an adapter decoded it. Instances are reused. */
public final class RecvWqe {
    /** What the adapter needs in order to name this WQE in a CQE. */
    public int index;

    public final SgeList data = new SgeList();

    /** The longest send that the adapter would rather store in the ring than scatter. */
    public int inlineRoom;

    public long inlineAddress;
}
