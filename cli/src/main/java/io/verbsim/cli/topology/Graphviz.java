package io.verbsim.cli.topology;

import com.google.common.escape.Escaper;
import com.google.common.escape.Escapers;
import java.io.PrintWriter;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes a topology in the DOT language. */
final class Graphviz {
    /** A label gives a meaning to backslashes and to HTML entities, and a description must have neither. */
    private static final Escaper TEXT = Escapers.builder()
            .addEscape('"', "\\\"")
            .addEscape('\\', "\\\\")
            .addEscape('&', "&amp;")
            .build();

    private Graphviz() {}

    static void print(TopologyReport topology, PrintWriter out) {
        out.println("graph fabric {");
        out.println("  rankdir=BT;");
        for (TopologyReport.SwitchRow row : topology.switches()) {
            out.println(
                    "  " + quoted(row.name()) + " [shape=box, label=" + quoted(row.name(), row.description()) + "];");
        }
        for (TopologyReport.HostRow row : topology.hosts()) {
            out.println("  " + quoted(row.name()) + " [label=" + quoted(row.name(), row.description(), row.device())
                    + "];");
        }
        for (LinkRow link : topology.links()) {
            String label = quoted(
                    link.needsItsName() ? link.name() : null,
                    link.bitsPerSecond() == null ? null : LinkRow.rate(link.bitsPerSecond()),
                    link.latencyNs() == 0 ? null : LinkRow.latency(link.latencyNs()));
            out.println("  " + quoted(link.a()) + " -- " + quoted(link.b()) + " [label=" + label
                    + (link.up() ? "" : ", style=dashed, color=red") + "];");
        }
        out.println("}");
    }

    private static String quoted(@Nullable String... lines) {
        return Stream.of(lines)
                .filter(Objects::nonNull)
                .map(TEXT::escape)
                .collect(Collectors.joining("\\n", "\"", "\""));
    }
}
