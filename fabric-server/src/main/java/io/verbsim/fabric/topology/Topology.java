package io.verbsim.fabric.topology;

import java.util.List;

/** The switches, hosts and links of a fabric, in the order of its file. A host uses the first of its links. */
public record Topology(List<String> switches, List<HostSpec> hosts, List<LinkSpec> links) {
    public Topology {
        switches = List.copyOf(switches);
        hosts = List.copyOf(hosts);
        links = List.copyOf(links);
    }
}
