package io.verbsim.fabric.topology;

import com.google.errorprone.annotations.FormatMethod;
import java.util.Locale;

/** A line of a file, counted from 1. */
public record Place(String file, int line) {
    @FormatMethod
    public BadFileException error(String format, Object... values) {
        return new BadFileException(file + ", line " + line + ": " + String.format(Locale.ROOT, format, values));
    }
}
