package io.verbsim.agent.memory;

import org.jspecify.annotations.Nullable;

/** The QP or SRQ on whose behalf a key is used. A type 2 window remembers the very instance that bound it. */
public final class Accessor {
    private final Domain domain;
    private final String name;
    private final @Nullable Watcher watcher;

    /** Hears of each access by a peer that has passed the key table. */
    public interface Watcher {
        void onRemoteAccess(Key key, long address, long length, int right);
    }

    /** The name, such as "QP 72", appears in reasons. */
    public Accessor(Domain domain, String name) {
        this(domain, name, null);
    }

    public Accessor(Domain domain, String name, @Nullable Watcher watcher) {
        this.watcher = watcher;
        this.domain = domain;
        this.name = name;
    }

    public Domain domain() {
        return domain;
    }

    @Override
    public String toString() {
        return name;
    }

    void onRemoteAccess(Key key, long address, long length, int right) {
        if (watcher != null) {
            watcher.onRemoteAccess(key, address, length, right);
        }
    }
}
