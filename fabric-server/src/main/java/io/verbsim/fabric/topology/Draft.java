package io.verbsim.fabric.topology;

import com.google.common.base.Ascii;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.netty.util.NetUtil;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A topology while its file is being read. It holds the rules that are the same for every format. */
final class Draft {
    static final int MAX_SWITCHES = 2048;
    static final int MAX_HOSTS = 16_384;
    static final int MAX_LINKS = 65_536;
    private static final int MAX_DESCRIPTION = 256;

    private final Map<String, Place> stations = new LinkedHashMap<>();
    private final List<String> switches = new ArrayList<>();
    private final Map<String, String> switchDescriptions = new HashMap<>();
    private final Map<String, HostSpec> hosts = new LinkedHashMap<>();
    private final List<LinkSpec> links = new ArrayList<>();
    private final Map<String, Place> linkPlaces = new HashMap<>();
    private final Map<String, LinkSpec> firstLinks = new HashMap<>();
    private final Multiset<Set<String>> parallel = HashMultiset.create();

    /** For each kind of thing that is left out, where it first is and how often. */
    private final Map<String, Place> omitted = new LinkedHashMap<>();

    private final Multiset<String> omissions = HashMultiset.create();

    /** Notes that something, such as "a cable from a switch to itself", is left out. */
    void omit(Place place, String what) {
        omitted.putIfAbsent(what, place);
        omissions.add(what);
    }

    boolean has(String name) {
        return stations.containsKey(name);
    }

    void addSwitch(Place place, String name, String description) {
        requireRoom(place, switches.size(), MAX_SWITCHES, "switches");
        addStation(place, name, description);
        switches.add(name);
        if (!description.isEmpty()) {
            switchDescriptions.put(name, description);
        }
    }

    void addHost(Place place, HostSpec host) {
        requireRoom(place, hosts.size(), MAX_HOSTS, "hosts");
        if (NetUtil.isValidIpV4Address(host.name())) {
            throw place.error("the host name %s would be taken for an IP address", host.name());
        }
        addStation(place, host.name(), host.description());
        hosts.put(host.name(), host);
    }

    /** Both ends have been added before. Returns the link's name. */
    String addLink(Place place, @Nullable String chosenName, String a, String b, LinkTraits traits) {
        requireRoom(place, links.size(), MAX_LINKS, "links");
        requireStation(place, a);
        requireStation(place, b);
        if (a.equals(b)) {
            throw place.error("the link joins %s to itself", a);
        }
        if (chosenName != null) {
            requireName(place, chosenName);
        }
        int number = parallel.add(Set.of(a, b), 1) + 1;
        LinkSpec link =
                new LinkSpec(chosenName != null ? chosenName : LinkSpec.defaultName(a, b, number), a, b, traits);
        Place earlier = linkPlaces.putIfAbsent(link.name(), place);
        if (earlier != null) {
            throw place.error("duplicate link name '%s', first used on line %d", link.name(), earlier.line());
        }
        links.add(link);
        firstLinks.putIfAbsent(a, link);
        firstLinks.putIfAbsent(b, link);
        return link.name();
    }

    /** Joins all hosts to one switch, if the file has named neither a switch nor a link. */
    void joinLooseHosts(Place place, LinkTraits traits) {
        if (switches.isEmpty() && links.isEmpty()) {
            addSwitch(place, Names.ONLY_SWITCH, "");
            hosts.keySet().forEach(host -> addLink(place, null, host, Names.ONLY_SWITCH, traits));
        }
    }

    FabricFile finish(Place top) {
        return finish(top, Congestion.NONE, List.of());
    }

    FabricFile finish(Place top, Congestion congestion, List<Item> faults) {
        if (hosts.isEmpty()) {
            throw top.error("the fabric has no hosts");
        }
        hosts.keySet().forEach(this::checkFirstLink);
        links.stream()
                .filter(link -> Stream.of(link.a(), link.b())
                        .anyMatch(end -> hosts.containsKey(end) && !link.equals(firstLinks.get(end))))
                .forEach(link -> omit(
                        Objects.requireNonNull(linkPlaces.get(link.name())),
                        "the traffic of a host's further link, as a host sends on its first"));
        List<String> clauses = omitted.entrySet().stream()
                .map(entry -> {
                    int more = omissions.count(entry.getKey()) - 1;
                    return "left out: " + entry.getKey() + " (line "
                            + entry.getValue().line() + (more == 0 ? "" : ", and " + more + " more") + ")";
                })
                .toList();
        return new FabricFile(
                new Topology(switches, List.copyOf(hosts.values()), links, switchDescriptions, congestion),
                List.copyOf(faults),
                clauses);
    }

    private void checkFirstLink(String host) {
        Place place = Objects.requireNonNull(stations.get(host));
        LinkSpec link = firstLinks.get(host);
        if (link == null) {
            throw place.error("host %s has no link", host);
        }
        String other = link.a().equals(host) ? link.b() : link.a();
        if (hosts.containsKey(other) && !link.equals(firstLinks.get(other))) {
            throw place.error(
                    "the first link of host %s leads to host %s, which uses only its own first link", host, other);
        }
    }

    private void addStation(Place place, String name, String description) {
        requireName(place, name);
        if (description.length() > MAX_DESCRIPTION || description.chars().anyMatch(Character::isISOControl)) {
            throw place.error("the description of %s must be one line of at most %d characters", name, MAX_DESCRIPTION);
        }
        Place earlier = stations.putIfAbsent(name, place);
        if (earlier != null) {
            throw place.error("duplicate name '%s', also used on line %d", name, earlier.line());
        }
    }

    private void requireStation(Place place, String name) {
        if (!stations.containsKey(name)) {
            throw place.error(
                    "the link leads to '%.80s', but no host or switch has that name%s",
                    name,
                    stations.keySet().stream()
                            .filter(known -> Ascii.equalsIgnoreCase(known, name))
                            .map(known -> "; did you mean " + known + "?")
                            .findFirst()
                            .orElse(""));
        }
    }

    private static void requireName(Place place, String name) {
        if (!Names.isValid(name)) {
            throw place.error("'%.80s' is not a name, which is %s", name, Names.RULE);
        }
    }

    private static void requireRoom(Place place, int count, int limit, String what) {
        if (count == limit) {
            throw place.error("a fabric may have at most %d %s", limit, what);
        }
    }
}
