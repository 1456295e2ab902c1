package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.verbsim.fabric.topology.Units;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

final class FlowsCommandTest {
    private static final String RING = "../examples/fabrics/ring.yaml";
    private static final String DEADLOCK = " ../examples/flows/deadlock.csv";
    private static final String CLEAN = "from,to,bytes,start_us\na,b,50000,1.5\nb,c,7,0\n";
    private static final String STAR = "{version: 1, hosts: [a, b, c], defaults: {rate: 100Gbps, latency: 1us%s}%s}";

    @RegisterExtension
    final Processes processes = new Processes();

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "\ufeffFROM,To,Bytes,Start (us)\r\n\r\na , b,50000,1.5\r\n\"b\",c,7,\r\n,,,\r\n",
                "Flows of Monday\n\nsrc;dst;size;start_us\na;b;50000;1,5\nb;c;7;0",
                "# a comment\nstart\tbytes\tto\tfrom\n1500ns\t50kB\tb\ta\n0\t7\tc\tb\n",
                "from,to,bytes,start_s\n0,1,5e4,1.5E-6\n1,2,7.0,0\n",
                "from,to,bytes,start_us,priority\nA,B,50000,1.5,3.0\n1.0,2.0,7,0,3\n",
                "2\n0 1 3 100 50000 0.0000015\n1 2 3 100 7 0\n",
                "Title\r\n2\r\n\r\n0 1 3 50000 0.0000015\r\n1 2 3 7 0\r\n"
            })
    void fileAsPeopleSaveItReadsLikeACleanOne(String text) throws IOException {
        assertThat(json(star("", "") + " " + write("flows", text), 0))
                .isEqualTo(json(star("", "") + " " + write("flows", CLEAN), 0));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
from,to,bytes/a,x,1 | line 2: there is no host 'x'; the fabric has a, b, c
from,to,bytes///a,switch,1 | line 4: switch is a switch
from,to,bytes/a,a,1 | from a to itself
from,to,bytes,start/a,b,1,5 | the start '5' has no unit
from;to;bytes/a;b;1,000 | may be thousands
from,to,bytes/a,b,1,000 | the row has 4 cells
from,to,bytes/a,b,-1 | '-1' is not a size
from,to,bytes/a,b,1e30 | up to 1TiB
from,to,bytes,priority/a,b,1,8 | the priority must be from 0 to 7
from,to,length/a,b,1 | the header has no column bytes
from,to,bytes,size/a,b,1,1 | mean the same
from,to,bytes/"a,b,1 | line 2: Missing closing quote
from,to,bytes | has no flows
2/0 1 3 100 5 2 | declares 2 flows, but has 1
1/0 1 3 1000 2.0 9.5 | ns3-rdma
Nodes 3/Connections 1 | is neither a file of HPCC
""")
    void badFileGetsItsCause(String text, String cause) throws IOException {
        assertThat(Outcome.of("flows " + star("", "") + " " + write("flows", text.replace('/', '\n')))
                        .failedWith(2))
                .contains(cause);
    }

    @ParameterizedTest
    @CsvSource({"incast, 4, 5000", "permutation, 5, 5000", "all-to-all, 20, 5000", "ring-allreduce, 40, 1000"})
    void patternMakesItsFlows(String pattern, int count, long bytes) throws IOException {
        assertThat(json("--hosts 5 --size 5000 --pattern " + pattern, 0).get("flows"))
                .hasSize(count)
                .allSatisfy(flow -> {
                    assertThat(flow.get("bytes").asLong()).isEqualTo(bytes);
                    assertThat(flow.get("from")).isNotEqualTo(flow.get("to"));
                });
    }

    @Test
    void ringAllreduceTakesItsStepsOneAfterAnother() throws IOException {
        JsonNode last =
                json("--hosts 4 --size 40MB --pattern ring-allreduce", 0).at("/flows/23");
        assertThat(last.get("start_ns").asDouble() + last.get("fct_ns").asDouble())
                .isCloseTo(6 * 10e6 * 4178 / 4096 / 12.5, withinPercentage(1));
    }

    @Test
    void seedFixesTheResult() throws IOException {
        String flags = "--pattern incast --size 2MB --congestion dcqcn --seed ";
        assertThat(json(flags + 1, 0)).isEqualTo(json(flags + 1, 0));
        assertThat(json(flags + 1, 0).get("flows"))
                .isNotEqualTo(json(flags + 2, 0).get("flows"));
    }

    @ParameterizedTest
    @CsvSource({"10Gbps, 1000", "25Gbps, 1024", "400Gbps, 9000"})
    void pfcLosesNothingAndKeepsTheLinkFull(String rate, int mtu) throws IOException {
        JsonNode result =
                json("--pattern incast --size 2MB --switch-buffer 2MiB --link-rate " + rate + " --mtu " + mtu, 0);
        assertThat(result.get("drops").asLong()).isZero();
        assertThat(result.get("pauses").asLong()).isPositive();
        assertThat(result.at("/fct_ns/max").asDouble())
                .isCloseTo(8 * 2e6 * (mtu + 82) / mtu * 8e9 / (double) Units.bitsPerSecond(rate), withinPercentage(2));
    }

    @Test
    void withNoFlowControlASwitchDropsAndSendersGoBack() throws IOException {
        JsonNode result = json("--pattern incast --hosts 3 --size 2MB --switch-buffer 1MiB --flow-control none", 0);
        assertThat(result.get("pauses").asLong()).isZero();
        assertThat(result.get("drops").asLong())
                .isPositive()
                .isLessThanOrEqualTo(result.get("retransmitted_packets").asLong());
    }

    @Test
    void creditsLoseNothingAndBoundEachInput() throws IOException {
        JsonNode result = json(star(", link_layer: ib", "") + " --pattern incast --size 4MB", 0);
        assertThat(result.get("drops").asLong()).isZero();
        assertThat(result.get("peak_queue_bytes").asLong()).isBetween(128L << 10, 256L << 10);
        assertThat(result.at("/fct_ns/max").asDouble()).isCloseTo(2 * 4e6 / 12.5, withinPercentage(3));
    }

    @Test
    void tooLittleHeadroomDrops() throws IOException {
        assertThat(json(star(", headroom: 5KB, switch_buffer: 256KiB", "") + " --pattern incast --size 300kB", 0)
                        .at("/drops_by_code/HEADROOM_OVERFLOW")
                        .asLong())
                .isPositive();
    }

    @Test
    void deadlockIsReportedWithItsCycle() throws IOException {
        assertThat(json("--patience 1ms --config " + RING + DEADLOCK, 1).get("flows"))
                .hasSize(5)
                .allSatisfy(flow -> {
                    assertThat(flow.get("fct_ns").isNull()).isTrue();
                    assertThat(flow.at("/cause/code").asText()).isEqualTo("PFC_DEADLOCK");
                    assertThat(flow.at("/cause/sentence").asText()).containsPattern("cycle (s\\d > ){5}s\\d");
                });
    }

    @Test
    void victimIsNamedThoughItEndedLongBeforeThePauses() throws IOException {
        assertThat(json("--config ../examples/fabrics/victim.yaml ../examples/flows/victim.csv", 0)
                        .at("/findings/0/sentence")
                        .asText())
                .contains("right > hot")
                .endsWith("the flows from victim to idle");
    }

    @Test
    void acknowledgesAreNoFlowsOfTheirOwn() throws IOException {
        String flows = Files.readString(Path.of("../examples/flows/victim.csv")).replace("victim,idle", "idle,victim");
        assertThat(json("--config ../examples/fabrics/victim.yaml " + write("flows", flows), 0)
                        .at("/findings/0/sentence")
                        .asText())
                .endsWith("the flows from idle to victim (by its acknowledges)");
        assertThat(json("--patience 1ms --config " + RING + DEADLOCK, 1)
                        .at("/findings/0/sentence")
                        .asText())
                .doesNotContain("victims");
    }

    @Test
    void stormThatEndsIsWaitedFor() throws IOException {
        assertThat(json(
                                star("", ", faults: [{action: pause-storm, node: a, duration: 300ms}]")
                                        + " --patience 1ms --pattern incast --size 1MB",
                                0)
                        .at("/fct_ns/min")
                        .asLong())
                .isGreaterThan(300_000_000);
    }

    @Test
    void infinibandRefusesAnMtuThatItsHeaderCannotHold() throws IOException {
        assertThat(Outcome.of("flows --pattern incast --mtu 8192 " + star(", link_layer: ib", ""))
                        .failedWith(2))
                .contains("at most 4096");
    }

    @Test
    void watchdogBreaksTheDeadlock() throws IOException {
        Path file = write("ring.yaml", Files.readString(Path.of(RING)).replace("pfc,", "pfc, watchdog: 1ms,"));
        JsonNode result = new ObjectMapper()
                .readTree(Outcome.of("flows --json --config " + file + DEADLOCK).out());
        assertThat(result.get("drops").asLong()).isPositive();
        assertThat(result.get("finished").asInt()).isEqualTo(5);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
action: pause-storm, node: a | PAUSE_STORM
action: link-down, node: a | LINK_DOWN
action: drop, to: a | FAULT_DROP
action: drop, from: a | FAULT_DROP
action: corrupt, to: a | FAULT_CORRUPT
""")
    void flowThatNeverFinishesHasItsCause(String fault, String code) throws IOException {
        JsonNode result = json(
                star("", ", faults: [{" + fault + "}]") + " --patience 1ms "
                        + write("flows", "from,to,bytes\nb,a,10000\nc,b,10000"),
                1);
        assertThat(result.at("/flows/0/cause/code").asText()).contains(code);
        assertThat(result.at("/flows/1/fct_ns").asLong()).isPositive();
    }

    @Test
    void slowReceiverSetsTheRate() throws IOException {
        JsonNode result = json(
                star("", ", faults: [{action: slow-receiver, node: a, rate: 10Gbps}]")
                        + " --pattern incast --hosts 2 --size 4MB",
                0);
        assertThat(result.at("/fct_ns/max").asDouble()).isCloseTo(4e6 * 4178 / 4096 / 1.25, withinPercentage(1));
        assertThat(result.at("/findings/0/code").asText()).isEqualTo("SLOW_RECEIVER");
    }

    @Test
    void outHasTheFileOfHpccAndTheRates() throws IOException {
        json(
                star("", "") + " --interval 10us --out " + folder + " "
                        + write("flows", "2\n1 0 3 200 1000000 2\n1 0 3 100 1 2.5"),
                0);
        assertThat(Files.readAllLines(folder.resolve("fct.txt")))
                .containsExactly(
                        "0b000101 0b000001 10000 200 1000000 2000000000 85959 86263",
                        "0b000101 0b000001 10001 100 1 2500000000 4032 4662");
        assertThat(Files.readAllLines(folder.resolve("rates.csv")))
                .startsWith("time_ns,flow,from,to,goodput_gbps,allowed_gbps")
                .contains("2000020000,0,b,a,98.304000,");
    }

    @Test
    @Tag("slow")
    void tsharkDecodesPausesMarksAndCnps() throws Exception {
        Path capture = folder.resolve("frames.pcapng");
        JsonNode result =
                json("--pattern incast --size 1MB --switch-buffer 3MiB --congestion dcqcn --capture " + capture, 0);
        assertThat(tshark(capture, "macc.opcode == 0x0101 && macc.cbfc.pause_time.c3 == 65535"))
                .isGreaterThanOrEqualTo(result.get("pauses").asLong())
                .isPositive();
        assertThat(tshark(capture, "ip.dsfield.ecn == 3"))
                .isEqualTo(result.get("ecn_marks").asLong())
                .isPositive();
        assertThat(tshark(capture, "infiniband.bth.opcode == 0x81 && ip.dsfield.dscp == 48 && frame.len == 74"))
                .isEqualTo(result.get("cnps").asLong())
                .isPositive();
        assertThat(tshark(capture, "_ws.malformed || ip.checksum.status == 0")).isZero();
    }

    private long tshark(Path capture, String filter) throws Exception {
        processes.require("tshark", "--version");
        Outcome read = processes
                .start(
                        Map.of(),
                        List.of("tshark", "-n", "-o", "ip.check_checksum:TRUE", "-r", capture.toString(), "-Y", filter))
                .finish();
        assertThat(read.status()).as(read.err()).isZero();
        return read.out().lines().count();
    }

    private String star(String defaults, String more) throws IOException {
        return "--config " + write("star.yaml", STAR.formatted(defaults, more));
    }

    private Path write(String name, String text) throws IOException {
        return Files.writeString(folder.resolve(name), text);
    }

    private static JsonNode json(String arguments, int status) throws IOException {
        Outcome outcome = Outcome.of("flows --json " + arguments);
        assertThat(outcome.status()).as(outcome.err() + outcome.out()).isEqualTo(status);
        return new ObjectMapper().readTree(outcome.out());
    }
}
