package io.verbsim.sdk;

import io.verbsim.v1.AccessFlag;
import io.verbsim.v1.BindMw;

/** A range for a {@link MemoryWindow} and its key. It is only a description until {@link SendRequest#bind} has run. */
public final class WindowBinding {
    final BindMw wire;

    WindowBinding(BindMw wire) {
        this.wire = wire;
    }

    /** The same binding under a key with this low byte, in place of the window's next one. */
    public WindowBinding tag(int tag) {
        return new WindowBinding(
                wire.toBuilder().setRkey(Values.withTag(wire.getRkey(), tag)).build());
    }

    /** The key that the window has once it is bound so. */
    public int rkey() {
        return wire.getRkey();
    }

    /** A place in the window, for a peer's request. The offset counts from the window's start, and is not checked. */
    public RemoteAddress remote(long offset) {
        boolean zeroBased = (wire.getAccess() & AccessFlag.ACCESS_FLAG_ZERO_BASED_VALUE) != 0;
        return new RemoteAddress((zeroBased ? 0 : wire.getAddr()) + offset, rkey());
    }

    @Override
    public String toString() {
        return Values.text(wire);
    }
}
