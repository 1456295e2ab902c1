package io.verbsim.fabric.topology;

import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableList;
import io.verbsim.wire.Ethernet;
import io.verbsim.wire.LinkLayer;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.ToLongFunction;

/** Version 1 of the fabric file, as schema/fabric.schema.json describes it. */
final class YamlFormat {
    static final List<String> FILE_KEYS =
            List.of("version", "defaults", "leaf_spine", "switches", "hosts", "links", "faults");
    static final List<String> TRAIT_KEYS = List.of("rate", "latency", "mtu", "buffer");
    private static final List<String> PORT_KEYS = List.of("device", "link_layer", "vlan");
    static final List<String> DEFAULT_KEYS = join(PORT_KEYS, TRAIT_KEYS);
    static final List<String> SWITCH_KEYS = List.of("name", "description");
    static final List<String> HOST_KEYS = join(SWITCH_KEYS, PORT_KEYS);
    static final List<String> LINK_KEYS = join(List.of("between", "name"), TRAIT_KEYS);
    static final List<String> LEAF_SPINE_KEYS =
            List.of("spines", "leaves", "hosts_per_leaf", "devices", "host_links", "spine_links");

    private static final List<String> MTUS = List.of("256", "512", "1024", "2048", "4096");

    private static final Quantity RATE = new Quantity(Units::bitsPerSecond, "1kbps", "10Tbps");
    private static final Quantity LATENCY = new Quantity(Units::nanoseconds, "0", "10s");
    private static final Quantity BUFFER = new Quantity(Units::bytes, "8KiB", "256MiB");

    private final Map<String, Set<LinkLayer>> devices;
    private final Draft draft = new Draft();
    private HostSpec defaultHost = new HostSpec("", null, null, null, "");
    private LinkTraits defaultTraits = LinkTraits.IDEAL;

    private record Quantity(ToLongFunction<String> parser, String least, String most) {
        long of(Item item) {
            long value = item.as(parser::applyAsLong);
            if (value < parser.applyAsLong(least) || value > parser.applyAsLong(most)) {
                throw item.mustBe("from " + least + " to " + most);
            }
            return value;
        }

        long orUnlimited(Item item) {
            return Ascii.equalsIgnoreCase(item.text(), "unlimited") ? 0 : of(item);
        }
    }

    YamlFormat(Map<String, Set<LinkLayer>> devices) {
        this.devices = devices;
    }

    FabricFile read(Item file) {
        if (!file.isMapping()) {
            throw file.place()
                    .error("this is neither a fabric file, which starts with 'version: 1', nor an ibnetdiscover or"
                            + " ibsim file");
        }
        // The version comes first, since a later one may have keys that are unknown here.
        file.find("version").filter(version -> !version.text().equals("1")).ifPresent(version -> {
            throw version.mustBe("1");
        });
        file.only(FILE_KEYS).get("version");
        file.find("defaults").ifPresent(defaults -> {
            defaultHost = host("", defaults.only(DEFAULT_KEYS));
            defaultTraits = traits(defaults);
        });
        file.find("leaf_spine").ifPresent(this::addLeafSpine);
        entries(file, "switches").forEach(this::addSwitch);
        entries(file, "hosts").forEach(this::addHost);
        entries(file, "links").forEach(this::addLink);
        draft.joinLooseHosts(file.place(), usable(defaultTraits));
        return new FabricFile(draft.finish(file.place()), List.copyOf(entries(file, "faults")));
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
                String device = inTurn.isEmpty() ? defaultHost.device() : inTurn.get(index % inTurn.size());
                addHost(
                        place,
                        new HostSpec(Names.node(index), device, defaultHost.linkLayer(), defaultHost.vlan(), ""));
                draft.addLink(place, null, Names.node(index), "leaf-" + leaf, down);
            }
            for (int spine = 1; spine <= spines; spine++) {
                draft.addLink(place, null, "leaf-" + leaf, "spine-" + spine, up);
            }
        }
    }

    private LinkTraits tier(Item shape, String key) {
        return shape.find(key).map(tier -> linkTraits(tier.only(TRAIT_KEYS))).orElse(usable(defaultTraits));
    }

    private void addSwitch(Item entry) {
        if (entry.isMapping()) {
            draft.addSwitch(entry.place(), entry.only(SWITCH_KEYS).get("name").text(), description(entry));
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
        return usable(traits);
    }

    private LinkTraits traits(Item settings) {
        return new LinkTraits(
                settings.find("rate").map(RATE::orUnlimited).orElse(defaultTraits.bitsPerSecond()),
                settings.find("latency").map(LATENCY::of).orElse(defaultTraits.latencyNs()),
                settings.find("mtu").map(YamlFormat::mtu).orElse(defaultTraits.mtu()),
                settings.find("buffer").map(BUFFER::orUnlimited).orElse(defaultTraits.bufferBytes()));
    }

    /** The default buffer is for the links that have a rate. */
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
