package io.verbsim.cli.output;

import com.google.common.base.Strings;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Rows under headings, in columns as wide as their widest cell. */
public final class Table {
    private final List<List<String>> lines = new ArrayList<>();
    private final int[] widths;

    public Table(String... headings) {
        widths = new int[headings.length];
        row((Object[]) headings);
    }

    public Table row(Object... cells) {
        List<String> line = Stream.of(cells).map(String::valueOf).toList();
        Arrays.setAll(
                widths, column -> Math.max(widths[column], line.get(column).length()));
        lines.add(line);
        return this;
    }

    public void print(PrintWriter out) {
        for (List<String> line : lines) {
            out.println(IntStream.range(0, widths.length)
                    .mapToObj(column -> Strings.padEnd(line.get(column), widths[column], ' '))
                    .collect(Collectors.joining("  "))
                    .stripTrailing());
        }
    }
}
