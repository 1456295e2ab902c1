package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A hunt finds bugs that need awkward timing, and leaves correct programs alone. {@code -Dverbsim.runs=N} makes the latter longer. */
@Tag("slow")
@Timeout(value = 30, unit = TimeUnit.MINUTES)
final class HuntIT {
    @RegisterExtension
    static final RunRig RIG = new RunRig("cc", "rping", "ib_write_bw", "fi_pingpong", "ucx_perftest", "mpicc.openmpi");

    private static final int RUNS = Integer.getInteger("verbsim.runs", 4);

    @ParameterizedTest
    @ValueSource(strings = {"result-after-a-pause", "flag-on-another-qp", "single-poll", "write-over-read"})
    void bugIsFoundAndItsLineShowsItAgainButItsTwinPasses(String name) throws Exception {
        String program = RIG.guest().compile("cc", "races", "-g -libverbs") + " " + name;

        RunRig.Report hunt =
                RIG.hunt("--runs 50 --devices mlx4 --on node-a", "'" + program.replaceFirst(" ", "' ") + " bug");

        assertThat(hunt.status()).as(hunt.output()).isOne();
        assertThat(hunt.json().get("found").asBoolean()).isTrue();
        assertThat(hunt.json().get("timing")).hasSizeLessThan(3);
        String line = hunt.json().get("reproduce").asText();
        assertThat(RIG.script("true", "for try in 1 2 3; do " + line + " >/dev/null 2>&1 || echo $?; done")
                        .succeeded())
                .as(line)
                .isEqualTo("1\n1\n1\n");
        assertNothingFound(5 * RUNS, "--devices mlx4 --on node-a", program + " fixed");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ibv_rc_pingpong -g 0 -c -n 100",
                "ibv_uc_pingpong -g 0 -n 100",
                "ibv_ud_pingpong -g 0 -n 100 -e",
                "ibv_srq_pingpong -g 0 -n 100",
                "ib_write_bw -F -n 200",
                "ib_read_bw -F -n 200 -R",
                "ib_send_bw -F -n 200 -b -s 4096",
                "ib_atomic_bw -F -n 200",
                "ib_write_lat -F -n 100 -s 4096",
                "fi_pingpong -c -I 20 -S 1024 -p verbs -e msg"
            })
    void stockPairIsLeftAlone(String program) throws Exception {
        assertNothingFound(RUNS, "--server node-a", program, "--on", "node-b", program + " node-a");
    }

    @Test
    void rpingIsLeftAlone() throws Exception {
        assertNothingFound(
                RUNS,
                "--devices hns,mlx4 --server node-a",
                "rping -s -C 30 -V",
                "--on",
                "node-b",
                "rping -c -a node-a -C 30 -V");
    }

    @Test
    void ucxIsLeftAlone() throws Exception {
        assertNothingFound(
                RUNS,
                "--server node-a ucx_perftest --on node-b",
                "ucx_perftest node-a -n 100 -w 10 -t tag_bw -s 65536");
    }

    @Test
    void mpiIsLeftAlone() throws Exception {
        assertNothingFound(
                RUNS / 2,
                "--on node-a",
                "mpirun.openmpi -n 3 --host node-a,node-b,node-c "
                        + RIG.guest().compile("mpicc.openmpi", "allreduce", ""));
    }

    @Test
    void hangIsFoundAndItsLogsAreKept() throws Exception {
        Path out = RIG.guest().home.resolve("hang");

        RunRig.Report hunt = RIG.hunt(
                "--time-limit 300ms --shrink-time 2s --out " + out + " --on node-a", "echo waiting; sleep 100");

        assertThat(hunt.json().findValuesAsText("code")).contains("TIME_LIMIT");
        assertThat(hunt.json().get("reproduce").asText())
                .isEqualTo("verbsim run --check --seed 1 --time-limit 300ms --on node-a 'echo waiting; sleep 100'");
        assertThat(out.resolve("node-a.log")).hasContent("waiting");
    }

    private static void assertNothingFound(int runs, String options, String... arguments) throws Exception {
        RunRig.Report hunt = RIG.hunt("--runs " + runs + " " + options, arguments);

        assertThat(hunt.status()).as(hunt.output()).isZero();
        assertThat(hunt.json().get("runs").asInt()).isEqualTo(runs);
        assertThat(hunt.json().get("findings")).isEmpty();
    }
}
