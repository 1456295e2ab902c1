package io.verbsim.agent.device.driver;

import io.verbsim.agent.device.dump.QueueView;
import io.verbsim.agent.device.format.Layout;
import io.verbsim.v1.Wc;

/** The software end of a CQ. Polling is split in two, so that a completion can travel while its slots stay taken. */
public interface DriverCq extends QueueView.OfCq {
    Layout.OfCq layout();

    /** Decodes the next completion not yet peeked at into a cleared builder, or returns false. Frees nothing. */
    boolean peek(Wc.Builder completion);

    /** Frees the slots, in the CQ and the work queues, of the oldest completions peeked at. */
    void consume(int count);

    void arm(boolean solicitedOnly);

    /** The adapter has raised the completion event. */
    void onEvent();

    void destroy();
}
