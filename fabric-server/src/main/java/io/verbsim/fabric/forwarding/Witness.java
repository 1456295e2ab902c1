package io.verbsim.fabric.forwarding;

import io.netty.buffer.ByteBuf;
import io.verbsim.fabric.membership.Node;
import io.verbsim.runtime.incident.Cause;

/** Sees each frame once, as it comes from its node, and again if it is lost. It is cheap enough to be always there. */
public interface Witness {
    /** Watches the link of one agent. */
    interface OfNode {
        /** The buffer is lent for the call. */
        void onFrame(ByteBuf buffer, int offset, int length);

        void onBatchEnd();
    }

    OfNode watch(Node node);

    void onDrop(Direction direction, Transit frame, Cause cause);
}
