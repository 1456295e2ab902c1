package io.verbsim.agent.device.adapter;

import io.verbsim.agent.device.dump.QueueView;
import org.jspecify.annotations.Nullable;

/** The hardware end of a shared receive queue. */
public interface AdapterSrq extends ReceiveSource {
    /** How many receives are posted and not yet taken. */
    int available();

    default void onDoorbell(long word) {}

    /** The CQE of one of its receives is on its way to a CQ. */
    default void onCompleted() {}

    /** Null unless the device serves programs that bring their own driver. */
    default QueueView.@Nullable OfSrq view() {
        return null;
    }
}
