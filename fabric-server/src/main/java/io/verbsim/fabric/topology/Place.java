package io.verbsim.fabric.topology;

import com.google.common.base.CharMatcher;
import com.google.errorprone.annotations.FormatMethod;
import java.util.Iterator;
import java.util.Locale;
import java.util.function.BiConsumer;

/** A line of a file, counted from 1. Line 0 is for text that has no lines. */
public record Place(String file, int line) {
    public static void forEachLine(String file, String text, BiConsumer<Place, String> reader) {
        int number = 0;
        for (Iterator<String> lines = text.lines().iterator(); lines.hasNext(); ) {
            reader.accept(new Place(file, ++number), lines.next());
        }
    }

    @FormatMethod
    public BadFileException error(String format, Object... values) {
        // What is quoted from the file must not break the line, or steer the terminal.
        String cause = CharMatcher.javaIsoControl().replaceFrom(String.format(Locale.ROOT, format, values), ' ');
        return new BadFileException(file + (line == 0 ? "" : ", line " + line) + ": " + cause);
    }
}
