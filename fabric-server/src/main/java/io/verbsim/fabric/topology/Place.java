package io.verbsim.fabric.topology;

import com.google.common.base.CharMatcher;
import com.google.errorprone.annotations.FormatMethod;
import java.util.Locale;

/** A line of a file, counted from 1. */
public record Place(String file, int line) {
    @FormatMethod
    public BadFileException error(String format, Object... values) {
        // What is quoted from the file must not break the line, or steer the terminal.
        String cause = CharMatcher.javaIsoControl().replaceFrom(String.format(Locale.ROOT, format, values), ' ');
        return new BadFileException(file + ", line " + line + ": " + cause);
    }
}
