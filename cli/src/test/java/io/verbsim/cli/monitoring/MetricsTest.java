package io.verbsim.cli.monitoring;

import static io.verbsim.sdk.Access.LOCAL_WRITE;
import static io.verbsim.sdk.Access.REMOTE_ATOMIC;
import static io.verbsim.sdk.Access.REMOTE_WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.agent.AgentServer;
import io.verbsim.agent.verbs.NodeLimits;
import io.verbsim.fabric.FabricServer;
import io.verbsim.runtime.host.LiveHost;
import io.verbsim.runtime.metrics.Exporter;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.FastMapping;
import io.verbsim.sdk.FastRegion;
import io.verbsim.sdk.FaultSpec;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.internal.TimeBase;
import io.verbsim.testkit.internal.LocalCluster;
import io.verbsim.wire.LinkLayer;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.locks.LockSupport;
import java.util.function.DoublePredicate;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

final class MetricsTest {
    private static final String A = "verbsim_node=\"node-a\"";
    private static final String B = "verbsim_node=\"node-b\"";

    /** These are public. A line may be added, but never changed. */
    private static final String NAMES_AND_LABELS = """
            verbsim_atomics_total verbsim_node
            verbsim_completion_latency_seconds_bucket le operation verbsim_node
            verbsim_completion_latency_seconds_count operation verbsim_node
            verbsim_completion_latency_seconds_sum operation verbsim_node
            verbsim_completions_total queue status verbsim_node
            verbsim_fabric_links state
            verbsim_fabric_nodes state
            verbsim_fabric_unlisted_links
            verbsim_fast_registers_total verbsim_node
            verbsim_faults_active action
            verbsim_hw_counters_total counter verbsim_node
            verbsim_incidents_total code kind verbsim_node
            verbsim_invalidations_total origin verbsim_node
            verbsim_link_bytes_total from link to
            verbsim_link_drops_total from link to
            verbsim_link_ecn_marks_total from link to
            verbsim_link_packets_total from link to
            verbsim_link_paused_seconds_total from link to
            verbsim_link_queued_bytes from link to
            verbsim_link_up link
            verbsim_memory_limit_bytes verbsim_node
            verbsim_memory_used_bytes verbsim_node
            verbsim_naks_total reason verbsim_node
            verbsim_node_info device link_layer verbsim_node
            verbsim_packets_discarded_total code verbsim_node
            verbsim_port_bytes_total direction verbsim_node
            verbsim_port_packets_total direction verbsim_node
            verbsim_port_up verbsim_node
            verbsim_requests_total opcode verbsim_node
            verbsim_resources kind verbsim_node
            verbsim_retransmits_total transport verbsim_node
            verbsim_rnr_naks_total verbsim_node
            """;

    private final LiveHost fabricHost =
            new LiveHost("fabric", InetAddress.getLoopbackAddress(), Set.of(LiveHost.Feature.PROMETHEUS));
    private final Exporter exporter = fabricHost.exporter().orElseThrow();

    /** For ever, so that no pause of the machine adds a packet. */
    private int ackTimeout;

    private LocalCluster servers;
    private Cluster cluster;
    private QueuePair a;
    private QueuePair b;
    private MemoryRegion local;
    private MemoryRegion remote;

    @AfterEach
    void stop() {
        cluster.close();
        servers.close();
    }

    @Test
    void namesAndLabelsAreThosePublished() throws IOException {
        start(FabricServer.Settings.anyPorts());
        cluster.faults().addLasting(FaultSpec.duplicate());
        run(a, SendRequest.fetchAdd(local.sge(0, 8), remote.remote(0), 1));
        await("verbsim_packets_discarded_total{code=\"STALE_PACKET\"", value -> value > 0);

        Map<String, Set<String>> labels = new TreeMap<>();
        for (String series : scrape()) {
            Pattern.compile("\\w+(?==\")")
                    .matcher(series)
                    .results()
                    .map(MatchResult::group)
                    .forEach(labels.computeIfAbsent(series.split("[{ ]", -1)[0], name -> new TreeSet<>())::add);
        }

        assertThat(labels).containsKeys("verbsim_jvm_memory_used_bytes", "verbsim_process_cpu_usage");
        labels.keySet().removeIf(name -> name.matches("verbsim_(jvm|process)_.*"));
        assertThat(labels.entrySet())
                .map(family -> (family.getKey() + " " + String.join(" ", family.getValue())).strip())
                .containsExactlyElementsOf(NAMES_AND_LABELS.lines().toList());
        assertThat(Files.readString(Path.of("../docs/monitoring.md")))
                .contains(labels.keySet().stream()
                        .map(name -> "`" + name.replaceAll("_(bucket|count|sum)$", "") + "`")
                        .toList());
    }

