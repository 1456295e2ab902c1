package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.Fault;
import io.verbsim.sdk.FaultSpec;
import io.verbsim.sdk.Node;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The distribution's own programs, and one of ours on its library, between two nodes. */
@Tag("slow")
final class StockProgramsIT {
    @RegisterExtension
    static final StockRig ROCE = new StockRig("mlx4,mlx4,hns", false);

    @RegisterExtension
    static final StockRig INFINIBAND = new StockRig("mlx4,mlx4", true);

    @ParameterizedTest
    @CsvSource({"roce, Ethernet, ::ffff:", "ib, InfiniBand, fe80:"})
    void deviceIsListedWithAnActivePort(String link, String layer, String gidPrefix) throws Exception {
        StockRig rig = rig(link);
        Node node = rig.cluster().nodes().get(0);

        String out = rig.exec("node-a", "sh", "-c", "ibv_devices && ibv_devinfo -v")
                .finish()
                .succeeded();

        assertThat(out.replaceAll("[ \t]+", " "))
                .contains(
                        "mlx4_0 " + HexFormat.of().toHexDigits(node.guid()),
                        "fw_ver: 2.33.5100",
                        "vendor_part_id: 4103",
                        "max_qp_wr: 16351",
                        "max_srq_sge: 31",
                        "state: PORT_ACTIVE (4)",
                        "port_lid: " + node.lid() + "\n",
                        "link_layer: " + layer,
                        "GID[ 0]: " + gidPrefix);
    }

    /** 150 rounds of 40 receives go round the receive ring and the CQ, and post to them again. */
    @ParameterizedTest
    @MethodSource("pingpongs")
    void pingpongPasses(String link, String program) throws Exception {
        String address = link.equals("roce") ? " -g 0" : "";

        assertThat(rig(link).pair(program + address + " -n 150 -r 40")).contains("150 iters in");
    }

    static Stream<Arguments> pingpongs() {
        return Lists.cartesianProduct(List.of("roce", "ib"), List.of("rc", "uc", "ud", "srq"), List.of("", " -e"))
                .stream()
                .map(parts -> Arguments.of(parts.get(0), "ibv_" + parts.get(1) + "_pingpong" + parts.get(2)));
    }

    @ParameterizedTest
    @CsvSource({"ib_write_bw, 65536", "ib_read_bw, 65536", "ib_send_bw, 65536", "ib_atomic_bw, 8", "ib_write_lat, 2"})
    void perftestCompletes(String program, int size) throws Exception {
        assertThat(ROCE.start().pair(program + " -F -n 200")).containsPattern("\n " + size + " +200 +\\d");
    }

    /** It arms its CQ without polling again, and so needs the event that a card raises for what has come meanwhile. */
    @Test
    void perftestThatSleepsOnEventsCompletes() throws Exception {
        assertThat(ROCE.start().pair("ib_read_bw -F -e -s 64 -Q 1 -n 20000")).containsPattern("\n 64 +20000 +\\d");
    }

    @ParameterizedTest
    @ValueSource(strings = {"roce", "ib"})
    void everyByteAndEveryAtomicIsRight(String link) throws Exception {
        exchange(rig(link));
    }

    @Test
    void exchangeSurvivesOnePercentLoss() throws Exception {
        try (Fault loss = ROCE.start()
                .cluster()
                .faults()
                .add(FaultSpec.drop().probability(0.01).seed(1))) {
            exchange(ROCE);

            assertThat(loss.hits()).isGreaterThan(10);
        }
    }

    @Test
    void cutLinkExhaustsTheRetriesAndIsNamed() throws Exception {
        List<Running> ends = connect(ROCE.start());
        try (Fault cut = ROCE.cluster().faults().add(FaultSpec.linkDown().link("node-b:switch"))) {
            ends.get(0).say("go");

            assertThat(ends.get(0).finish().out()).endsWith("failed: transport retry counter exceeded\n");
            assertThat(ROCE.ask("explain node-a").out()).contains("RETRY_EXC_ERR", "node-b:switch");
        } finally {
            ends.get(1).terminate();
        }
    }

    @Test
    void stockProgramExchangesDataWithAnSdkProgramOnHns() throws Exception {
        Cluster cluster = ROCE.start().cluster();
        Running stock = ROCE.exec("node-a", ROCE.compile("exchange"));
        try (Context hns = cluster.open("node-c")) {
            Exchange sdk = new Exchange(hns);
            stock.say(sdk.connect(stock.awaitLine(""), cluster.nodes().get(2)));
            stock.awaitLine("connected");
            stock.say("go");

            sdk.runAndVerify();
            stock.awaitLine("verified");
        }
        stock.say("end");
        stock.finish().succeeded();
    }

    private static StockRig rig(String link) throws Exception {
        return (link.equals("roce") ? ROCE : INFINIBAND).start();
    }

    private static List<Running> connect(StockRig rig) throws Exception {
        String program = rig.compile("exchange");
        List<Running> ends = List.of(rig.on("node-a", program), rig.on("node-b", program));
        ends.get(0).say(ends.get(1).awaitLine(""));
        ends.get(1).say(ends.get(0).awaitLine(""));
        for (Running end : ends) {
            end.awaitLine("connected");
        }
        return ends;
    }

    private static void exchange(StockRig rig) throws Exception {
        List<Running> ends = connect(rig);
        ends.forEach(end -> end.say("go"));
        for (Running end : ends) {
            end.awaitLine("verified");
        }
        for (Running end : ends) {
            end.say("end");
            end.finish().succeeded();
        }
    }
}
