package io.verbsim.cli;

import static io.verbsim.cli.Servers.FABRIC;
import static io.verbsim.cli.Servers.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.FaultSpec;
import io.verbsim.sdk.PortInfo;
import io.verbsim.sdk.UnavailableException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What the others see of a {@code kill -9}. */
@Tag("slow")
final class KillsIT {
    @RegisterExtension
    final Servers servers = new Servers();

    @Test
    void restartedFabricLosesAndRepeatsNoFetchAddAndMovesNoNode() throws Exception {
        servers.start("a", "b", "late");
        Cluster direct = servers.connect(true);
        List<String> before = activeNodes(direct);
        Adder adder = new Adder(direct, "a", "b", Adder.PATIENT);
        Future<Completion> relayedWait = waitOn(new Adder(servers.connect(false), "a", "b", Adder.PATIENT));
        // Answers die with the fabric, so that requests which were carried out are sent again.
        direct.faults().addLasting(FaultSpec.delay(Duration.ofMillis(200)).from("b"));
        adder.post(Adder.DEPTH);
        until(() -> adder.counter.buffer().readLong(0) >= 40);

        servers.kill(FABRIC);

        assertThat(adder.counter.buffer().readLong(0)).isLessThan(Adder.DEPTH);
        assertLost(relayedWait, "b");
        servers.signal("STOP", "late");
        servers.launchAgent("new");
        servers.process("new").awaitListening();
        servers.startFabric();
        adder.assertEachAddedOnce();
        assertThat(servers.metric("a", "verbsim_retransmits_total")).isPositive();
        servers.process("new").awaitLine("ready");
        servers.signal("CONT", "late");
        until(() -> activeNodes(direct).size() == 4);
        assertThat(activeNodes(direct)).containsAll(before);
        new Adder(servers.connect(false), "new", "late", Adder.PATIENT).add(10);
    }

    @Test
    void killedAgentFailsItsPeersAndClientsAndFreesItsName() throws Exception {
        servers.start("a", "b");
        Cluster relayed = servers.connect(false);
        List<String> before = activeNodes(relayed);
        List<Adder> adders = List.of(
                new Adder(relayed, "a", "b", Adder.HASTY), new Adder(servers.connect(true), "a", "b", Adder.HASTY));
        List<Future<Completion>> waits = adders.stream().map(KillsIT::waitOn).toList();

        servers.kill("b");

        adders.forEach(adder -> adder.post(2));
        waits.forEach(wait -> assertLost(wait, "b"));
        for (Adder adder : adders) {
            List<Completion> ends = adder.awaitAll();
            assertThat(ends)
                    .map(Completion::status)
                    .containsExactly(Completion.Status.RETRY_EXC_ERR, Completion.Status.WR_FLUSH_ERR);
            assertThat(relayed.explain(ends.get(0)).toString()).contains("a sent to b, which is down");
            assertThatThrownBy(() -> adder.counter.buffer().readLong(0)).isInstanceOf(UnavailableException.class);
        }
        assertThatThrownBy(() -> relayed.open("b")).hasMessageContaining("b is down");
        servers.launchAgent("b");
        servers.awaitReady("b");
        assertThat(activeNodes(relayed)).isEqualTo(before);
        new Adder(relayed, "a", "b", Adder.PATIENT).add(10);
    }

    @Test
    void killedClientsLeaveNothingBehind() throws Exception {
        servers.start("a", "b");
        double idleBytes = total("verbsim_memory_used_bytes");
        String perf = "perf send_bw -R -D 600 -t 1 --from a --to b";
        servers.launch("direct", perf);
        servers.launch("relayed", perf + " --relay");
        assertThat(servers.process("direct").awaitLine(" Nodes")).contains("straight to their agents");
        assertThat(servers.process("relayed").awaitLine(" Nodes")).contains("relay");
        until(() -> total("verbsim_resources{kind=\"qp\"") == 4);
        assertThat(total("verbsim_memory_used_bytes")).isGreaterThan(idleBytes);

        servers.kill("direct");
        servers.kill("relayed");

        until(() -> total("verbsim_resources") == 0 && total("verbsim_memory_used_bytes") == idleBytes);
    }

    private double total(String metric) throws Exception {
        return servers.metric("a", metric) + servers.metric("b", metric);
    }

    /** A wait on the responder that has no deadline, and that no completion will end. */
    private static Future<Completion> waitOn(Adder adder) {
        FutureTask<Completion> wait =
                new FutureTask<>(() -> adder.responder.receiveCq().await());
        new Thread(wait).start();
        return wait;
    }

    private static void assertLost(Future<Completion> wait, String node) {
        assertThatThrownBy(wait::get)
                .cause()
                .isInstanceOf(UnavailableException.class)
                .hasMessageStartingWith("The context on " + node + " is lost: its stream to 127.0.0.1:");
    }

    private static List<String> activeNodes(Cluster cluster) {
        return cluster.nodes().stream()
                .filter(node -> node.state() == PortInfo.State.ACTIVE)
                .map(node -> node.name() + " " + node.gid() + " " + node.guid())
                .toList();
    }
}
