package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.verbsim.sdk.Access;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.FaultSpec;
import io.verbsim.sdk.FaultStatus;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.SendRequest;
import io.verbsim.testkit.TestCluster;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class FaultCommandTest {
    private final TestCluster cluster =
            TestCluster.builder().nodes(3).virtualTime(true).start();

    @AfterEach
    void stopCluster() {
        cluster.close();
    }

    @Test
    void everyFlagReachesTheFabricAndOutlivesTheCommand() {
        assertThat(run("add drop --from node-a --to node-b --opcode ack,NAK --psn 0x10 --nth 3 --times 2")
                        .succeeded())
                .isEqualToIgnoringNewLines("drop-1");
        run("add DELAY --name slow --link node-a:switch --delay 5ms --jitter 1ms --probability 0.5 --seed 7")
                .succeeded();
        run("add reorder --node node-a --qp 1 --distance 3 --every 9").succeeded();
        run("add partition --side node-a,node-b --other-side node-c").succeeded();
        run("add link_down --node node-c").succeeded();
        cluster.client().faults().add(FaultSpec.hold());

        assertThat(run("list").succeeded()).isEqualToNormalizingNewlines("""
                NAME         ACTION     MATCHES  HITS  HELD  UNTIL        RULE
                drop-1       drop       0        0     0     removed      from node-a, to node-b, opcode ack NAK, psn 16, nth 3, times 2
                slow         delay      0        0     0     removed      link node-a:switch, probability 0.5, seed 7, delay 5 ms, jitter 1 ms
                reorder-2    reorder    0        0     0     removed      node node-a, qp 1, every 9, distance 3
                partition-3  partition  0        0     0     removed      side node-a node-b, other side node-c
                link-down-4  link-down  0        0     0     removed      node node-c
                hold-5       hold       0        0     0     client ends  every frame
                """);
    }

    @Test
    void heldFramesAreCountedReleasedAndSentOnAtRemoval() throws IOException {
        Context a = cluster.open("node-a");
        Context b = cluster.open("node-b");
        MemoryRegion target = b.allocPd().register(b.allocate(8), Access.LOCAL_WRITE, Access.REMOTE_WRITE);
        QueuePair qp = a.allocPd().createQp(QueuePair.Type.UC, a.createCq(16));
        QueuePair.connect(qp, target.pd().createQp(QueuePair.Type.UC, b.createCq(16)));
        run("add hold --name h").succeeded();
        for (int i = 0; i < 4; i++) {
            qp.post(SendRequest.write(new byte[] {1}, target.remote(i)));
        }
        cluster.sleep(Duration.ofSeconds(1));

        assertThat(run("release h --count 1").succeeded()).isEqualToIgnoringNewLines("released 1 frame");
        assertThat(run("release h --count 2 --discard").succeeded()).isEqualToIgnoringNewLines("discarded 2 frames");
        assertThat(new ObjectMapper().readTree(run("list --json").succeeded()))
                .isEqualTo(new ObjectMapper().readTree("""
                {"faults": [{"name": "h", "action": "hold", "description": "every frame", "matches": 4, "hits": 4,
                             "held": 1, "ends_with_client": false}]}"""));
        assertThat(run("remove --all").succeeded()).isEqualToIgnoringNewLines("removed h after 4 hits");
        cluster.sleep(Duration.ofSeconds(1));

        assertThat(target.buffer().read(0, 4)).containsExactly(1, 0, 0, 1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            "" | 2 | Missing command: add, list, remove or release
            add | 2 | Missing required parameter: 'ACTION'
            add unknown | 2 | 'unknown' is not drop, delay,
            add delay | 2 | a delay fault needs a delay
            add delay --delay 5 | 2 | '5' is not a time
            add drop --psn 0x1000000 | 2 | is not a number of 24 bits
            add drop --probability 1% | 2 | '1%' is not a number such as 0.01
            add drop --opcode WRIT | 2 | there is no opcode 'WRIT'
            add drop --opcode , | 2 | cannot be empty
            add drop --link= | 2 | The name of a link cannot be empty
            add drop --side node-a | 2 | --side is only for a partition
            add drop --node node-z | 1 | there is no node or switch 'node-z'
            add drop --name kept | 1 | a fault is already named kept
            remove | 2 | Name a fault, or give --all
            remove kept typo | 1 | there is no fault 'typo'; the fabric has kept
            release kept | 2 | only a hold fault
            """)
    void mistakeIsOneSentenceAndChangesNothing(String commandLine, int status, String complaint) {
        run("add corrupt --name kept").succeeded();

        assertThat(run(commandLine).failedWith(status)).contains(complaint);
        assertThat(cluster.client().faults().list())
                .extracting(FaultStatus::name)
                .containsExactly("kept");
    }

    private Outcome run(String commandLine) {
        return Outcome.of(Map.of("VERBSIM_FABRIC", cluster.address()), "fault " + commandLine);
    }
}
