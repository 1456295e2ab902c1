package io.verbsim.cli.flows;

import com.google.common.base.Ascii;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import com.google.common.primitives.Ints;
import io.verbsim.fabric.topology.HostSpec;
import io.verbsim.fabric.topology.Place;
import io.verbsim.fabric.topology.Topology;
import io.verbsim.runtime.incident.Words;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The hosts of a topology, as files of flows name them. */
final class Hosts {
    private static final Pattern ZERO_FRACTION = Pattern.compile("[.,]0{1,2}$");

    private final Topology topology;
    private final Map<String, Integer> places = new HashMap<>();
    private final ListMultimap<String, Integer> byLowerCase = ArrayListMultimap.create();

    /** Whether all are named by numbers, as in HPCC's files. If not, a number is a host's place in the topology. */
    private final boolean numbered;

    Hosts(Topology topology) {
        this.topology = topology;
        topology.hosts().forEach(host -> places.put(host.name(), places.size()));
        places.forEach((name, place) -> byLowerCase.put(Ascii.toLowerCase(name), place));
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
        Integer number = wholeNumber(name);
        place = number != null && numbered ? places.get(number.toString()) : number;
        if (place != null && place >= 0 && place < places.size()) {
            return place;
        }
        List<Integer> alike = byLowerCase.get(Ascii.toLowerCase(name));
        if (alike.size() == 1) {
            return alike.get(0);
        }
        if (topology.switches().contains(name)) {
            throw line.error("%s is a switch, and a flow joins two hosts", name);
        }
        throw line.error(
                "there is no host '%.80s'; the fabric has %s",
                name, Words.some(Lists.transform(topology.hosts(), HostSpec::name)));
    }

    /** A spreadsheet may have written 3 as 3.0. */
    static @Nullable Integer wholeNumber(String text) {
        return Ints.tryParse(ZERO_FRACTION.matcher(text).replaceFirst(""));
    }
}
