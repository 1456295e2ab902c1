package io.verbsim.agent.check;

import com.google.common.base.Ascii;
import com.google.common.base.Enums;
import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import io.verbsim.v1.IncidentRecord;
import java.util.List;

/**
 * Findings that the user does not want to hear of.
 *
 * @param function a function in one of the finding's stacks, or empty for any. A Java method may be named without its package or class.
 */
public record Suppression(CheckCause code, String function) {
    /**
     * Reads {@code CODE} or {@code CODE:FUNCTION}.
     *
     * @throws IllegalArgumentException with one sentence
     */
    public static Suppression parse(String text) {
        List<String> parts = Splitter.on(':').limit(2).trimResults().splitToList(text);
        CheckCause code = Enums.getIfPresent(
                        CheckCause.class, Ascii.toUpperCase(parts.get(0)).replace('-', '_'))
                .orNull();
        if (code == null) {
            throw new IllegalArgumentException("'" + parts.get(0) + "' is no code of the checker, which has "
                    + Joiner.on(", ").join(CheckCause.values()));
        }
        if (parts.size() == 2 && parts.get(1).isEmpty()) {
            throw new IllegalArgumentException("'" + text + "' names no function after its colon");
        }
        return new Suppression(code, parts.size() == 2 ? parts.get(1) : "");
    }

    boolean covers(IncidentRecord finding) {
        return finding.getCode().equals(code.name())
                && (function.isEmpty()
                        || finding.getTracesList().stream()
                                .flatMap(trace -> trace.getFramesList().stream())
                                .anyMatch(frame -> names(frame.getFunction())));
    }

    /** A function of C++ comes with its scope and its parameters. */
    private boolean names(String full) {
        String name = full.replaceFirst("\\([^()]*\\)( const)?$", "");
        return full.equals(function)
                || name.equals(function)
                || name.endsWith("." + function)
                || name.endsWith("::" + function);
    }

    @Override
    public String toString() {
        return function.isEmpty() ? code.name() : code + ":" + function;
    }
}
