package io.verbsim.fabric.topology;

import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableList;
import io.verbsim.wire.Ethernet;
import io.verbsim.wire.LinkLayer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Version 1 of the fabric file, as schema/fabric.schema.json describes it. */
final class YamlFormat {
    static final List<String> FILE_KEYS = List.of(
            "version",
            "defaults",
            "leaf_spine",
            "fat_tree",
            "switches",
            "hosts",
            "links",
            "faults",
            "congestion",
            "dcqcn");
    static final List<String> TRAIT_KEYS = join(List.of("rate", "latency", "mtu", "buffer"), CongestionKeys.OF_LINK);
    private static final List<String> PORT_KEYS = List.of("device", "link_layer", "vlan");
    static final List<String> DEFAULT_KEYS = join(join(PORT_KEYS, TRAIT_KEYS), CongestionKeys.OF_SWITCH);
    private static final List<String> STATION_KEYS = List.of("name", "description");
    static final List<String> SWITCH_KEYS = join(STATION_KEYS, CongestionKeys.OF_SWITCH);
    static final List<String> HOST_KEYS = join(STATION_KEYS, PORT_KEYS);
    static final List<String> LINK_KEYS = join(List.of("between", "name"), TRAIT_KEYS);
    static final List<String> LEAF_SPINE_KEYS =
            List.of("spines", "leaves", "hosts_per_leaf", "devices", "host_links", "spine_links");

    static final List<String> FAT_TREE_KEYS = List.of("k", "devices", "host_links", "spine_links", "core_links");

    /** A fat tree of the next size has too many hosts. */
    private static final int MAX_K = 40;

    private static final List<String> MTUS = List.of("256", "512", "1024", "2048", "4096");

    static final Quantity RATE = new Quantity(Units::bitsPerSecond, "1kbps", "10Tbps");
    static final Quantity LATENCY = new Quantity(Units::nanoseconds, "0", "10s");
    private static final Quantity BUFFER = new Quantity(Units::bytes, "8KiB", "256MiB");

    private final Map<String, Set<LinkLayer>> devices;
    private final Draft draft = new Draft();
    private HostSpec defaultHost = new HostSpec("", null, null, null, "");
    private LinkTraits defaultTraits = LinkTraits.IDEAL;
    private Congestion.Switch defaultSwitch = Congestion.NONE.usual();
    private final Map<String, Congestion.Switch> switches = new HashMap<>();

    YamlFormat(Map<String, Set<LinkLayer>> devices) {
        this.devices = devices;
    }

    FabricFile read(Item file) {
        if (!file.isMapping()) {
            throw FabricReader.unknownFormat(file.place());
        }
        // The version comes first, since a later one may have keys that are unknown here.
        file.find("version").filter(version -> !version.text().equals("1")).ifPresent(version -> {
            throw version.mustBe("1");
        });
        file.only(FILE_KEYS).get("version");
        file.find("defaults").ifPresent(defaults -> {
            defaultHost = host("", defaults.only(DEFAULT_KEYS));
            defaultTraits = traits(defaults);
            defaultSwitch = CongestionKeys.ofSwitch(defaults, defaultSwitch);
        });
        file.find("leaf_spine").ifPresent(this::addLeafSpine);
        file.find("fat_tree").ifPresent(this::addFatTree);
        entries(file, "switches").forEach(this::addSwitch);
        entries(file, "hosts").forEach(this::addHost);
        entries(file, "links").forEach(this::addLink);
        draft.joinLooseHosts(file.place(), usable(defaultTraits));
        return draft.finish(
                file.place(),
                new Congestion(defaultSwitch, Map.copyOf(switches), CongestionKeys.dcqcn(file)),
                entries(file, "faults"));
    }

