package io.verbsim.agent.verbs;

import io.verbsim.runtime.incident.Refused;
import java.util.LinkedHashSet;
import java.util.Set;

/** The objects that keep another from being destroyed. */
final class Users {
    private final String owner;
    private final Set<String> names = new LinkedHashSet<>();

    Users(String owner) {
        this.owner = owner;
    }

    void add(String name) {
        names.add(name);
    }

    void remove(String name) {
        names.remove(name);
    }

    void requireNone() {
        if (!names.isEmpty()) {
            String others = names.size() > 1 ? " and " + (names.size() - 1) + " more" : "";
            throw Refused.busy(
                    VerbsCause.OBJECT_IN_USE,
                    "%s is still used by %s%s",
                    owner,
                    names.iterator().next(),
                    others);
        }
    }
}
