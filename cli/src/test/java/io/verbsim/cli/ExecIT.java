package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.common.base.Splitter;
import com.google.common.collect.Lists;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.QueuePairInfo;
import io.verbsim.testkit.NodeSpec;
import io.verbsim.testkit.TestCluster;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code verbsim exec} itself, and what the agent does for one program. */
@Tag("slow")
final class ExecIT {
    @RegisterExtension
    static final StockRig RIG = new StockRig("mlx4,hns,cxgb3", false);

    @BeforeEach
    void start() throws Exception {
        RIG.start();
    }

    /** The shell in front gives an argument that is not UTF-8, and one more descriptor. */
    @Test
    void programGetsTheProcessWithItsArgumentsStreamsAndStatus() throws Exception {
        String script = "echo $$; printf '<%s>' \"$1\" \"$2\" \"$3\" \"$4\"; printf %s \"$5\" | od -An -tx1;"
                + " ls /proc/$$/fd; read line; echo $line >&2; echo also >&7; exit 9";
        List<String> command = Lists.newArrayList("sh", "-c", "exec \"$@\" \"$(printf '\\377')\" 7>&2", "sh");
        command.addAll(RIG.execCommand("node-a", "sh", "-c", script, "sh", "two words", "", "--", "--help"));
        command.remove("--");
        Running program = RIG.run(command);
        program.say("typed");

        assertThat(program.finish())
                .isEqualTo(new Outcome(
                        9, program.handle().pid() + "\n<two words><><--><--help> ff\n0\n1\n2\n7\n", "typed\nalso\n"));
    }

    @Test
    void signalsReachTheProgram() throws Exception {
        Running program = RIG.exec("node-a", "cat");
        program.say("started");
        program.awaitLine("started");

        assertThat(Path.of("/proc/" + program.handle().pid() + "/status"))
                .content()
                .containsPattern("SigBlk:\t0+\n");
        assertThat(program.terminate().status()).isEqualTo(128 + 15);
    }

    @Test
    void missingProgramHasTheStatusOfAShell() throws Exception {
        assertThat(RIG.exec("node-a", "no-such-program").finish().failedWith(127))
                .isEqualTo("verbsim exec: no-such-program: command not found");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "node-c | node-c has the device cxgb3",
                "NODE-A | the cluster has no node NODE-A",
                "node-z | the cluster has no node node-z"
            })
    void unfitNodeIsOneSentence(String node, String sentence) throws Exception {
        assertThat(RIG.exec(node, "true").finish().failedWith(1)).contains(sentence);
    }

    /** Like an agent on another machine, one that has gone has no socket here. */
    @Test
    void agentThatIsElsewhereIsOneSentence() throws Exception {
        try (TestCluster other =
                TestCluster.builder().node(NodeSpec.of("mlx4").name("far")).start()) {
            other.kill("far");

            Outcome exec = RIG.runAsCaller(
                            Map.of(), Processes.verbsim("exec --node far --fabric " + other.address() + " true"))
                    .finish();

            assertThat(exec.failedWith(1)).contains("the agent of far", "is not running on this machine");
        }
    }

    @Test
    void buildWithoutACompilerSucceedsAndExecSaysWhatIsMissing(@TempDir Path directory) throws Exception {
        Path jar = Files.copy(Path.of(Processes.JAR), directory.resolve("verbsim.jar"));
        String library = "libverbsim-" + System.getProperty("os.arch") + ".so";
        try (FileSystem content = FileSystems.newFileSystem(jar)) {
            Files.delete(content.getPath("io/verbsim/cli/exec", library));
        }
        List<String> compile = List.of(
                "sh",
                "../preload/src/main/compile.sh",
                System.getProperty("java.home"),
                directory.resolve(library).toString());

        Outcome build =
                RIG.runAsCaller(Map.of("CC", "no-such-compiler"), compile).finish();
        List<String> command = Processes.verbsim("exec --node node-a true");
        Collections.replaceAll(command, Processes.JAR, jar.toString());
        Outcome exec = RIG.runAsCaller(Map.of(), command).finish();

        assertThat(build.failedWith(0)).contains("needs a C compiler");
        assertThat(directory.resolve(library)).doesNotExist();
        assertThat(exec.failedWith(1)).contains("this build has no " + library, "C compiler");
    }

    @Test
    void anotherUserIsNotServed() throws Exception {
        assumeTrue(StockRig.callerIsAnotherUser(), "Only root can run two users");

        Outcome exec =
                RIG.runAsCaller(Map.of(), RIG.execCommand("node-a", "true")).finish();
        Outcome library = RIG.runAsCaller(RIG.environmentOf("node-a"), List.of("ibv_devinfo"))
                .finish();

        assertThat(exec.failedWith(1)).contains("the agent runs as another user");
        assertThat(library.status()).isNotZero();
        assertThat(library.err()).contains("the agent runs as another user");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "query",
                "unmapped_region",
                "long_messages",
                "unmapped_ring",
                "flush",
                "window",
                "multicast",
                "unread_events",
                "arm_doorbell",
                "async_events",
                "other_files"
            })
    void deviceFileBehavesAsTheKernels(String name) throws Exception {
        RIG.on("node-a", RIG.compile("cases"), name).finish().succeeded();
    }

    @Test
    void refusalGivesTheProgramAnErrnoAndExplainASentence() throws Exception {
        RIG.on("node-a", RIG.compile("cases"), "refusals").finish().succeeded();

        assertThat(RIG.ask("explain node-a").out())
                .contains("from INIT to RTR needs ah_attr", "ibv_open_xrcd is not emulated", "are not readable memory");
    }

    @Test
    void programIsSeenFromOutsideUntilItIsKilled() throws Exception {
        Cluster cluster = RIG.cluster();
        Running program = RIG.on("node-a", RIG.compile("cases"), "stuck");
        List<Integer> told = Splitter.on(' ')
                .splitToStream(program.awaitLine(""))
                .map(Integer::valueOf)
                .toList();
        ProcessHandle child = ProcessHandle.of(told.get(2)).orElseThrow();
        try {
            int qp = told.get(0);
            QueuePairInfo seen = cluster.rings("node-a", qp).queuePair();
            assertThat(seen.outstandingSends()).isEqualTo(told.get(1)).isEqualTo(seen.maxSendWr());
            assertThat(seen.outstandingReceives()).isOne();
            assertThat(RIG.ask("rings node-a " + qp).succeeded()).contains("RDMA_WRITE", "RECV", "cqe");
            assertThat(RIG.ask("explain node-a " + qp).out()).contains("full of " + told.get(1) + " unsignaled");

            program.handle().destroyForcibly();

            while (!cluster.queuePairs("node-a").isEmpty()) {
                Thread.sleep(10);
            }
            assertThat(child.isAlive()).isTrue();
        } finally {
            child.destroyForcibly();
        }
    }
}
