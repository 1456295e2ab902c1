package io.verbsim.cli.inspect;

import io.verbsim.cli.output.Spelling;
import io.verbsim.cli.output.Table;
import io.verbsim.sdk.Node;
import java.io.PrintWriter;
import java.util.List;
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
        String agentAddress) {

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
        Table table = new Table("NAME", "DEVICE", "STATE", "LINK", "IP", "GID", "LID", "VLAN", "AGENT");
        for (NodeRow row : rows) {
            table.row(
                    row.name,
                    row.device,
                    row.state,
                    row.linkLayer,
                    row.ip,
                    row.gid,
                    orDash(row.lid),
                    orDash(row.vlan),
                    row.agentAddress);
        }
        table.print(out);
    }

    private static String orDash(int number) {
        return number == 0 ? "-" : Integer.toString(number);
    }
}
