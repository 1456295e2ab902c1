package io.verbsim.cli;

import static io.verbsim.cli.Processes.verbsim;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The runs of the built jar that every {@code mvn verify} makes. The other tests of the jar are tagged as slow. */
final class SmokeIT {
    @RegisterExtension
    static final StockRig ROCE = new StockRig("mlx4,mlx4", false);

    @RegisterExtension
    final Processes processes = new Processes();

    @Test
    void demoGetsTheRightResultsAcrossSixProcesses() throws Exception {
        Running demo = processes.start(verbsim("demo"));
        List<ProcessHandle> servers = DemoIT.servers(demo);

        assertThat(demo.finish().succeeded())
                .contains("ok  the counter is 20,000", "ok  no update was lost", "All results were right");
        assertThat(servers).noneMatch(ProcessHandle::isAlive);
    }

    @Test
    void stockPingpongPassesBetweenTwoNodes() throws Exception {
        assertThat(ROCE.start().pair("ibv_rc_pingpong -g 0 -n 150 -r 40")).contains("150 iters in");
    }
}
