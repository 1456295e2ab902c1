package io.verbsim.cli.inspect;

import com.google.common.collect.ImmutableMap;
import io.verbsim.sdk.Counters;
import io.verbsim.sdk.Explanation;
import io.verbsim.sdk.Node;
import io.verbsim.sdk.QueuePairInfo;
import io.verbsim.sdk.RegionInfo;
import io.verbsim.sdk.Rings;
import io.verbsim.v1.CounterGroup;
import io.verbsim.v1.CounterValue;
import java.util.List;

/** What the commands of this package print with {@code --json}, for the web page too. */
public final class Listings {
    private Listings() {}

    public static List<?> nodes(List<Node> nodes) {
        return nodes.stream().map(NodeRow::of).toList();
    }

    public static List<?> counters(List<Counters> groups) {
        return groups.stream().map(CountersCommand.Group::of).toList();
    }

    /** For the counters of a link that have not come through the SDK. */
    public static Object linkCounters(CounterGroup group) {
        return new CountersCommand.Group(
                "link",
                group.getName(),
                group.getFrom(),
                group.getTo(),
                group.getValuesList().stream()
                        .collect(ImmutableMap.toImmutableMap(CounterValue::getName, CounterValue::getValue)));
    }

    public static List<?> qps(List<QueuePairInfo> qps, List<Node> nodes) {
        return qps.stream().map(qp -> QpRow.of(qp, nodes)).toList();
    }

    public static List<?> regions(List<RegionInfo> regions) {
        return regions.stream().map(RegionsCommand.Row::of).toList();
    }

    public static Object rings(Rings rings, List<Node> nodes) {
        return RingsCommand.Report.of(rings, nodes);
    }

    public static List<?> incidents(Explanation found) {
        return found.incidents().stream().map(IncidentRow::of).toList();
    }
}
