package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code run} needs no sleep and no port, says why it fails, and leaves nothing behind. */
@Tag("slow")
final class RunIT {
    @RegisterExtension
    static final RunRig RIG = new RunRig("rping", "ib_write_bw", "cc");

    private static final String NODES = "--devices mlx4,mlx4";
    private static final String SERVER = "rping -s -C 100";
    private static final String CLIENT = "rping -c -a node-a -C 100 -V";

    @Test
    void slowServerIsWaitedForAndAPassLeavesNoNoise() throws Exception {
        RunRig.Report report = RIG.run(
                        NODES + " --seed 3",
                        "--fault",
                        "drop --probability 0.01",
                        "--server",
                        "node-a",
                        "sleep 2; " + SERVER,
                        "--on",
                        "node-b",
                        CLIENT)
                .passed();

        assertThat(report.output().lines().filter(line -> line.startsWith("verbsim")))
                .satisfiesExactly(
                        line -> assertThat(line)
                                .containsPattern("fault drop-1 hit [1-9]")
                                .endsWith("--seed 3"),
                        line -> assertThat(line).contains("passed, with "));
        assertThat(report.json().get("seed").asInt()).isEqualTo(3);
    }

    @Test
    void laterRunLeavesNoMoreFilesBehind() throws Exception {
        String once = "verbsim run --on node-a true --allow-no-frames 2>run.log; find verbsim-* | wc -l\n";

        List<String> counts =
                RIG.script("true", once + once).succeeded().lines().toList();

        assertThat(counts).hasSize(2).containsOnly(counts.get(0)).doesNotContain("0");
    }

    @Test
    void serverThatNeverEndsIsStopped() throws Exception {
        JsonNode programs =
                RIG.pair(NODES, "rping -s -P", CLIENT).passed().json().get("programs");

        assertThat(programs.findValuesAsText("stopped")).containsExactly("true", "false");
    }

    @Test
    void failureIsExplained() throws Exception {
        RunRig.Report report = RIG.run(NODES, "--on", "node-a", mistake("wrong_rkey") + "; exit 3");

        assertThat(report.failedWith("PROGRAM_FAILED"))
                .contains("ended with status 3", "rkey 0x7654321 was never issued");
        assertThat(report.json().at("/programs/0/status").asInt()).isEqualTo(3);
    }

    @Test
    void hangIsExplainedAtTheTimeLimit() throws Exception {
        assertThat(RIG.run(NODES + " --time-limit 5s", "--on", "node-a", mistake("no_receive"))
                        .failedWith("TIME_LIMIT", "WAITING_FOR_RECEIVE"))
                .contains("as mistakes (pid ", "has no receive posted");
    }

    @ParameterizedTest
    @CsvSource({"sleep 600, did not listen", "true, ended with status 0 before it listened"})
    void serverThatNeverListensFailsTheRun(String server, String words) throws Exception {
        RunRig.Report report = RIG.pair(NODES + " --time-limit 2s", server, CLIENT);

        assertThat(report.failedWith("SERVER_NOT_LISTENING")).contains(words);
        assertThat(report.json().at("/programs/1/status").isNull()).isTrue();
    }

    @Test
    void testThatSentNoFrameFailsUnlessThatIsAllowed() throws Exception {
        assertThat(RIG.run(NODES, "--on", "node-a", "/bin/true").failedWith("NO_FRAMES", "DEVICE_NOT_OPENED"))
                .contains("nothing was tested");
        RIG.run(NODES + " --allow-no-frames", "--on", "node-a", "/bin/true").passed();
    }

    @Test
    void interruptSaysWhatIsStuck() throws Exception {
        Running run = RIG.start(NODES, "--on", "node-a", mistake("no_receive") + " >stuck");
        awaitFile("stuck");

        run.handle().destroy();

        assertThat(RunRig.reportOf(run).failedWith("INTERRUPTED")).contains("has no receive posted");
    }

    @Test
    void killLeavesNoProcessNotEvenOneThatHasLeftItsSession() throws Exception {
        String daemon = "(setsid sh -c 'trap \"\" TERM HUP; echo $$ >daemon; exec sleep 600' &); sleep 600";
        Running run = RIG.start(NODES, "--on", "node-a", daemon);
        long pid = Long.parseLong(awaitFile("daemon").strip());
        List<ProcessHandle> family = run.handle().descendants().toList();
        assertThat(family).map(ProcessHandle::pid).contains(pid);

        run.handle().destroyForcibly();

        // A process that has ended may wait a while for init to reap it, and has no command meanwhile.
        Servers.until(() ->
                family.stream().noneMatch(process -> process.info().command().isPresent()));
    }

    @Test
    void outKeepsLogsACaptureAndTheResult() throws Exception {
        RunRig.Report report =
                RIG.pair(NODES + " --out kept", SERVER, CLIENT + " -v").passed();

        Path kept = RIG.guest().home.resolve("kept");
        assertThat(kept.toFile().list())
                .containsOnly(
                        "capture.pcapng", "explanation.txt", "result.json", "report.html", "node-a.log", "node-b.log");
        assertThat(kept.resolve("node-b.log")).content().contains("rdma-ping-99: ");
        assertThat(new ObjectMapper().readTree(kept.resolve("result.json").toFile()))
                .isEqualTo(report.json());
        assertThat(Files.size(kept.resolve("capture.pcapng")))
                .isGreaterThan(report.json().get("bytes").asLong());
    }

    @ParameterizedTest
    @ValueSource(strings = {"ib_write_bw -s 16K", "ib_read_bw -s 16K", "ib_send_bw -s 4K -q 4"})
    void seedPicksTheSamePacketsOfAPipelinedProgram(String test) throws Exception {
        List<String> hits = new ArrayList<>();
        for (int seed : List.of(5, 5, 5, 6)) {
            String both = test + " -F -n 1000 -u 12";
            String output = RIG.run(
                            NODES + " --seed " + seed,
                            "--fault",
                            "drop --probability 0.01",
                            "--server",
                            "node-a",
                            both,
                            "--on",
                            "node-b",
                            both + " node-a")
                    .passed()
                    .output();
            hits.add(output.replaceFirst("(?s).* hit (\\d+) of.*", "$1"));
        }

        assertThat(hits.subList(0, 3)).containsOnly(hits.get(0)).doesNotContain("0", hits.get(3));
    }

    private static String mistake(String name) throws Exception {
        return RIG.guest().compile("cc", "mistakes", "-libverbs") + " " + name;
    }

    private static String awaitFile(String name) throws Exception {
        Path file = RIG.guest().home.resolve(name);
        Servers.until(() -> Files.exists(file) && Files.size(file) > 0);
        return Files.readString(file);
    }
}
