package io.verbsim.agent.memory;

/** How a device numbers its keys, and what it keeps about them beside the {@link KeyTable}. */
public interface KeyScheme {
    KeyScheme USUAL = new KeyScheme() {};

    /** The tag of a new key. The one proposed makes a stale or foreign key unlikely to fit. */
    default int newTag(int proposed) {
        return proposed;
    }

    /** Whether the local DMA key of every PD is 0, which then has no entry. */
    default boolean localDmaIsZero() {
        return false;
    }

    /** An entry has been made, mapped, invalidated or destroyed. */
    default void onChanged(Key key) {}
}
