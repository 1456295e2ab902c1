package io.verbsim.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.code_intelligence.jazzer.junit.DictionaryEntries;
import com.code_intelligence.jazzer.junit.FuzzTest;
import io.verbsim.fabric.FabricServer;
import io.verbsim.fabric.fault.FaultCalls;
import io.verbsim.fabric.topology.BadFileException;
import io.verbsim.fabric.topology.FabricFile;
import io.verbsim.fabric.topology.FabricReader;
import io.verbsim.fabric.topology.HostSpec;
import io.verbsim.fabric.topology.LinkSpec;
import io.verbsim.fabric.topology.LinkTraits;
import io.verbsim.fabric.topology.Topology;
import io.verbsim.runtime.host.VirtualNetwork;
import io.verbsim.testkit.internal.LocalCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The readers of fabric files. A text is refused with a line and a cause, or else it starts a fabric and can be written
 * out and read again. A BOM and CRLF change neither.
 */
final class TopologyFuzzTest {
    private static final FabricReader READER = LocalCluster.reader();
    private static final Pattern REFUSAL = Pattern.compile("f, line (\\d+): [^\\p{Cc}]{10,600}");

    /** A few bytes can ask for 16,384 hosts, which would slow the search. */
    private static final int MOST_LINKS_TO_START = 200;

    private static final String ALL_KEYS = """
            version: 1
            defaults: &usual {rate: 25 Gb/s, latency: 5 \u00b5s, mtu: 1024, buffer: 64KiB}
            switches: [{name: s, description: "top\\x20of rack"}]
            hosts:
              - {name: a, device: mlx4, link_layer: ib}
              - {name: b, device: hns, vlan: 7}
            links:
              - [a, s]
              - {<<: *usual, between: [b, s], name: l, rate: unlimited, buffer: unlimited}
            faults:
              - {action: delay, delay: 2ms, jitter: 1ms, from: a, to: b, opcode: [SEND, ack], psn: 0x10, nth: 3, times: 2}
              - {action: reorder, distance: 2, link: l, every: 4, seed: -1}
              - {action: partition, side: [a], other_side: [b]}
              - {action: link-down, node: s}
              - {action: hold, to: b, qp: 72}
            """;

    private static final String CONGESTION_KEYS = """
            version: 1
            defaults: {rate: 100Gbps, flow_control: pfc, pfc_priorities: [3], trust: pcp, vlan: 1, watchdog: 1ms, alpha: 1/8}
            fat_tree: {k: 2, host_links: {headroom: 20KB, ecn: {kmin: 5KB, kmax: 9KB, pmax: 20%}}, core_links: {ecn: off}}
            switches: [{name: s, switch_buffer: 1MiB}]
            congestion: dcqcn
            dcqcn: {rpg_min_rate: 1000, cnp_dscp: 48}
            faults:
              - {action: pause-storm, node: node-a, start: 1ms, duration: 2ms}
              - {action: slow-receiver, node: node-b, rate: 1Gbps}
              - {action: drop, start_packets: 3, duration_packets: 4}
            """;
    private static final String DISCOVERED = """
            vendid=0x2c9
            switchguid=0x1(1)
            Switch\t8 "S-01"\t\t# "leaf" enhanced port 0 lid 1 lmc 0
            [1]\t"H-02"[1](2) \t\t# "a HCA-1" lid 2 4xNDR
            [2][ext 3]\t"H-02"[2](3) \t\t# "a HCA-1" lid 3 4xFDR10

            Ca\t2 "H-02"\t\t# "a HCA-1"
            [1](2) \t"S-01"[1]\t\t# lid 2 lmc 0 "leaf" lid 1 4xNDR
            """;

    static Stream<byte[]> yamlFiles() throws IOException {
        return seeds("*.yaml", ALL_KEYS, CONGESTION_KEYS);
    }

    static Stream<byte[]> netFiles() throws IOException {
        return seeds(
                "*.net",
                DISCOVERED,
                "4 2 1 1 4 A100\n2 3\n0 2 2400Gbps 25ns 0\n1 2 2400Gbps 25ns 0\n0 3 100Gbps 1us 0\n1 3 100Gbps 1us 0\n",
                "3 1 2\n0\n0 1 100Gbps 0.001ms 0\n0 2 12.5GBps 1000ns 0.1\n",
                "SwitchName=leaf Nodes=n[1-2],r[08-09]x\nSwitchName=top Switches=leaf\n",
                "CA 2 1 0x2001 4x EDR - SW 1 1 0x1000 ( 'left' - 'edge' )\n",
                "Switch: 0x1000 edge:\n 1 1[ ] ==( 4X 25.78125 Gbps Active/ LinkUp)==> 2 1[ ] \"left\" ( )\n");
    }

