package io.verbsim.runtime.metrics;

import java.util.concurrent.atomic.AtomicLongArray;

/** A count for each constant of an enum. One thread adds, with no fence and no lock, and any thread may read. */
@SuppressWarnings("EnumOrdinal")
public final class Tally<E extends Enum<E>> {
    private final AtomicLongArray counts;

    public Tally(Class<E> type) {
        counts = new AtomicLongArray(type.getEnumConstants().length);
    }

    public void add(E constant, long amount) {
        int index = constant.ordinal();
        counts.setOpaque(index, counts.getPlain(index) + amount);
    }

    public long get(E constant) {
        return counts.getOpaque(constant.ordinal());
    }
}
