package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Other people's RDMA software, unmodified, between two nodes. The payload must show in the fabric's counters. */
@Tag("slow")
final class SoftwareIT {
    @RegisterExtension
    static final RunRig RIG = new RunRig(
            "rping", "ib_write_bw", "qperf", "fio", "fi_pingpong", "ucx_perftest", "mpicc.openmpi", "mpicc.mpich");

    @RegisterExtension
    final Processes processes = new Processes();

    private static final String ROCE = "--devices mlx4,mlx4";
    private static final String INFINIBAND = ROCE + " --link ib";
    private static final List<String> BOTH_LINKS = List.of(ROCE, INFINIBAND);
    private static final List<String> WITH_HNS =
            List.of("--devices hns,hns", "--devices hns,mlx4", "--devices mlx4,hns");

    /** Where .ci/run puts conda-forge's build. */
    private static final Path NEWEST_UCX =
            Path.of("../.ci/ucx").toAbsolutePath().normalize();

    /** A server and its client, what the client prints when all is well, and the least payload that they move. */
    private record Pair(String server, String client, String success, long payload) {
        static Pair perftest(String command, int size) {
            String both = command + " -F -n 200";
            return new Pair(both, both + " node-a", "\\| +" + size + " +200 +\\d", 200L * size);
        }

        @Override
        public String toString() {
            return client;
        }
    }

    private static final List<Pair> RELIABLE = List.of(
            new Pair(
                    "rping -s -C 100 -S 4096 -V",
                    "rping -c -a node-a -C 100 -S 4096 -V -v",
                    "rdma-ping-99: ",
                    2 * 100 * 4096),
            new Pair(
                    "ucmatose -c 4 -C 10 -S 1000",
                    "ucmatose -s node-a -c 4 -C 10 -S 1000",
                    "return status 0",
                    2 * 4 * 10 * 1000),
            new Pair("rdma_server", "rdma_client -s node-a", "rdma_client: end 0", 2 * 16),
            new Pair(
                    "rstream -T v -S 4096 -C 10 -I 5",
                    "rstream -s node-a -T v -S 4096 -C 10 -I 5",
                    "custom +4k",
                    2 * 5 * 10 * 4096),
            Pair.perftest("ib_write_bw -R", 65_536),
            Pair.perftest("ib_read_bw -R -o 16", 65_536),
            Pair.perftest("ib_send_lat -R", 2),
            Pair.perftest("ib_atomic_bw", 8),
            new Pair("qperf", "qperf node-a -cm1 -t 1 -m 4096 rc_lat rc_bi_bw", "bw += ", 100 * 4096),
            new Pair(
                    "fio --name=in --ioengine=rdma --port=8998 --rw=read --bs=64k --size=4m --iodepth=4",
                    "fio --name=out --ioengine=rdma --hostname=node-a --port=8998 --verb=write --rw=write --bs=64k --size=4m --iodepth=1",
                    "WRITE: bw=.*io=4096KiB",
                    4 << 20));

    private static final List<Pair> UNRELIABLE = List.of(
            new Pair("udaddy -C 10 -S 1000", "udaddy -s node-a -C 10 -S 1000", "return status 0", 2 * 10 * 1000),
            Pair.perftest("ib_send_lat -R -c UD", 2),
            Pair.perftest("ib_send_bw -R -c UD -s 1024", 1024));

    static Stream<Arguments> programs() {
        List<Pair> libfabric = Stream.of("-p verbs -e msg", "-p 'verbs;ofi_rxm' -e rdm", "-p verbs -e dgram")
                .map(endpoint -> "fi_pingpong -c -I 50 -S 1024 " + endpoint)
                .map(both -> new Pair(both, both + " node-a", "1k +50 +=50", 2 * 50 * 1024))
                .toList();
        List<Pair> pingpongs = Stream.of("-e", "-N")
                .map(flag -> "ibv_rc_pingpong -g 0 -c -n 100 " + flag)
                .map(both -> new Pair(both, both + " node-a", "100 iters in", 2 * 100 * 4096))
                .toList();
        return Stream.of(
                        combine(BOTH_LINKS, RELIABLE),
                        combine(BOTH_LINKS, UNRELIABLE),
                        combine(BOTH_LINKS, libfabric),
                        combine(WITH_HNS.subList(0, 2), RELIABLE),
                        combine(WITH_HNS, pingpongs.subList(0, 1)),
                        // The driver of mlx4 has no ibv_wr_start.
                        combine(WITH_HNS.subList(0, 1), pingpongs.subList(1, 2)))
                .flatMap(Function.identity());
    }

