package io.verbsim.agent.device.adapter;

import io.verbsim.agent.device.dump.QueueView;
import io.verbsim.agent.memory.MemoryFault;
import org.jspecify.annotations.Nullable;

/** The hardware end of a CQ. It throws {@link MemoryFault} if the ring or its doorbell record has gone. */
public interface AdapterCq {
    /** Whether the ring holds as many entries as its capacity, going by the consumer's doorbell record. */
    boolean full();

    /** Writes an entry into a ring that is not full. Returns whether that fires, and so disarms, an armed CQ. */
    boolean write(Cqe entry);

    void onDoorbell(long word);

    /** Null unless the device serves programs that bring their own driver. */
    default QueueView.@Nullable OfCq view() {
        return null;
    }
}