    @MethodSource("yamlFiles")
    @DictionaryEntries({"!!", "%YAML ", "%TAG ", "---", "? ", "|", ">", "\"\\U", "\"\\u", "&a ", "*a", "<<: ", "~"})
    @FuzzTest
    void yaml(byte[] input) {
        check(new String(input, UTF_8));
    }

    @MethodSource("netFiles")
    @DictionaryEntries({"Switch 2 \"", "Hca 1 \"", "Rt 1 \"", "[1] \"", "\"[1]", "12xXDR", "Chassis 1", " w=4"})
    @FuzzTest
    void ibnetdiscover(byte[] input) {
        check(new String(input, UTF_8));
    }

    private static void check(String text) {
        Object outcome = outcome(text);
        if (!text.contains("\r") && !text.startsWith("\ufeff")) {
            assertEquals(outcome, outcome("\ufeff" + text.replace("\n", "\r\n")), "with a BOM and CRLF");
        }
        if (outcome instanceof Topology topology && topology.links().size() <= MOST_LINKS_TO_START) {
            assertEquals(wiring(topology), READER.parse("f", write(topology)).topology());
        }
    }

    /** The topology, or the line of the refusal. */
    private static Object outcome(String text) {
        FabricFile file;
        try {
            file = READER.parse("f", text);
            if (file.topology().links().size() > MOST_LINKS_TO_START) {
                return file.topology();
            }
            FaultCalls.check(file);
        } catch (BadFileException refusal) {
            Matcher parts = REFUSAL.matcher(refusal.getMessage());
            assertTrue(parts.matches(), refusal.getMessage());
            int line = Integer.parseInt(parts.group(1));
            assertTrue(line >= 1 && line <= text.split("\\R", -1).length, refusal.getMessage());
            return line;
        }
        try (VirtualNetwork network = new VirtualNetwork(1)) {
            FabricServer.start(
                            network.host("fabric"),
                            FabricServer.Settings.anyPorts().with(Optional.of(file)))
                    .close();
        }
        return file.topology();
    }

    /** What {@link #write} keeps. */
    private static Topology wiring(Topology topology) {
        return new Topology(
                topology.switches(),
                topology.hosts(),
                topology.links().stream()
                        .map(link -> new LinkSpec(
                                link.name(),
                                link.a(),
                                link.b(),
                                new LinkTraits(
                                        link.traits().bitsPerSecond(),
                                        link.traits().latencyNs(),
                                        link.traits().mtu(),
                                        link.traits().bufferBytes())))
                        .toList(),
                topology.switchDescriptions());
    }

    private static String write(Topology topology) {
        return "version: 1\nswitches: "
                + topology.switches().stream()
                        .map(name -> station(name, topology.switchDescriptions().getOrDefault(name, "")) + "}")
                        .toList()
                + "\nhosts: "
                + topology.hosts().stream().map(TopologyFuzzTest::write).toList()
                + "\nlinks: "
                + topology.links().stream().map(TopologyFuzzTest::write).toList();
    }

    private static String write(HostSpec host) {
        return station(host.name(), host.description())
                + (host.device() == null ? "" : ", device: " + host.device())
                + (host.linkLayer() == null ? "" : ", link_layer: " + host.linkLayer())
                + (host.vlan() == null ? "" : ", vlan: " + host.vlan())
                + "}";
    }

    private static String write(LinkSpec link) {
        LinkTraits traits = link.traits();
        return "{between: " + List.of(quote(link.a()), quote(link.b()))
                + (link.name().contains(":") ? "" : ", name: " + quote(link.name()))
                + (traits.bitsPerSecond() == 0 ? "" : ", rate: " + traits.bitsPerSecond() + "bps")
                + (traits.mtu() == 0 ? "" : ", mtu: " + traits.mtu())
                + (traits.bufferBytes() == 0 ? "" : ", buffer: " + traits.bufferBytes() + "B")
                + ", latency: " + traits.latencyNs() + "ns}";
    }

    private static String station(String name, String description) {
        return "{name: " + quote(name) + ", description: " + quote(description);
    }

    private static String quote(String text) {
        return text.chars().mapToObj("\\u%04x"::formatted).collect(joining("", "\"", "\""));
    }

    private static Stream<byte[]> seeds(String examples, String... own) throws IOException {
        List<byte[]> seeds = new ArrayList<>();
        for (String text : own) {
            FaultCalls.check(READER.parse("a seed", text));
            seeds.add(text.getBytes(UTF_8));
        }
        try (var files = Files.newDirectoryStream(Path.of("..", "examples", "fabrics"), examples)) {
            for (Path file : files) {
                seeds.add(Files.readAllBytes(file));
            }
        }
        return seeds.stream();
    }
}
