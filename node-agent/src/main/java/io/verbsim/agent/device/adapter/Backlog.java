package io.verbsim.agent.device.adapter;

/**
 * Decides whether arming a CQ fires for entries from before its last event. As a rule it does not. But the agent writes in
 * one instant what a card writes over some time, in which a program would have armed again. So an event stands for only one
 * burst of entries, as long as the program goes on polling them.
 */
public final class Backlog {
    private static final int BURST = 16;

    private int consumerAtArm;

    /** Called for each arm doorbell. Returns whether the backlog is worth another event. */
    public boolean onArm(int producer, int unpolled) {
        int consumer = producer - unpolled;
        boolean polledSince = consumer != consumerAtArm;
        consumerAtArm = consumer;
        return polledSince && unpolled > BURST;
    }
}