    private void addLeafSpine(Item shape) {
        shape.only(LEAF_SPINE_KEYS);
        Place place = shape.place();
        int spines = shape.get("spines").integer(1, Draft.MAX_SWITCHES);
        int leaves = shape.get("leaves").integer(1, Draft.MAX_SWITCHES);
        int hostsPerLeaf = shape.get("hosts_per_leaf").integer(1, Draft.MAX_HOSTS);
        List<String> inTurn =
                entries(shape, "devices").stream().map(this::device).toList();
        LinkTraits down = tier(shape, "host_links");
        LinkTraits up = tier(shape, "spine_links");
        for (int spine = 1; spine <= spines; spine++) {
            draft.addSwitch(place, "spine-" + spine, "");
        }
        for (int leaf = 1; leaf <= leaves; leaf++) {
            draft.addSwitch(place, "leaf-" + leaf, "");
            for (int index = (leaf - 1) * hostsPerLeaf; index < leaf * hostsPerLeaf; index++) {
                addNumberedHost(place, index, inTurn, "leaf-" + leaf, down);
            }
            for (int spine = 1; spine <= spines; spine++) {
                draft.addLink(place, null, "leaf-" + leaf, "spine-" + spine, up);
            }
        }
    }

    /** It has k pods of k/2 leaves and k/2 spines. Each leaf has k/2 hosts, and each spine leads to k/2 cores. */
    private void addFatTree(Item shape) {
        Place place = shape.only(FAT_TREE_KEYS).place();
        int k = shape.get("k").integer(2, MAX_K);
        if (k % 2 != 0) {
            throw shape.get("k").mustBe("an even number of ports");
        }
        int half = k / 2;
        List<String> inTurn =
                entries(shape, "devices").stream().map(this::device).toList();
        LinkTraits down = tier(shape, "host_links");
        LinkTraits up = tier(shape, "spine_links");
        LinkTraits top = tier(shape, "core_links");
        for (int core = 1; core <= half * half; core++) {
            draft.addSwitch(place, "core-" + core, "");
        }
        for (int spine = 0; spine < k * half; spine++) {
            draft.addSwitch(place, "spine-" + (spine + 1), "");
            for (int port = 1; port <= half; port++) {
                draft.addLink(place, null, "spine-" + (spine + 1), "core-" + (spine % half * half + port), top);
            }
        }
        for (int leaf = 0; leaf < k * half; leaf++) {
            draft.addSwitch(place, "leaf-" + (leaf + 1), "");
            for (int port = 0; port < half; port++) {
                addNumberedHost(place, leaf * half + port, inTurn, "leaf-" + (leaf + 1), down);
                draft.addLink(place, null, "leaf-" + (leaf + 1), "spine-" + (leaf / half * half + port + 1), up);
            }
        }
    }

    private void addNumberedHost(Place place, int index, List<String> devicesInTurn, String leaf, LinkTraits link) {
        String device =
                devicesInTurn.isEmpty() ? defaultHost.device() : devicesInTurn.get(index % devicesInTurn.size());
        addHost(place, new HostSpec(Names.node(index), device, defaultHost.linkLayer(), defaultHost.vlan(), ""));
        draft.addLink(place, null, Names.node(index), leaf, link);
    }

    private LinkTraits tier(Item shape, String key) {
        return shape.find(key).map(tier -> linkTraits(tier.only(TRAIT_KEYS))).orElse(usable(defaultTraits));
    }

    private void addSwitch(Item entry) {
        if (entry.isMapping()) {
            draft.addSwitch(entry.place(), entry.only(SWITCH_KEYS).get("name").text(), description(entry));
            Congestion.Switch own = CongestionKeys.ofSwitch(entry, defaultSwitch);
            if (!own.equals(defaultSwitch)) {
                switches.put(entry.get("name").text(), own);
            }
        } else {
            draft.addSwitch(entry.place(), entry.text(), "");
        }
    }

    private void addHost(Item entry) {
        addHost(
                entry.place(),
                entry.isMapping()
                        ? host(entry.only(HOST_KEYS).get("name").text(), entry)
                        : new HostSpec(
                                entry.text(), defaultHost.device(), defaultHost.linkLayer(), defaultHost.vlan(), ""));
    }

    private void addHost(Place place, HostSpec host) {
        if (host.linkLayer() == LinkLayer.INFINIBAND
                && host.device() != null
                && !Objects.requireNonNull(devices.get(host.device())).contains(LinkLayer.INFINIBAND)) {
            throw place.error("host %.80s is on InfiniBand, but %s has no such port", host.name(), host.device());
        }
        draft.addHost(place, host);
    }

