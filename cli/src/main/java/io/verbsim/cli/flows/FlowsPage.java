package io.verbsim.cli.flows;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.verbsim.cli.output.Json;
import io.verbsim.cli.topology.TopologyReport;
import io.verbsim.cli.ui.Report;
import io.verbsim.fabric.diagnosis.LinkCounters;
import io.verbsim.fabric.topology.FabricFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;

/**
 * What the report of a run of flows shows.
 *
 * @param result with only the slowest of its flows
 * @param fctNs up to {@link #QUANTILES} completion times, evenly spread over their sorted list
 */
record FlowsPage(JsonNode result, int flowCount, List<Long> fctNs, Curves.Plots plots) {
    private static final int MAX_ROWS = 100;
    private static final int QUANTILES = 500;

    /** The samples are in the directory already. */
    static void write(Path directory, FabricFile fabric, Testbed bed, FlowsReport report) throws IOException {
        List<FlowsReport.Row> flows = report.flows();
        long[] sorted = flows.stream()
                .map(FlowsReport.Row::fctNs)
                .filter(Objects::nonNull)
                .mapToLong(Long::longValue)
                .sorted()
                .toArray();
        int count = Math.min(QUANTILES, sorted.length);
        FlowsPage page = new FlowsPage(
                withFlows(
                        report,
                        slowestFirst(flows).stream()
                                .limit(MAX_ROWS)
                                .map(flows::get)
                                .toList()),
                flows.size(),
                IntStream.rangeClosed(1, count)
                        .mapToObj(step -> sorted[(int) ((long) step * sorted.length / count) - 1])
                        .toList(),
                Curves.read(directory, bed, report));
        Report.of(TopologyReport.of(fabric), bed.directions().map(LinkCounters::of))
                .write(directory, "flows", page);
    }

    /** The places of the flows, by their slowdown. Those that never finished come first. */
    static List<Integer> slowestFirst(List<FlowsReport.Row> flows) {
        double[] slowdowns = flows.stream()
                .mapToDouble(row -> row.fctNs() == null
                        ? Double.POSITIVE_INFINITY
                        : (double) row.fctNs() / (double) row.standaloneNs())
                .toArray();
        return IntStream.range(0, flows.size())
                .boxed()
                .sorted(Comparator.comparingDouble(index -> -slowdowns[index]))
                .toList();
    }

    private static JsonNode withFlows(FlowsReport report, List<FlowsReport.Row> rows) {
        ObjectMapper json = Json.mapper().addMixIn(FlowsReport.class, WithoutFlows.class);
        return json.<ObjectNode>valueToTree(report).set("flows", json.valueToTree(rows));
    }

    @JsonIgnoreProperties("flows")
    private interface WithoutFlows {}
}
