package io.verbsim.runtime.incident;

/** A limit on the histories from which ladder diagrams are drawn. */
public final class Histories {
    /** A system property that lowers how many connections each history keeps. With 0 none is kept. It is not public API. */
    public static final String CAPACITY_PROPERTY = "verbsim.internal.histories";

    private static final int CAPACITY = Integer.getInteger(CAPACITY_PROPERTY, Integer.MAX_VALUE);

    public static final boolean KEPT = CAPACITY > 0;

    private Histories() {}

    public static int capacity(int usual) {
        return Math.min(usual, CAPACITY);
    }
}
