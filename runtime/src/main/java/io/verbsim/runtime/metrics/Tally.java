package io.verbsim.runtime.metrics;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/** A count for each constant of an enum. One thread adds, with no fence and no lock, and any thread may read. */
@SuppressWarnings("EnumOrdinal")
public final class Tally<E extends Enum<E>> {
    private static final VarHandle COUNT = MethodHandles.arrayElementVarHandle(long[].class);

    private final long[] counts;

    public Tally(Class<E> type) {
        counts = new long[type.getEnumConstants().length];
    }

    public void add(E constant, long amount) {
        int index = constant.ordinal();
        COUNT.setOpaque(counts, index, counts[index] + amount);
    }

    public long get(E constant) {
        return (long) COUNT.getOpaque(counts, constant.ordinal());
    }
}
