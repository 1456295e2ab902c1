package io.verbsim.agent.verbs;

import com.google.common.base.Ascii;
import io.micrometer.core.instrument.Tags;
import io.verbsim.agent.memory.KeyTable;
import io.verbsim.agent.transport.Stat;
import io.verbsim.agent.transport.Stats;
import io.verbsim.agent.transport.WorkStats;
import io.verbsim.runtime.incident.Words;
import io.verbsim.runtime.metrics.Exporter;
import io.verbsim.runtime.metrics.Tally;
import io.verbsim.v1.WcStatus;
import io.verbsim.v1.WrOpcode;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import java.util.function.LongSupplier;

/** A node's meters. They read only what any thread may, since another host may serve the scrape. */
public final class NodeMetrics {
    private static final Set<Stat> TRAFFIC =
            EnumSet.of(Stat.PORT_XMIT_PACKETS, Stat.PORT_XMIT_DATA, Stat.PORT_RCV_PACKETS, Stat.PORT_RCV_DATA);

    private final Node node;
    private final Stats stats;
    private final Exporter exporter;
    private final Tags named;

    private NodeMetrics(Node node, String name, Exporter exporter) {
        this.node = node;
        this.stats = node.port.stats();
        this.exporter = exporter;
        this.named = Tags.of(Exporter.NODE_LABEL, name);
    }

    /** Called on the node's thread. */
    public static void export(Node node, String name, Exporter exporter) {
        NodeMetrics metrics = new NodeMetrics(node, name, exporter);
        metrics.port();
        metrics.work();
        metrics.recovery();
        metrics.resources();
    }

    private void port() {
        exporter.gauge(
                "verbsim.node.info",
                "The node's device and link layer",
                named.and("device", node.attributes.getDevice())
                        .and("link_layer", lower(node.port.address().linkLayer())),
                () -> 1);
        exporter.gauge("verbsim.port.up", "1 while the port is active", named, () -> node.announcedUp ? 1 : 0);
        counters(
                "verbsim.port.packets",
                "Frames through the port",
                "direction",
                Map.of("transmit", stat(Stat.PORT_XMIT_PACKETS), "receive", stat(Stat.PORT_RCV_PACKETS)));
        counters(
                "verbsim.port.bytes",
                "Bytes of the frames through the port",
                "direction",
                Map.of("transmit", stat(Stat.PORT_XMIT_DATA), "receive", stat(Stat.PORT_RCV_DATA)));
        for (Stat stat : Stat.ofLinux()) {
            if (!TRAFFIC.contains(stat)) {
                exporter.counter(
                        "verbsim.hw.counters",
                        "The counters that Linux shows in sysfs",
                        named.and("counter", lower(stat)),
                        stat(stat));
            }
        }
    }

    private void work() {
        WorkStats work = stats.work();
        for (WrOpcode opcode : EnumSet.complementOf(EnumSet.of(WrOpcode.UNRECOGNIZED))) {
            exporter.counter(
                    "verbsim.requests",
                    "Send-queue requests that the adapter took",
                    named.and("opcode", Words.name(opcode)),
                    () -> work.requests.get(opcode));
        }
        completions("send", work.sendCompletions);
        completions("receive", work.receiveCompletions);
        for (WorkStats.Family family : WorkStats.Family.values()) {
            exporter.histogram(
                    "verbsim.completion.latency.seconds",
                    "From the post of a signaled request to its successful completion",
                    named.and("operation", lower(family)),
                    work.latency(family));
        }
        exporter.counter("verbsim.atomics", "Atomics executed as responder", named, stat(Stat.RX_ATOMIC_REQUESTS));
        exporter.counter(
                "verbsim.fast.registers", "Fast-registers carried out", named, key(KeyTable.Change.FAST_REGISTER));
        counters(
                "verbsim.invalidations",
                "Keys of this node that were invalidated",
                "origin",
                Map.of(
                        "local", key(KeyTable.Change.LOCAL_INVALIDATE),
                        "remote", key(KeyTable.Change.REMOTE_INVALIDATE)));
    }

    private void completions(String queue, Tally<WcStatus> tally) {
        for (WcStatus status : EnumSet.complementOf(EnumSet.of(WcStatus.UNRECOGNIZED))) {
            exporter.counter(
                    "verbsim.completions",
                    "Completions that the adapter wrote",
                    named.and("queue", queue).and("status", Words.name(status)),
                    () -> tally.get(status));
        }
    }

    private void recovery() {
        counters(
                "verbsim.retransmits",
                "RC request packets and TCP segments that were sent again",
                "transport",
                Map.of("rc", stat(Stat.RC_RETRANSMITS), "iwarp", stat(Stat.TCP_RETRANS_SEGS)));
        counters(
                "verbsim.naks",
                "NAKs that a requester acted on, apart from RNR NAKs",
                "reason",
                Map.of(
                        "sequence", stat(Stat.PACKET_SEQ_ERR),
                        "access", stat(Stat.REQ_REMOTE_ACCESS_ERRORS),
                        "invalid_request", stat(Stat.REQ_REMOTE_INVALID_REQUEST),
                        "operational", () -> stats.work().sendCompletions.get(WcStatus.WC_STATUS_REM_OP_ERR)));
        exporter.counter("verbsim.rnr.naks", "RNR NAKs that a requester acted on", named, stat(Stat.RNR_NAK_RETRY_ERR));
    }

    private void resources() {
        Map<String, LongSupplier> kinds = Map.of(
                "context", () -> node.openContexts,
                "buffer", node.bufferNumbers::used,
                "pd", node.pdNumbers::used,
                "mr", node.mrNumbers::used,
                "mw", node.mwNumbers::used,
                "cq", node.cqNumbers::used,
                "srq", node.srqNumbers::used,
                "qp", node.qpNumbers::used,
                "ah", node.ahNumbers::used);
        kinds.forEach((kind, used) ->
                exporter.gauge("verbsim.resources", "Objects that clients hold", named.and("kind", kind), used));
        exporter.gauge("verbsim.memory.used.bytes", "Buffers and rings as allocated", named, node.memory::used);
        exporter.gauge("verbsim.memory.limit.bytes", "The limit on buffers and rings", named, node.limits::memoryBytes);
    }

    private void counters(String name, String help, String label, Map<String, LongSupplier> counts) {
        counts.forEach((value, count) -> exporter.counter(name, help, named.and(label, value), count));
    }

    private LongSupplier stat(Stat stat) {
        return () -> stats.get(stat);
    }

    private LongSupplier key(KeyTable.Change change) {
        return () -> node.keys.changes.get(change);
    }

    private static String lower(Enum<?> constant) {
        return Ascii.toLowerCase(constant.name());
    }
}
