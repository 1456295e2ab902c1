package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import io.verbsim.sdk.Explanation;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What explain says of stock programs that fail or hang, all on one cluster. */
@Tag("slow")
final class MistakesIT {
    @RegisterExtension
    static final StockRig RIG = new StockRig("mlx4,hns", false);

    /** The words that belong to each mistake, and to no other. */
    private static final Map<String, String> CAUSES = ImmutableMap.of(
            "wrong_rkey", "rkey 0x7654321 was never issued",
            "peer_in_init", "is in INIT",
            "answers_go_astray", "has dest_qp_num 999999",
            "peer_destroyed", "was destroyed");

    private static String program;

    @BeforeAll
    static void start() throws Exception {
        program = RIG.start().compile("mistakes");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            refused_posts           | wr_id 1, the length of the inline data is 1000; wr_id 2, num_sge is 40; wr_id 3, the send queue has no room; wr_id 4, the receive queue has no room
            large_queues            | max_inline_data is 1000; max_send_wr is 100000
            teardown_out_of_order   | ibv_destroy_cq on node-a in mistakes; ibv_dealloc_pd on node-a in mistakes
            addresses_of_infiniband | is_global; the dgid is all zeros
            wrong_rkey              | RDMA_WRITE with wr_id 4711 on node-a QP
            extended_poll           | RDMA_WRITE with wr_id 4712 on node-a QP
            """)
    void everyFailedCallGetsASentence(String mistake, String words) throws Exception {
        Running failing = RIG.on("node-a", program, mistake);
        failing.finish().succeeded();

        assertThat(explained(failing)).contains(Splitter.on("; ").split(words));
    }

    @ParameterizedTest
    @CsvSource({
        "no_receive, has no receive posted",
        "nothing_sent, has nothing to send",
        "unacknowledged_event, ibv_ack_cq_events"
    })
    void hangIsExplainedAlsoAfterTheProgramWasKilled(String mistake, String words) throws Exception {
        Running hanging = RIG.on("node-a", program, mistake);
        hanging.awaitLine("stuck");
        Servers.until(() -> explained(hanging).contains(words));

        hanging.terminate();

        Servers.until(() -> RIG.cluster().queuePairs("node-a").isEmpty());
        assertThat(explained(hanging)).contains(words).doesNotContain("failed");
    }

    /** Ten run at a time, and QP numbers come round again. */
    @Test
    void noExplanationCitesAnotherProgram() throws Exception {
        List<String> mistakes = List.copyOf(CAUSES.keySet());
        Random random = new Random(17);
        for (int batch = 0; batch < 10; batch++) {
            Map<Running, String> started = new HashMap<>();
            for (int index = 0; index < 10; index++) {
                String mistake = mistakes.get(random.nextInt(mistakes.size()));
                started.put(RIG.on(random.nextBoolean() ? "node-a" : "node-b", program, mistake), mistake);
            }
            for (Running failing : started.keySet()) {
                failing.finish().succeeded();
            }
            started.forEach((failing, mistake) -> {
                String text = explained(failing);
                assertThat(Maps.filterValues(CAUSES, text::contains).keySet())
                        .as(text)
                        .containsExactly(mistake);
                assertThat(text.replace(pidOf(failing), "")).doesNotContain("(pid ");
                assertThat(text.contains("999999")).as(text).isEqualTo(mistake.equals("answers_go_astray"));
            });
        }
    }

    @Test
    void qpsAndRegionsNameTheirProgram() throws Exception {
        Running hanging = RIG.on("node-b", program, "nothing_sent");
        hanging.awaitLine("stuck");

        assertThat(RIG.ask("qps node-b").succeeded()).contains("mistakes " + pidOf(hanging));
        assertThat(RIG.ask("regions node-b").succeeded())
                .contains("mistakes " + pidOf(hanging), "4096", "REMOTE_ATOMIC");
        hanging.terminate();
    }

    @Test
    void followPrintsWhatFailsLaterAndSinceLeavesOutWhatIsOld() throws Exception {
        Running earlier = RIG.on("node-b", program, "teardown_out_of_order");
        earlier.finish().succeeded();
        Servers.until(() -> !RIG.ask("explain node-b --since 1s").out().contains(pidOf(earlier)));
        assertThat(RIG.ask("explain node-b --since 1h").out()).contains(pidOf(earlier));
        Running follower = RIG.verbsim("explain node-b --follow --since 1h");
        while (!follower.awaitLine("").contains("ibv_dealloc_pd on node-b in mistakes " + pidOf(earlier))) {}

        Running later = RIG.on("node-b", program, "wrong_rkey");

        while (!follower.awaitLine("").contains(pidOf(later) + " failed with REM_ACCESS_ERR")) {}
        assertThat(follower.terminate().out())
                .containsOnlyOnce("ibv_dealloc_pd on node-b in mistakes " + pidOf(earlier));
    }

    @Test
    void envGivesAShellTheDevice() throws Exception {
        String variables = RIG.verbsim("env node-b").finish().succeeded();

        assertThat(RIG.run(List.of("sh", "-c", variables + "ibv_devices"))
                        .finish()
                        .succeeded())
                .contains("hns_0");
    }

    private static String pidOf(Running program) {
        return "(pid " + program.handle().pid() + ")";
    }

    private static String explained(Running program) {
        return RIG.cluster().diagnose().stream()
                .map(Explanation::text)
                .filter(text -> text.contains(pidOf(program)))
                .collect(Collectors.joining("\n"));
    }
}