    private static Stream<Arguments> combine(List<String> clusters, List<Pair> pairs) {
        return clusters.stream().flatMap(cluster -> pairs.stream().map(pair -> Arguments.of(cluster, pair)));
    }

    @ParameterizedTest
    @MethodSource("programs")
    void programPasses(String cluster, Pair pair) throws Exception {
        assertThat(RIG.pair(cluster + " --time-limit 90s", pair.server, pair.client)
                        .passed()
                        .carried(pair.payload)
                        .output())
                .containsPattern(pair.success)
                .doesNotContain("invalid data");
    }

    /** Its receiver listens nowhere, and its sender waits three seconds for it to join. */
    @ParameterizedTest
    @ValueSource(strings = {ROCE, INFINIBAND})
    void multicastReachesTheGroup(String cluster) throws Exception {
        String mckey = "mckey -m 239.1.2.3 -C 10 -S 1000 -b ";

        RIG.run(
                        cluster + " --time-limit 60s",
                        "--on",
                        "node-a",
                        mckey + "node-a",
                        "--on",
                        "node-b",
                        "sleep 1; " + mckey + "node-b -s")
                .passed()
                .carried(10 * 1000);
    }

    @ParameterizedTest
    @CsvSource({"roce, false", "ib, false", "roce, true", "ib, true"})
    void ucxSendsTagsPutsGetsAndAtomics(String link, boolean newest) throws Exception {
        if (newest) {
            processes.require("test", "-d", NEWEST_UCX.toString());
        }
        String perftest = (newest ? NEWEST_UCX + "/bin/" : "") + "ucx_perftest";
        for (String test : List.of("tag_bw -s 4096", "ucp_put_bw -s 4096", "ucp_get -s 4096", "ucp_fadd -s 8")) {
            RunRig.Report report = RIG.pair(
                    ROCE + " --time-limit 90s --link " + link, perftest, perftest + " node-a -n 500 -w 10 -t " + test);

            assertThat(report.passed()
                            .carried(500L * (test.endsWith(" 8") ? 8 : 4096))
                            .output())
                    .containsPattern("Final: +500 ")
                    .doesNotContain("WARN", "ERROR");
        }
    }

    @ParameterizedTest
    @CsvSource({"openmpi, 0", "mpich, 0", "openmpi, 0.01", "mpich, 0.01"})
    void mpiRanksRunOnTheirNodesAndReduce(String mpi, double loss) throws Exception {
        String program = RIG.guest().compile("mpicc." + mpi, "allreduce", "");
        List<String> arguments = new ArrayList<>(
                List.of("--on", "node-a", "mpirun." + mpi + " -n 4 --host node-a,node-b,node-c,node-d " + program));
        if (loss > 0) {
            Collections.addAll(arguments, "--fault", "drop --probability " + loss);
        }

        RunRig.Report report =
                RIG.run("--devices mlx4,mlx4,mlx4,mlx4 --seed 1 --time-limit 150s", arguments.toArray(String[]::new));

        assertThat(report.passed().carried(4 * 65_536 * Integer.BYTES).output())
                .contains(
                        "rank 0 on node-a, 1 local, 0 wrong",
                        "rank 1 on node-b, 1 local, 0 wrong",
                        "rank 2 on node-c, 1 local, 0 wrong",
                        "rank 3 on node-d, 1 local, 0 wrong")
                .doesNotContain(" hit 0 of");
    }
}
