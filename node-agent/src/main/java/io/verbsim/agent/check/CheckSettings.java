package io.verbsim.agent.check;

import java.util.List;

/** Whether a node runs the checker, and what it keeps quiet about. */
public record CheckSettings(boolean on, List<Suppression> suppressions) {
    public static final CheckSettings OFF = new CheckSettings(false, List.of());
}
