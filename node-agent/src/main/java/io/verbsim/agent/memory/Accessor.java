package io.verbsim.agent.memory;

/** The QP or SRQ on whose behalf a key is used. A type 2 window remembers the very instance that bound it. */
public final class Accessor {
    private final Domain domain;
    private final String name;

    /** The name, such as "QP 72", appears in reasons. */
    public Accessor(Domain domain, String name) {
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
}
