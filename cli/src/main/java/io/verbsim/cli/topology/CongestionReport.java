package io.verbsim.cli.topology;

import com.google.common.base.Ascii;
import com.google.common.base.Joiner;
import io.verbsim.cli.output.Table;
import io.verbsim.fabric.topology.Congestion;
import io.verbsim.fabric.topology.LinkSpec;
import io.verbsim.fabric.topology.Queueing;
import io.verbsim.fabric.topology.Queueing.Ecn;
import io.verbsim.fabric.topology.Queueing.FlowControl;
import io.verbsim.fabric.topology.Topology;
import io.verbsim.internal.DcqcnParameters;
import io.verbsim.runtime.incident.Words;
import java.io.PrintWriter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What a fabric file sets for congestion. Its components are the keys under {@code congestion} in
 * {@code topology --json}. A null stands for the default, which may depend on the rates of the links.
 *
 * @param dcqcn the parameters that the file gives
 * @param switches those with any setting
 * @param links those with flow control or ECN
 */
record CongestionReport(String control, Map<String, Object> dcqcn, List<SwitchRow> switches, List<QueueRow> links) {
    record SwitchRow(
            String name,
            @Nullable Long switchBufferBytes,
            @Nullable Double alpha,
            @Nullable Long watchdogNs) {
        static SwitchRow of(String name, Congestion.Switch settings) {
            return new SwitchRow(
                    name,
                    LinkRow.limit(settings.bufferBytes()),
                    settings.alpha() == 0 ? null : settings.alpha(),
                    LinkRow.limit(settings.watchdogNs()));
        }
    }

    record QueueRow(
            String name,
            @Nullable String flowControl,
            List<Integer> pfcPriorities,
            @Nullable Long headroomBytes,
            @Nullable Ecn ecn,
            String trust) {
        static QueueRow of(LinkSpec link, boolean dcqcn) {
            Queueing queueing = link.traits().queueing();
            boolean pfc = queueing.flowControl() == FlowControl.PFC;
            Ecn ecn = Objects.requireNonNullElse(queueing.ecn(), dcqcn ? Ecn.USUAL : Ecn.OFF);
            return new QueueRow(
                    link.name(),
                    queueing.flowControl() == FlowControl.UNMODELLED
                            ? null
                            : Ascii.toLowerCase(queueing.flowControl().name()),
                    IntStream.range(0, Integer.SIZE)
                            .filter(priority -> pfc && (queueing.lossless() >> priority & 1) != 0)
                            .boxed()
                            .toList(),
                    pfc ? LinkRow.limit(queueing.headroomBytes()) : null,
                    ecn.equals(Ecn.OFF) ? null : ecn.at(link.traits().bitsPerSecond()),
                    queueing.trustsVlan() ? "pcp" : "dscp");
        }
    }

    /** A link with no rate has no queue, so its settings do nothing. */
    static CongestionReport of(Topology topology) {
        Congestion congestion = topology.congestion();
        DcqcnParameters dcqcn = congestion.dcqcn();
        Map<String, Object> parameters = new LinkedHashMap<>();
        if (dcqcn != null) {
            dcqcn.getAllFields().forEach((field, value) -> parameters.put(field.getName(), value));
        }
        return new CongestionReport(
                dcqcn == null ? "none" : "dcqcn",
                parameters,
                topology.switches().stream()
                        .filter(name -> !congestion.of(name).equals(Congestion.NONE.usual()))
                        .map(name -> SwitchRow.of(name, congestion.of(name)))
                        .toList(),
                topology.links().stream()
                        .filter(link -> link.traits().bitsPerSecond() != 0)
                        .map(link -> QueueRow.of(link, dcqcn != null))
                        .filter(row -> row.flowControl() != null || row.ecn() != null)
                        .toList());
    }

    /** Prints nothing for a file that has none of these keys. */
    void printTables(PrintWriter out) {
        if (!links.isEmpty()) {
            Table table =
                    new Table("LINK", "FLOW_CONTROL", "PFC_PRIORITIES", "HEADROOM", "KMIN", "KMAX", "PMAX", "TRUST");
            for (QueueRow link : links) {
                Ecn ecn = link.ecn();
                boolean pfc = !link.pfcPriorities().isEmpty();
                table.row(
                        link.name(),
                        Objects.requireNonNullElse(link.flowControl(), "-"),
                        pfc ? Joiner.on(',').join(link.pfcPriorities()) : "-",
                        pfc ? size(link.headroomBytes()) : "-",
                        ecn == null ? "-" : size(ecn.kminBytes()),
                        ecn == null ? "-" : size(ecn.kmaxBytes()),
                        ecn == null ? "-" : ecn.pmax(),
                        link.trust());
            }
            out.println();
            table.print(out);
        }
        if (!switches.isEmpty()) {
            Table table = new Table("SWITCH", "SWITCH_BUFFER", "ALPHA", "WATCHDOG");
            for (SwitchRow row : switches) {
                table.row(
                        row.name(),
                        size(row.switchBufferBytes()),
                        Objects.requireNonNullElse(row.alpha(), "default"),
                        row.watchdogNs() == null ? "-" : Words.duration(row.watchdogNs()));
            }
            out.println();
            table.print(out);
        }
        if (control.equals("dcqcn")) {
            out.println();
            out.println("The hosts run DCQCN"
                    + (dcqcn.isEmpty()
                            ? ""
                            : ", with "
                                    + Joiner.on(", ").withKeyValueSeparator('=').join(dcqcn)) + ".");
        }
    }

    private static String size(@Nullable Long bytes) {
        return bytes == null ? "default" : bytes + " B";
    }
}
