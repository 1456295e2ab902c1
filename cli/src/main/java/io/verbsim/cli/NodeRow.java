package io.verbsim.cli;

import com.google.common.base.Strings;
import io.verbsim.sdk.Node;
import java.io.PrintWriter;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One node in a listing. Its components are the keys of {@code nodes --json}. */
record NodeRow(
        String name,
        String device,
        String state,
        String linkLayer,
        String ip,
        String gid,
        @Nullable String mac,
        int lid,
        int vlan,
        String guid,
        String agent) {
    private static final List<String> HEADINGS =
            List.of("NAME", "DEVICE", "STATE", "LINK", "IP", "GID", "LID", "VLAN", "AGENT");

    static NodeRow of(Node node) {
        return new NodeRow(
                node.name(),
                node.device(),
                node.state().name(),
                Spelling.linkLayer(node.linkLayer()),
                node.ip(),
                node.gid(),
                node.mac().orElse(null),
                node.lid(),
                node.vlan(),
                Spelling.guid(node.guid()),
                node.agentAddress());
    }

    static void printTable(List<NodeRow> rows, PrintWriter out) {
        List<List<String>> lines = Stream.concat(
                        Stream.of(HEADINGS), rows.stream().map(NodeRow::cells))
                .toList();
        int[] widths = new int[HEADINGS.size()];
        Arrays.setAll(
                widths,
                column -> lines.stream()
                        .mapToInt(line -> line.get(column).length())
                        .max()
                        .orElseThrow());
        for (List<String> line : lines) {
            out.println(IntStream.range(0, widths.length)
                    .mapToObj(column -> Strings.padEnd(line.get(column), widths[column], ' '))
                    .collect(Collectors.joining("  "))
                    .stripTrailing());
        }
    }

    private List<String> cells() {
        return List.of(name, device, state, linkLayer, ip, gid, orDash(lid), orDash(vlan), agent);
    }

    private static String orDash(int number) {
        return number == 0 ? "-" : Integer.toString(number);
    }
}
