package io.verbsim.cli.ui;

import com.google.common.base.Joiner;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterables;
import com.google.common.net.HostAndPort;
import io.verbsim.cli.inspect.Listings;
import io.verbsim.cli.output.Json;
import io.verbsim.cli.topology.TopologyReport;
import io.verbsim.internal.security.Credentials;
import io.verbsim.sdk.Counters;
import io.verbsim.sdk.QueuePairInfo;
import io.verbsim.sdk.RefusedException;
import io.verbsim.v1.CounterGroup;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The page's views of one moment, with the outcome of a command, as one file that needs no server. */
public final class Report {
    public static final String FILE = "report.html";

    /** Those that have a finding come first, and then those that have sent frames. */
    private static final int MAX_NODES = 64;

    private static final int MAX_QPS_PER_NODE = 8;
    private static final int MAX_QPS = 64;

    /** What the page would have got from the fabric, by the path that it would have asked for. */
    private final Map<String, Object> answers = new LinkedHashMap<>();

    private Report() {}

    /** Looks at a fabric on this machine that has no token or TLS. Findings from before that time are left out. */
    public static Report of(HostAndPort fabric, Instant since) {
        Report report = new Report();
        try (Views views = new Views(fabric, Credentials.NONE)) {
            Views.Overview overview = views.overview(since);
            report.answers.put("overview", overview);
            List<Subject> subjects = overview.findings().stream()
                    .map(Views.Finding::subject)
                    .filter(Objects::nonNull)
                    .toList();
            subjects.forEach(subject -> report.keep(path("ladder", subject), () -> views.ladder(subject)));
            report.addNodes(views, subjects);
        }
        return report;
    }

    /** For a fabric that has links and nothing else. */
    public static Report of(TopologyReport topology, Stream<CounterGroup> links) {
        Report report = new Report();
        report.answers.put(
                "overview",
                new Views.Overview(
                        topology,
                        List.of(),
                        links.map(Listings::linkCounters).toList(),
                        List.of(),
                        List.of(),
                        List.of()));
        return report;
    }

    /** Writes it into the directory. The outcome is shown as that of the command: run, hunt or flows. */
    public void write(Path directory, String command, Object outcome) throws IOException {
        String data = Json.mapper()
                .writeValueAsString(ImmutableMap.of("command", command, "outcome", outcome, "answers", answers));
        Files.writeString(directory.resolve(FILE), SingleFile.of(data, command.equals("flows")));
    }

    private void addNodes(Views views, List<Subject> subjects) {
        Stream<String> others = views.cluster.counters().stream()
                .filter(group -> group.scope() == Counters.Scope.PORT)
                .sorted(Comparator.comparingLong(port -> -port.values().getOrDefault("port_xmit_packets", 0L)))
                .map(Counters::name);
        List<String> names = Stream.concat(subjects.stream().map(Subject::node), others)
                .filter(name -> !name.isEmpty())
                .distinct()
                .limit(MAX_NODES)
                .toList();
        Set<Subject> qps = new LinkedHashSet<>();
        subjects.stream()
                .filter(subject -> subject.qp() != null && !subject.node().isEmpty())
                .forEach(subject -> qps.add(new Subject(subject.node(), subject.qp(), null, null)));
        for (String name : names) {
            keep(path("node", new Subject(name, null, null, null)), () -> {
                Views.NodeView node = views.node(name);
                Stream.concat(
                                node.recentQps().stream(),
                                views.cluster.queuePairs(name).stream().map(QueuePairInfo::number))
                        .distinct()
                        .limit(MAX_QPS_PER_NODE)
                        .forEach(number -> qps.add(new Subject(name, number, null, null)));
                return node;
            });
        }
        for (Subject qp : Iterables.limit(qps, MAX_QPS)) {
            keep(path("ladder", qp), () -> views.ladder(qp));
            keep(path("rings", qp), () -> views.rings(qp.node(), Objects.requireNonNull(qp.qp())));
        }
    }

    /** The page shows a refusal, such as that of the rings of a QP that has ended, as it would live. */
    private void keep(String path, Supplier<Object> question) {
        try {
            answers.put(path, question.get());
        } catch (RefusedException refused) {
            answers.put(path, Map.of("refusal", refused.sentence()));
        }
    }

    /** As keyOf in source.js makes it. */
    private static String path(String view, Subject subject) {
        return Joiner.on(' ').skipNulls().join(view, subject.node(), subject.qp(), subject.time(), subject.code());
    }
}
