package io.verbsim.agent.device.adapter;

import io.verbsim.agent.device.dump.QueueView;
import io.verbsim.v1.QpState;
import org.jspecify.annotations.Nullable;

/** The hardware end of a QP's rings. It distrusts every byte: a WQE that makes no sense is returned with a defect. */
public interface AdapterQp extends ReceiveSource {
    /** Takes the next WQE that software has handed over, passing over padding, or returns false. */
    boolean nextSend(SendWqe wqe);

    /** Goes back to the start of both rings. */
    void reset();

    /** Returns whether there may be new sends. */
    boolean onDoorbell(long word);

    /** A call has moved the QP to a state by InfiniBand's rules. */
    default void onModified(QpState now) {}

    /** The entry is on its way to a CQ. */
    default void onCompleted(Cqe entry) {}

    /** Null unless the device speaks iWARP. */
    default @Nullable IwarpQp iwarp() {
        return null;
    }

    /** Null unless the device serves programs that bring their own driver. */
    default QueueView.@Nullable OfQp view() {
        return null;
    }
}
