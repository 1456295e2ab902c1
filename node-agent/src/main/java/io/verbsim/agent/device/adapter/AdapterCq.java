package io.verbsim.agent.device.adapter;

import io.verbsim.agent.device.dump.QueueView;
import io.verbsim.agent.device.format.Layout;
import io.verbsim.agent.memory.MemoryFault;
import org.jspecify.annotations.Nullable;

/** The hardware end of a CQ. It throws {@link MemoryFault} if the ring or its doorbell record has gone. */
public interface AdapterCq {
    /** Whether the ring holds as many entries as its capacity, going by the consumer's doorbell record. */
    boolean full();

    /** Writes an entry into a ring that is not full. Returns whether that fires, and so disarms, an armed CQ. */
    boolean write(Cqe entry);

    /** Returns whether the doorbell arms the CQ for entries that it has already, and so fires it at once. */
    boolean onDoorbell(long word);

    /** Only a device that serves programs can tell. */
    default int unpolled() {
        return 0;
    }

    /** How many unpolled entries an armed CQ will raise no event for, if its device can tell. */
    default int unannounced() {
        return 0;
    }

    /** Moves to another ring. Only a device that serves programs can. It refuses one too small for the entries. */
    default void resize(Layout.OfCq layout) {
        throw new UnsupportedOperationException();
    }

    /** Null unless the device serves programs that bring their own driver. */
    default QueueView.@Nullable OfCq view() {
        return null;
    }

    /** Nobody takes the CQ's events, so the adapter need not look whether it is armed. */
    default void raiseNoEvents() {}
}
