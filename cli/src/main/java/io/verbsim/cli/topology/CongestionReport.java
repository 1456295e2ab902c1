package io.verbsim.cli.topology;

import com.google.common.base.Joiner;
import com.google.common.base.Strings;
import io.verbsim.cli.output.Table;
import io.verbsim.fabric.topology.Queueing.Ecn;
import io.verbsim.internal.EcnSettings;
import io.verbsim.internal.QueueSettings;
import io.verbsim.internal.ReadCongestionResponse;
import io.verbsim.internal.SwitchSettings;
import io.verbsim.runtime.incident.Words;
import java.io.PrintWriter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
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
        static SwitchRow of(SwitchSettings settings) {
            return new SwitchRow(
                    settings.getName(),
                    LinkRow.limit(settings.getBufferBytes()),
                    settings.getAlpha() == 0 ? null : settings.getAlpha(),
                    LinkRow.limit(settings.getWatchdogNs()));
        }
    }

    record QueueRow(
            String name,
            @Nullable String flowControl,
            List<Integer> pfcPriorities,
            @Nullable Long headroomBytes,
            @Nullable Ecn ecn,
            String trust) {
        static QueueRow of(QueueSettings queue) {
            EcnSettings ecn = queue.getEcn();
            return new QueueRow(
                    queue.getName(),
                    Strings.emptyToNull(queue.getFlowControl()),
                    queue.getPfcPrioritiesList(),
                    LinkRow.limit(queue.getHeadroomBytes()),
                    queue.hasEcn() ? new Ecn(ecn.getKminBytes(), ecn.getKmaxBytes(), ecn.getPmax()) : null,
                    queue.getTrustsVlan() ? "pcp" : "dscp");
        }
    }

    static CongestionReport of(ReadCongestionResponse settings) {
        Map<String, Object> parameters = new LinkedHashMap<>();
        settings.getDcqcn().getAllFields().forEach((field, value) -> parameters.put(field.getName(), value));
        return new CongestionReport(
                settings.hasDcqcn() ? "dcqcn" : "none",
                parameters,
                settings.getSwitchesList().stream().map(SwitchRow::of).toList(),
                settings.getLinksList().stream().map(QueueRow::of).toList());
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
