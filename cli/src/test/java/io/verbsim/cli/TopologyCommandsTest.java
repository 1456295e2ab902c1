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
                            "mtu": 4096, "buffer_bytes": null, "up": true}]}
                """));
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
