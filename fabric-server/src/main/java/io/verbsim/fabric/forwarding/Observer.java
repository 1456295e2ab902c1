package io.verbsim.fabric.forwarding;

import io.netty.buffer.ByteBuf;
import io.verbsim.runtime.incident.Reason;

/** Watches all links. A frame is lent for the call, and must not be changed. */
public interface Observer {
    /** The frame goes onto the link, at {@link Transit#timeNs}. A frame is seen once for each link of its path. */
    void onFrame(Direction direction, Transit frame);

    /**
     * The frame is lost.
     *
     * @param crossed whether {@link #onFrame} has shown it on this link, and it was lost on the way or at the far end
     */
    void onDrop(Direction direction, Transit frame, Reason reason, boolean crossed);

    /** A PFC frame goes onto the link. */
    default void onPause(Direction direction, long timeNs, ByteBuf frame) {}
}
