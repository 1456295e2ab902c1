package io.verbsim.cli.topology;

import com.google.common.base.Strings;
import com.google.common.collect.Maps;
import io.verbsim.cli.output.Spelling;
import io.verbsim.cli.output.Table;
import io.verbsim.fabric.topology.CongestionSettings;
import io.verbsim.fabric.topology.FabricFile;
import io.verbsim.fabric.topology.HostSpec;
import io.verbsim.internal.ReadCongestionResponse;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.LinkLayer;
import io.verbsim.sdk.Node;
import io.verbsim.sdk.Topology;
import java.io.PrintWriter;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The shape of a fabric, from a file or from a running one. Its components are the keys of {@code topology --json}.
 *
 * @param congestion null in the web page, which does not show those settings
 */
public record TopologyReport(
        List<SwitchRow> switches,
        List<HostRow> hosts,
        List<LinkRow> links,
        @Nullable CongestionReport congestion) {
    record SwitchRow(String name, @Nullable String description) {}

    /** What a file leaves to the agent is null. */
    record HostRow(
            String name,
            @Nullable String description,
            @Nullable String device,
            @Nullable String linkLayer,
            @Nullable Integer vlan) {

        static HostRow of(HostSpec host) {
            return new HostRow(
                    host.name(),
                    Strings.emptyToNull(host.description()),
                    host.device(),
                    host.linkLayer() == null
                            ? null
                            : Spelling.linkLayer(
                                    LinkLayer.valueOf(host.linkLayer().name())),
                    host.vlan());
        }

        static HostRow of(Topology.Station host, @Nullable Node node) {
            String description = host.description().orElse(null);
            return node == null
                    ? new HostRow(host.name(), description, null, null, null)
                    : new HostRow(
                            host.name(),
                            description,
                            Strings.emptyToNull(node.device()),
                            Spelling.linkLayer(node.linkLayer()),
                            node.vlan());
        }
    }

    public static TopologyReport of(FabricFile file) {
        Map<String, String> descriptions = file.topology().switchDescriptions();
        return new TopologyReport(
                file.topology().switches().stream()
                        .map(name -> new SwitchRow(name, descriptions.get(name)))
                        .toList(),
                file.topology().hosts().stream().map(HostRow::of).toList(),
                file.topology().links().stream().map(LinkRow::of).toList(),
                CongestionReport.of(CongestionSettings.of(file.topology())));
    }

    public static TopologyReport of(Cluster cluster) {
        Topology topology = cluster.topology();
        Map<String, Node> nodes = Maps.uniqueIndex(cluster.nodes(), Node::name);
        return new TopologyReport(
                topology.switches().stream()
                        .map(station -> new SwitchRow(
                                station.name(), station.description().orElse(null)))
                        .toList(),
                topology.hosts().stream()
                        .map(host -> HostRow.of(host, nodes.get(host.name())))
                        .toList(),
                topology.links().stream().map(LinkRow::of).toList(),
                null);
    }

    TopologyReport with(ReadCongestionResponse settings) {
        return new TopologyReport(switches, hosts, links, CongestionReport.of(settings));
    }

    void printTable(PrintWriter out) {
        out.println(count(switches, "switch", "switches") + ", " + count(hosts, "host", "hosts") + ", "
                + count(links, "link", "links"));
        Table table = new Table("LINK", "A", "B", "RATE", "LATENCY", "MTU", "BUFFER", "STATE");
        for (LinkRow link : links) {
            table.row(
                    link.name(),
                    link.a(),
                    link.b(),
                    LinkRow.rate(link.bitsPerSecond()),
                    LinkRow.latency(link.latencyNs()),
                    link.mtu(),
                    link.bufferBytes() == null ? "-" : link.bufferBytes() + " B",
                    link.up() ? "up" : "down");
        }
        table.print(out);
        if (congestion != null) {
            congestion.printTables(out);
        }
    }

    private static String count(List<?> things, String one, String many) {
        return things.size() + " " + (things.size() == 1 ? one : many);
    }
}
