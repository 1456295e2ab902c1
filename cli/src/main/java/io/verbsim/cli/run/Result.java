package io.verbsim.cli.run;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How one run went. Its components are the keys of {@code run --json}.
 *
 * @param findings why it failed: the checker's errors, then the verdicts, then the explanations
 * @param notes what the checker has seen that may be deliberate
 */
record Result(
        boolean ok,
        long seed,
        List<Ended> programs,
        long frames,
        long bytes,
        List<Finding> findings,
        List<Finding> notes) {
    /** A program that was never started has no status. */
    record Ended(String node, String command, @Nullable Integer status, boolean stopped) {}

    /** The notes come first, so that what matters most is nearest to the prompt. */
    Stream<String> sentences() {
        return Stream.concat(notes.stream(), findings.stream()).map(Finding::sentence);
    }
}