    @Test
    void workIsCountedWhereItHappens() {
        start(FabricServer.Settings.anyPorts());
        a.post(SendRequest.write(local.sge(), remote.remote(0)).unsignaled());
        run(a, SendRequest.fetchAdd(local.sge(0, 8), remote.remote(0), 1));

        assertThat(sum("verbsim_requests_total", "\"RDMA_WRITE\"", A)).isEqualTo(1);
        assertThat(sum("verbsim_requests_total", "ATOMIC_FETCH_AND_ADD", A)).isEqualTo(1);
        assertThat(sum("verbsim_completions_total", A)).isEqualTo(1);
        assertThat(sum("verbsim_atomics_total", B)).isEqualTo(1);
        // Ethernet, IPv4, UDP, BTH and ICRC are 58 bytes. The write adds a RETH of 16, and the atomic a header of 28.
        int bytes = (58 + 16 + 4096) + (58 + 28);
        assertThat(sum("verbsim_port_packets_total", "transmit", A)).isEqualTo(2);
        assertThat(sum("verbsim_port_bytes_total", "transmit", A)).isEqualTo(bytes);
        assertThat(sum("verbsim_port_bytes_total", "receive", B)).isEqualTo(bytes);
        assertThat(sum("verbsim_link_packets_total", "from=\"node-a\"")).isEqualTo(2);
        assertThat(sum("verbsim_link_bytes_total", "to=\"node-b\"")).isEqualTo(bytes);
    }

    @Test
    void keysAreCountedAtTheirOwnerAndARefusalAtBothEnds() {
        start(FabricServer.Settings.anyPorts());
        FastRegion region = b.pd().allocFastRegion(1);
        FastMapping first = region.map(remote.buffer(), LOCAL_WRITE, REMOTE_WRITE);
        FastMapping second = region.map(remote.buffer(), LOCAL_WRITE, REMOTE_WRITE);
        run(b, SendRequest.fastRegister(first));
        run(b, SendRequest.localInvalidate(first.rkey()));
        run(b, SendRequest.fastRegister(second));
        a.post(SendRequest.send().invalidate(second.rkey()));
        await("verbsim_rnr_naks_total{" + A, value -> value > 0);
        b.post(ReceiveRequest.into());
        a.sendCq().await();
        run(a, SendRequest.write(local.sge(), second.remote(0)));

        assertThat(sum("verbsim_fast_registers_total", B)).isEqualTo(2);
        assertThat(sum("verbsim_invalidations_total", "local", B)).isEqualTo(1);
        assertThat(sum("verbsim_invalidations_total", "remote", B)).isEqualTo(1);
        assertThat(sum("verbsim_completions_total", "receive", "SUCCESS", B)).isEqualTo(1);
        assertThat(sum("verbsim_completions_total", "REM_ACCESS_ERR", A)).isEqualTo(1);
        assertThat(sum("verbsim_naks_total", "access", A)).isEqualTo(1);
        assertThat(sum("verbsim_incidents_total", "STALE_KEY", "nak", B)).isEqualTo(1);
    }

    @Test
    void lostPacketShowsAsADropARetransmitAndAnAckTimeoutOfLatency() {
        ackTimeout = 16;
        start(FabricServer.Settings.anyPorts());
        cluster.faults().addLasting(FaultSpec.drop().from("node-a").times(1));
        run(a, SendRequest.write(local.sge(), remote.remote(0)));

        assertThat(sum("verbsim_faults_active", "drop")).isEqualTo(1);
        assertThat(sum("verbsim_incidents_total", "FAULT_DROP")).isEqualTo(1);
        assertThat(sum("verbsim_link_drops_total")).isEqualTo(1);
        assertThat(sum("verbsim_retransmits_total", "rc", A))
                .isPositive()
                .isEqualTo(sum("verbsim_hw_counters_total", "local_ack_timeout_err", A));
        // The ACK timeout is 268 ms.
        assertThat(sum("verbsim_completion_latency_seconds_bucket", "le=\"0.1\""))
                .isZero();
        assertThat(sum("verbsim_completion_latency_seconds_count", "write", A)).isEqualTo(1);
        assertThat(sum("verbsim_completion_latency_seconds_sum")).isBetween(0.2, 180.0);
    }

