package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.verbsim.agent.device.Devices;
import io.verbsim.sdk.FaultSpec;
import io.verbsim.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

final class TopologyCommandsTest {
    private static final String SITES = "../examples/fabrics/two-sites.yaml";
    private static final ObjectMapper JSON = new ObjectMapper();

    @TempDir
    Path folder;

    @Test
    void topologyOfAFileIsATable() {
        assertThat(Outcome.of("topology " + SITES).succeeded()).isEqualToNormalizingNewlines("""
                2 switches, 3 hosts, 4 links
                LINK          A        B     RATE     LATENCY  MTU   BUFFER  STATE
                client:east   client   east  25 Gb/s  1 us     4096  -       up
                cache:east    cache    east  25 Gb/s  1 us     4096  -       up
                storage:west  storage  west  25 Gb/s  1 us     4096  -       up
                wan           east     west  1 Gb/s   2 ms     1024  -       up
                """);
    }

    @Test
    void jsonHasNullForWhatTheFileLeavesOpen() throws IOException {
        Path file = write("{version: 1, hosts: [{name: a, link_layer: ib}], defaults: {latency: 5us}}");

        assertThat(JSON.readTree(Outcome.of("topology --json " + file).succeeded()))
                .isEqualTo(JSON.readTree("""
                {"switches": [{"name": "switch", "description": null}],
                 "hosts": [{"name": "a", "description": null, "device": null, "link_layer": "InfiniBand", "vlan": null}],
                 "links": [{"name": "a:switch", "a": "a", "b": "switch", "bits_per_second": null, "latency_ns": 5000,
                            "mtu": 4096, "buffer_bytes": null, "up": true}],
                 "congestion": {"control": "none", "dcqcn": {}, "switches": [], "links": []}}
                """));
    }

    @Test
    void congestionKeysAreShownAsTheyApplyToEachLinkAndSwitch() throws IOException {
        Path file = write("""
                version: 1
                defaults: {rate: 100Gbps, flow_control: pfc, pfc_priorities: [3, 5]}
                switches: [{name: s, switch_buffer: 1MiB, watchdog: true}, t]
                hosts: [a, b]
                links:
                  - {between: [a, s], headroom: 20KB, trust: pcp}
                  - {between: [b, t], flow_control: none, ecn: false}
                  - {between: [s, t], ecn: {kmin: 100KB, pmax: 1/2}}
                dcqcn: {rpg_min_rate: 1000}
                """);

        assertThat(Outcome.of("topology " + file).succeeded().lines().skip(5))
                .containsExactly(
                        "",
                        "LINK  FLOW_CONTROL  PFC_PRIORITIES  HEADROOM  KMIN      KMAX       PMAX  TRUST",
                        "a:s   pfc           3,5             20000 B   400000 B  1600000 B  0.2   pcp",
                        "b:t   none          -               -         -         -          -     dscp",
                        "s:t   pfc           3,5             default   100000 B  400000 B   0.5   dscp",
                        "",
                        "SWITCH  SWITCH_BUFFER  ALPHA    WATCHDOG",
                        "s       1048576 B      default  200 ms",
                        "",
                        "The hosts run DCQCN, with rpg_min_rate=1000.");
        assertThat(JSON.readTree(Outcome.of("topology --json " + file).succeeded())
                        .at("/congestion/links/2"))
                .isEqualTo(JSON.readTree("""
                        {"name": "s:t", "flow_control": "pfc", "pfc_priorities": [3, 5], "headroom_bytes": null,
                         "ecn": {"kmin_bytes": 100000, "kmax_bytes": 400000, "pmax": 0.5}, "trust": "dscp"}
                        """));
        try (TestCluster cluster = TestCluster.builder().fabricFile(file).start()) {
            String running = "topology --fabric " + cluster.address();
            assertThat(Outcome.of(running)).isEqualTo(Outcome.of("topology " + file));
            assertThat(JSON.readTree(Outcome.of(running + " --json").succeeded())
                            .get("congestion"))
                    .isEqualTo(
                            JSON.readTree(Outcome.of("topology --json " + file).succeeded())
                                    .get("congestion"));
        }
    }

    @Test
    void descriptionStaysTextInGraphviz() throws IOException {
        Path file = write("{version: 1, hosts: [{name: a, description: '\"]; \\N &lt;'}], defaults: {rate: 1gbit}}");

        assertThat(Outcome.of("topology --dot " + file).succeeded()).isEqualToNormalizingNewlines("""
                graph fabric {
                  rankdir=BT;
                  "switch" [shape=box, label="switch"];
                  "a" [label="a\\n\\"]; \\\\N &amp;lt;"];
                  "a" -- "switch" [label="1 Gb/s"];
                }
                """);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "topology",
                "fabric --port 0 --link-port 0 --http-port 0 --config",
                "up --port 0 --link-port 0 --http-port 0 --config"
            })
    void badFileIsBadUsageWithItsLine(String command) throws IOException {
        assertThat(Outcome.of(command + " " + write("version: 1\nhosts: [a]\ndefaults: {rate: 100}"))
                        .failedWith(2))
                .endsWith("fabric.yaml, line 3: the rate '100' has no unit; write it like 100Gbps, 25 Gb/s or 500mbit");
        assertThat(Outcome.of(command + " " + write("version: 1\nhosts: [a]\nfaults:\n  - {action: drop, link: wan}"))
                        .failedWith(2))
                .contains("fabric.yaml, line 4: ", "'wan'");
    }

    @Test
    void everyExampleIsGood() throws IOException {
        try (Stream<Path> files = Files.list(Path.of("../examples/fabrics"))) {
            assertThat(files)
                    .isNotEmpty()
                    .allSatisfy(file -> Outcome.of("topology " + file).succeeded());
        }
    }

    @Test
    void schemaOffersTheDevicesThatThereAre() throws IOException {
        assertThat(JSON.readTree(Path.of("../schema/fabric.schema.json").toFile())
                        .at("/$defs/device/enum"))
                .map(JsonNode::asText)
                .containsExactlyElementsOf(Devices.names());
    }

    @Test
    void runningFabricShowsItsRoutesAndWhatIsDown() throws IOException {
        try (TestCluster cluster =
                TestCluster.builder().fabricFile(Path.of(SITES)).start()) {
            String fabric = " --fabric " + cluster.address();
            assertThat(Outcome.of("topology" + fabric)).isEqualTo(Outcome.of("topology " + SITES));
            assertThat(Outcome.of("route client storage" + fabric).succeeded()).isEqualToNormalizingNewlines("""
                    HOPS  RATE    LATENCY  MTU   PATH
                    3     1 Gb/s  2 ms     1024  client > east >[wan]> west > storage
                    """);
            JsonNode route = JSON.readTree(
                    Outcome.of("route client storage --json" + fabric).succeeded());
            assertThat(route.get("path_count").asInt()).isOne();
            assertThat(route.at("/paths/0/latency_ns").asLong()).isEqualTo(2_002_000);

            cluster.client().faults().add(FaultSpec.linkDown().link("wan"));

            assertThat(Outcome.of("topology" + fabric).succeeded()).containsPattern("wan .* down");
            assertThat(Outcome.of("route client storage" + fabric).failedWith(1))
                    .isEqualTo("verbsim route: there is no path from client to storage: link wan is down");
        }
    }

    private Path write(String text) throws IOException {
        return Files.writeString(folder.resolve("fabric.yaml"), text);
    }
}