    private HostSpec host(String name, Item settings) {
        LinkLayer layer = settings.find("link_layer").map(YamlFormat::linkLayer).orElse(defaultHost.linkLayer());
        Integer vlan = settings.find("vlan")
                .map(id -> id.integer(0, Ethernet.MAX_VLAN))
                .orElse(layer == LinkLayer.INFINIBAND ? null : defaultHost.vlan());
        if (layer == LinkLayer.INFINIBAND && vlan != null && vlan != 0) {
            throw settings.get("vlan").place().error("a VLAN needs 'link_layer: roce', as InfiniBand has no VLANs");
        }
        return new HostSpec(
                name,
                settings.find("device").map(this::device).orElse(defaultHost.device()),
                layer,
                vlan,
                description(settings));
    }

    private void addLink(Item entry) {
        boolean full = entry.isMapping();
        Item between = full ? entry.only(LINK_KEYS).get("between") : entry;
        if (!between.isList()) {
            throw between.mustBe("two names, as in [node-a, leaf-1]");
        }
        List<Item> ends = between.list();
        if (ends.size() != 2) {
            throw between.place().error("a link has two ends, not %d", ends.size());
        }
        draft.addLink(
                between.place(),
                full ? entry.find("name").map(Item::text).orElse(null) : null,
                ends.get(0).text(),
                ends.get(1).text(),
                full ? linkTraits(entry) : usable(defaultTraits));
    }

    private LinkTraits linkTraits(Item link) {
        LinkTraits traits = traits(link);
        if (traits.bitsPerSecond() == 0
                && traits.bufferBytes() != 0
                && link.find("buffer").isPresent()) {
            throw link.get("buffer").place().error("a buffer fills only if its link has a rate");
        }
        for (String key : CongestionKeys.OF_LINK) {
            if (traits.bitsPerSecond() == 0 && link.find(key).isPresent()) {
                throw link.get(key).place().error("'%s' has an effect only if its link has a rate", key);
            }
        }
        return usable(traits);
    }

    private LinkTraits traits(Item settings) {
        return new LinkTraits(
                settings.find("rate").map(RATE::orUnlimited).orElse(defaultTraits.bitsPerSecond()),
                settings.find("latency").map(LATENCY::of).orElse(defaultTraits.latencyNs()),
                settings.find("mtu").map(YamlFormat::mtu).orElse(defaultTraits.mtu()),
                settings.find("buffer").map(BUFFER::orUnlimited).orElse(defaultTraits.bufferBytes()),
                CongestionKeys.ofLink(settings, defaultTraits.queueing()));
    }

    /** The default buffer, flow control and ECN are for the links that have a rate. */
    private static LinkTraits usable(LinkTraits traits) {
        return traits.bitsPerSecond() != 0 ? traits : new LinkTraits(0, traits.latencyNs(), traits.mtu(), 0);
    }

    private String device(Item item) {
        String name = Ascii.toLowerCase(item.text());
        if (!devices.containsKey(name)) {
            throw item.mustBe("one of " + String.join(", ", devices.keySet()));
        }
        return name;
    }

    private static LinkLayer linkLayer(Item item) {
        return switch (Ascii.toLowerCase(item.text())) {
            case "roce", "ethernet" -> LinkLayer.ETHERNET;
            case "ib", "infiniband" -> LinkLayer.INFINIBAND;
            default -> throw item.mustBe("roce or ib");
        };
    }

    private static int mtu(Item item) {
        if (!MTUS.contains(item.text())) {
            throw item.mustBe("256, 512, 1024, 2048 or 4096 (it counts payload, as verbs does)");
        }
        return Integer.parseInt(item.text());
    }

    private static String description(Item entry) {
        return entry.find("description").map(Item::text).orElse("");
    }

    private static List<Item> entries(Item parent, String key) {
        return parent.find(key).map(Item::list).orElse(List.of());
    }

    private static List<String> join(List<String> some, List<String> others) {
        return ImmutableList.<String>builder().addAll(some).addAll(others).build();
    }
}