    @Test
    void resourcesAndLinksGoWithTheirOwners() {
        start(FabricServer.Settings.anyPorts());
        assertThat(sum("verbsim_resources", A))
                .as("context, buffer, PD, MR, CQ, QP")
                .isEqualTo(6);
        assertThat(sum("verbsim_memory_used_bytes", A)).isGreaterThan(4096);
        assertThat(sum("verbsim_link_up")).isEqualTo(2);

        a.pd().context().close();
        servers.kill("node-b");

        await("verbsim_memory_used_bytes{" + A, value -> value == 0);
        await("verbsim_resources{kind=\"context\"," + A, value -> value == 0);
        assertThat(sum("verbsim_resources", A)).isZero();
        await("verbsim_link_up", value -> value == 1);
        assertThat(sum("verbsim_fabric_nodes", "down")).isEqualTo(1);
        assertThat(scrape()).noneMatch(series -> series.contains("node-b:switch"));
    }

    @Test
    @Tag("slow")
    void largestFabricListsOnlyTheLinksInUse() {
        String file = "{version: 1, leaf_spine: {spines: 4, leaves: 256, hosts_per_leaf: 64}}";
        start(FabricServer.Settings.anyPorts()
                .with(Optional.of(LocalCluster.reader().parse("big.yaml", file))));

        assertThat(sum("verbsim_fabric_nodes")).isEqualTo(16_384);
        assertThat(sum("verbsim_fabric_links")).isEqualTo(16_384 + 4 * 256);
        assertThat(sum("verbsim_link_up")).isEqualTo(2);

        cluster.faults().add(FaultSpec.linkDown().node("spine-1")).close();
        cluster.faults().add(FaultSpec.linkDown().node("spine-2")).close();

        assertThat(sum("verbsim_link_up")).isEqualTo(512);
        assertThat(sum("verbsim_fabric_unlisted_links")).isEqualTo(2 + 2 * 256 - 512);
    }

    private void start(FabricServer.Settings settings) {
        servers = new LocalCluster(
                name -> name.equals(LocalCluster.FABRIC) ? fabricHost : LiveHost.onLoopback(name),
                TimeBase.REAL,
                settings);
        for (String name : List.of("node-a", "node-b")) {
            servers.add(new AgentServer.Settings(
                            name, "mlx4", LinkLayer.ETHERNET, 0, false, servers.address(), 0, NodeLimits.DEFAULT))
                    .export(exporter);
        }
        cluster = Cluster.connect(servers.address().toString());
        local = region(cluster.open("node-a"));
        remote = region(cluster.open("node-b"));
        a = local.pd().createQp(QueuePair.Type.RC, local.pd().context().createCq(16));
        b = remote.pd().createQp(QueuePair.Type.RC, remote.pd().context().createCq(16));
        QueuePair.connect(a, b, QpAttributes.none().timeout(ackTimeout));
    }

    private static MemoryRegion region(Context context) {
        return context.allocPd().register(context.allocate(4096), LOCAL_WRITE, REMOTE_WRITE, REMOTE_ATOMIC);
    }

    private static void run(QueuePair qp, SendRequest request) {
        qp.post(request);
        qp.sendCq().await();
    }

    private List<String> scrape() {
        return fabricHost
                .call(exporter::scrape)
                .lines()
                .filter(line -> !line.startsWith("#"))
                .toList();
    }

    /** Of the series that have all these texts. */
    private double sum(String... texts) {
        return scrape().stream()
                .filter(series -> Stream.of(texts).allMatch(series::contains))
                .mapToDouble(series -> Double.parseDouble(series.substring(series.lastIndexOf(' '))))
                .sum();
    }

    private void await(String text, DoublePredicate condition) {
        while (!condition.test(sum(text))) {
            LockSupport.parkNanos(Duration.ofMillis(10).toNanos());
            assertThat(Thread.interrupted()).as("timed out on " + text).isFalse();
        }
    }
}
