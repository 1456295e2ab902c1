package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.base.Splitter;
import com.google.common.collect.Range;
import com.google.common.math.Stats;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Holds {@code flows} to results that were recorded from HPCC's simulator. A tolerance is beyond the range of HPCC's own seeds. */
final class HpccCasesTest {
    private static final Path CASES = Path.of("src/test/resources/congestion");
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final long START_NS = 2_000_000_000L;

    @TempDir
    Path out;

    static Stream<Named<JsonNode>> cases() throws IOException {
        return JSON.readTree(CASES.resolve("cases.json").toFile())
                .valueStream()
                .map(one -> Named.of(one.get("name").asText(), one));
    }

    @ParameterizedTest
    @MethodSource("cases")
    void agrees(JsonNode given) throws IOException {
        boolean dcqcn = given.get("dcqcn").asBoolean();
        boolean steady = given.has("steady_window_us");
        JsonNode ours = JSON.readTree(Outcome.of("flows --json --config "
                        + CASES.resolve(given.get("topology").asText()) + " "
                        + CASES.resolve(given.get("flows").asText()) + " --switch-buffer "
                        + given.get("switch_buffer_mib") + "MiB" + (dcqcn ? " --dcqcn rpg_min_rate=1000" : "")
                        + (steady ? " --interval 10us --out " + out : ""))
                .succeeded());
        JsonNode theirs = given.get("results");
        double longer = given.get("rocev2_time_factor").asDouble();
        List<Double> times = new ArrayList<>(ours.get("flows")
                .valueStream()
                .map(flow -> flow.get("fct_ns").asDouble() / longer)
                .toList());
        boolean leafSpine = theirs.has("slowdown_mean");
        double ofTimes = leafSpine ? 0.2 : dcqcn ? 0.05 : 0.01;
        double ofQueues = leafSpine || dcqcn ? 0.3 : 0.1;

        assertThat(ours.get("drops").asLong()).isZero();
        assertThat(ours.get("data_packets")).isEqualTo(given.get("data_packets"));
        assertNear(theirs, "peak_queue_bytes", ours.get("peak_queue_bytes").asDouble(), ofQueues);
        for (int flow = 0; flow < given.path("fct_ns").size(); flow++) {
            assertThat(times.get(flow)).isCloseTo(given.get("fct_ns").get(flow).asDouble(), withinPercentage(1));
        }
        if (theirs.has("victim_fct_ns")) {
            assertNear(theirs, "victim_fct_ns", times.remove(times.size() - 1), dcqcn ? 0.2 : 0.02);
        }
        if (theirs.has("fct_mean_ns")) {
            assertNear(theirs, "fct_mean_ns", Stats.meanOf(times), ofTimes);
        }
        if (leafSpine) {
            assertNear(theirs, "slowdown_mean", ours.at("/slowdown/mean").asDouble(), ofTimes);
        }
        if (steady) {
            assertNear(theirs, "steady_queue_mean_bytes", steadyQueue(given.get("steady_window_us")), ofQueues);
        }
        if (steady && !dcqcn) {
            assertNear(theirs, "fct_max_ns", Collections.max(times), ofTimes);
            assertNear(theirs, "paused_ns_sum", ours.get("paused_ns").asDouble() / longer, 0.1);
        }
    }

    private double steadyQueue(JsonNode windowUs) throws IOException {
        Range<Long> window = Range.closed(
                START_NS + 1000 * windowUs.get(0).asLong(),
                START_NS + 1000 * windowUs.get(1).asLong());
        return Files.readAllLines(out.resolve("links.csv")).stream()
                .skip(1)
                .map(Splitter.on(',')::splitToList)
                .filter(row -> row.get(2).equals("0") && window.contains(Long.valueOf(row.get(0))))
                .mapToLong(row -> Long.parseLong(row.get(4)))
                .average()
                .orElseThrow();
    }

    private static void assertNear(JsonNode theirs, String key, double ours, double tolerance) {
        JsonNode recorded = theirs.get(key);
        assertThat(ours)
                .as(key)
                .isBetween(
                        (recorded.isArray() ? recorded.get(0) : recorded).asDouble() * (1 - tolerance),
                        (recorded.isArray() ? recorded.get(2) : recorded).asDouble() * (1 + tolerance));
    }
}
