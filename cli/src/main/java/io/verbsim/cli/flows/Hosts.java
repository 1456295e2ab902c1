package io.verbsim.cli.flows;

import com.google.common.collect.Lists;
import com.google.common.primitives.Ints;
import io.verbsim.fabric.topology.HostSpec;
import io.verbsim.fabric.topology.Place;
import io.verbsim.fabric.topology.Topology;
import io.verbsim.runtime.incident.Words;
import java.util.HashMap;
import java.util.Map;

/** The hosts of a topology, as files of flows name them. */
final class Hosts {
    private final Topology topology;
    private final Map<String, Integer> places = new HashMap<>();

    /** Whether all are named by numbers, as in HPCC's files. If not, a number is a host's place in the topology. */
    private final boolean numbered;

    Hosts(Topology topology) {
        this.topology = topology;
        topology.hosts().forEach(host -> places.put(host.name(), places.size()));
        numbered = places.keySet().stream().allMatch(name -> Ints.tryParse(name) != null);
    }

    String name(int place) {
        return topology.hosts().get(place).name();
    }

    /** What HPCC would call it. */
    int id(int place) {
        return numbered ? Integer.parseInt(name(place)) : place;
    }

    int find(Place line, String name) {
        Integer place = places.get(name);
        if (place != null) {
            return place;
        }
        place = numbered ? null : Ints.tryParse(name);
        if (place != null && place >= 0 && place < places.size()) {
            return place;
        }
        if (topology.switches().contains(name)) {
            throw line.error("%s is a switch, and a flow joins two hosts", name);
        }
        throw line.error(
                "there is no host '%.80s'; the fabric has %s",
                name, Words.some(Lists.transform(topology.hosts(), HostSpec::name)));
    }
}
