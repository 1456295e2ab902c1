package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.verbsim.sdk.FaultSpec;
import io.verbsim.testkit.NodeSpec;
import io.verbsim.testkit.TestCluster;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.assertj.core.data.Offset;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The clusters run in virtual time, so that these check what is moved and printed, and not how fast. */
final class PerfCommandTest {
    private final TestCluster cluster = TestCluster.builder()
            .node(NodeSpec.of("mlx4"))
            .node(NodeSpec.of("mlx4"))
            .node(NodeSpec.of("hns"))
            .nodes(2, NodeSpec.of("cxgb3"))
            .virtualTime(true)
            .seed(1)
            .start();

    @AfterEach
    void stopCluster() {
        cluster.close();
    }

    @ParameterizedTest
    @CsvSource({
        "write_bw -n 333, 65536, 333",
        "write_bw -s 64 -n 1001 -q 3 -t 512 -I 64, 64, 3003",
        "write_bw -s 1K -n 50 -t 8 -l 3 -Q 7 -m 256, 1024, 50",
        "WRITE_BW -c uc -n 20, 65536, 20",
        "read_bw -s 5000 -n 200 --to node-c, 5000, 200",
        "send_bw -s 100 -n 700 -q 2 -t 16, 100, 1400",
        "send_bw -c UD -n 300 --from node-c, 4096, 300",
        "atomic_bw -n 500 -q 4 --from node-c, 8, 2000",
        "send_bw -R -n 300 -s 9000 --from node-d --to node-e, 9000, 300",
        "write_bw -R -n 30 --from node-d --to node-e, 65536, 30",
        "read_bw -R -n 30 --from node-d --to node-e, 65536, 30",
        "write_lat -n 11, 2, 11",
        "write_lat -n 10 -s 1 --to node-d, 1, 10",
        "read_lat -n 11 -s 4097, 4097, 11",
        "send_lat -n 300, 2, 300",
        "send_lat -n 5 -c UD --relay, 2, 5",
        "atomic_lat -n 11, 8, 11"
    })
    void movesWhatWasAsked(String arguments, int bytes, long iterations) throws IOException {
        JsonNode result = new ObjectMapper().readTree(run(arguments + " --json").succeeded());

        assertThat(result.get("bytes").asInt()).isEqualTo(bytes);
        assertThat(result.get("iterations").asLong()).isEqualTo(iterations);
        assertThat(result.get("mib_per_s").asDouble() * (1 << 20) / bytes)
                .isCloseTo(result.get("ops_per_s").asDouble(), Offset.offset(0.01));
        assertThat(List.of(result.get("p50_us").isNumber(), result.get("p99_us").isNumber()))
                .containsOnly(arguments.contains("_lat"));
    }

    @Test
    void responderSeesAsManyRequestsAsAreReportedForATime() throws IOException {
        JsonNode result =
                new ObjectMapper().readTree(run("atomic_bw -D 0.05 -q 2 --json").succeeded());

        assertThat(cluster.client().counters("node-b"))
                .anySatisfy(group -> assertThat(group.values())
                        .containsEntry(
                                "rx_atomic_requests", result.get("iterations").asLong()));
    }

    @Test
    void allSizesArePrintedUnderTheColumnsOfPerftest() {
        List<String> lines =
                run("send_bw -a -c UD -n 5 --report_gbits").succeeded().lines().toList();

        assertThat(lines).contains(" #bytes     #iterations    BW peak[Gb/sec]    BW average[Gb/sec]   MsgRate[Mpps]");
        assertThat(lines.stream()
                        .filter(line -> line.matches(" \\d+ +5 +[0-9. ]+"))
                        .map(line -> line.replaceAll(" (\\d+) .*", "$1")))
                .containsExactly("2", "4", "8", "16", "32", "64", "128", "256", "512", "1024", "2048", "4096");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            read_bw -c UC            | 2 | UC cannot run read_bw
            atomic_bw -s 16          | 2 | An atomic has 8 bytes
            write_bw -n 5 -D 1       | 2 | -n and -D exclude each other
            write_bw -l 200          | 2 | -l takes from 1 to 128, not 200
            write_bw -s 0            | 2 | is not a size
            send_bw -c UD -s 8K      | 2 | at most the MTU of 4096
            write_bandwidth          | 2 | write_bw
            atomic_bw --to node-d    | 1 | node-d is a cxgb3, which has no ATOMIC_FETCH_AND_ADD
            write_bw --to node-z     | 1 | no node 'node-z'
            """)
    void whatCannotRunIsRefusedWithItsCause(String arguments, int status, String words) {
        assertThat(run(arguments).failedWith(status)).containsIgnoringCase(words);
    }

    @ParameterizedTest
    @ValueSource(strings = {"write_lat", "send_lat", "read_lat", "write_bw"})
    void requestThatFailsIsExplained(String test) {
        cluster.client().faults().add(FaultSpec.drop().name("cut").to("node-b"));

        assertThat(run(test + " -n 5").failedWith(1)).contains("RETRY_EXC_ERR", "fault 'cut'");
    }

    private Outcome run(String arguments) {
        return Outcome.of(
                Map.of("VERBSIM_FABRIC", cluster.address(), "VERBSIM_PERF_WARM_UP", "0"), "perf " + arguments);
    }
}
