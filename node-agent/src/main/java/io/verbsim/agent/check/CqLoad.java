package io.verbsim.agent.check;

import java.util.function.IntSupplier;

/** How many completions are due to a CQ that its program has not polled. */
public final class CqLoad {
    final int number;
    int sends;
    int receives;
    private IntSupplier capacity;

    public CqLoad(int number, IntSupplier capacity) {
        this.number = number;
        this.capacity = capacity;
    }

    /** The CQ frees its slots by itself, and cannot overrun. */
    public void unbound() {
        capacity = () -> Integer.MAX_VALUE;
    }

    int capacity() {
        return capacity.getAsInt();
    }

    void add(Request request, int change) {
        if (request.post.isReceive()) {
            receives += change;
        } else {
            sends += change;
        }
    }
}
