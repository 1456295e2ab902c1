package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** rdma-core's own tests, and its newest programs, as others have packaged them. */
@Tag("slow")
final class RdmaCoreIT {
    @RegisterExtension
    static final StockRig ROCE = new StockRig("mlx4,mlx4", false);

    @RegisterExtension
    static final RunRig RIG = new RunRig();

    private static final String SUITE = "/usr/share/doc/rdma-core/tests";

    /** Where .ci/run puts conda-forge's build. */
    private static final Path NEWEST = Path.of("../.ci/rdma-core").toAbsolutePath();

    /** What a ConnectX-3 Pro lacks, and what is not emulated: XRC and raw packets. */
    private static final String FAIR_SKIP =
            "(?i).*(Device memory|ODP|huge pages|Parent Domain|Extended [QC][PQ]|cuda|dmabuf"
                    + "|InfiniBand , skip RoCE|XRCD|Raw Packet|RAW QP|QP type 8|run by root|UDP with RoCEv2).*";

    @RegisterExtension
    final Processes processes = new Processes();

    @ParameterizedTest
    @ValueSource(strings = {"roce", "ib"})
    void pythonTestsPass(String link) throws Exception {
        processes.require("sh", "-c", "/usr/bin/python3 -c 'import pyverbs.device' && ls " + SUITE + "/run_tests.py");
        String script = "mkdir " + link + " && cd " + link + " && cp -RL " + SUITE
                + " . && cd tests && gunzip *.gz && rm test_mlx5* test_efa*"
                + " && PYTHONPATH=.. /usr/bin/python3 run_tests.py --dev mlx4_0 --gid 0 -v";

        String output =
                RIG.run("--link " + link + " --on node-a", script).passed().output();

        assertThat(output.lines().filter(line -> line.endsWith("... ok")))
                .hasSizeGreaterThan(70)
                .anyMatch(line -> line.contains("test_rdmacm_sync_traffic"));
        assertThat(output.lines().filter(line -> line.contains("... skipped")))
                .allMatch(line -> line.matches(FAIR_SKIP));
    }

    @ParameterizedTest
    @ValueSource(strings = {"rc", "uc", "ud", "srq"})
    void newestPingpongPasses(String kind) throws Exception {
        processes.require("test", "-d", NEWEST.toString());

        assertThat(ROCE.start().pair(NEWEST + "/bin/ibv_" + kind + "_pingpong -g 0 -n 100"))
                .contains("100 iters in");
    }
}
