package io.verbsim.examples.kv;

/** Another client has kept a slot locked for too long. */
public final class LockedException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final int owner;

    LockedException(int slot, int owner) {
        super("Client " + owner + " keeps slot " + slot + " locked.");
        this.owner = owner;
    }

    /** For {@link KvServer#evict}. */
    public int owner() {
        return owner;
    }
}
