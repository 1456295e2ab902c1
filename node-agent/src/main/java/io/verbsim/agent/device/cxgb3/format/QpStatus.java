package io.verbsim.agent.device.cxgb3.format;

import io.verbsim.agent.memory.AddressSpace;

/**
 * The words through which the adapter and the driver know each other's part of a QP's state. On a real T3 one kernel
 * driver keeps both, so apart from the queue-in-error flag of a user QP these words are our own.
 */
public record QpStatus(AddressSpace rings, QpLayout layout) {
    /** The QP has left RESET by InfiniBand's rules, and is not on iWARP. */
    public static final int RUNS_RC = 1;

    /** The iWARP state is neither IDLE nor RTS. */
    public static final int REFUSES_POSTS = 2;

    /** The connection is gone, and the driver has yet to flush the QP. */
    public static final int FLUSH_DUE = 4;

    /** A kernel QP cannot keep this flag in the ring, where the ninth page of a fast-register would land on it. */
    private static final int KERNEL_IN_ERROR = 8;

    /** Bit 0 of a little-endian word. */
    private static final int IN_ERROR = Integer.reverseBytes(1);

    public boolean has(int flag) {
        return (rings.readInt(layout.statusWords()) & flag) != 0;
    }

    public void set(int flag, boolean on) {
        int flags = rings.readInt(layout.statusWords());
        rings.writeInt(layout.statusWords(), on ? flags | flag : flags & ~flag);
    }

    public boolean inError() {
        return layout.kernel() ? has(KERNEL_IN_ERROR) : (rings.readInt(layout.errorWord()) & IN_ERROR) != 0;
    }

    public void inError(boolean inError) {
        if (layout.kernel()) {
            set(KERNEL_IN_ERROR, inError);
        } else if (inError != inError()) {
            rings.writeInt(layout.errorWord(), inError ? IN_ERROR : 0);
        }
    }

    /** Has the driver flush the QP when it next polls one of its CQs, or posts. */
    public void requestFlush() {
        set(FLUSH_DUE, true);
        rings.writeInt(layout.sendCq().errorWord(), IN_ERROR);
        rings.writeInt(layout.receiveCq().errorWord(), IN_ERROR);
    }

    /** How many requests of both queues hold a slot. */
    public int outstanding() {
        return rings.readInt(layout.statusWords() + Integer.BYTES);
    }

    public void outstanding(int count) {
        rings.writeInt(layout.statusWords() + Integer.BYTES, count);
    }
}
