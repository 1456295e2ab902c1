package io.verbsim.fabric.topology;

import java.util.List;
import java.util.Map;

/**
 * The switches, hosts and links of a fabric, in the order of its file. A host uses the first of its links.
 *
 * @param switchDescriptions by name, for the switches that have one
 */
public record Topology(
        List<String> switches,
        List<HostSpec> hosts,
        List<LinkSpec> links,
        Map<String, String> switchDescriptions,
        Congestion congestion) {
    public Topology(
            List<String> switches, List<HostSpec> hosts, List<LinkSpec> links, Map<String, String> switchDescriptions) {
        this(switches, hosts, links, switchDescriptions, Congestion.NONE);
    }

    public Topology {
        switches = List.copyOf(switches);
        hosts = List.copyOf(hosts);
        links = List.copyOf(links);
        switchDescriptions = Map.copyOf(switchDescriptions);
    }
}
