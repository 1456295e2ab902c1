package io.verbsim.examples.kv;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.verbsim.sdk.Completion;
import io.verbsim.sdk.Fault;
import io.verbsim.sdk.FaultSpec;
import io.verbsim.sdk.Incident;
import io.verbsim.sdk.RequestFailedException;
import io.verbsim.sdk.UnavailableException;
import io.verbsim.testkit.Task;
import io.verbsim.testkit.TestCluster;
import io.verbsim.testkit.WithCluster;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The server is on node-a, and a client on each of node-b and node-c. */
@WithCluster(
        devices = {"mlx4", "hns"},
        fabric = "{version: 1, hosts: [node-a, node-b, node-c], defaults: {latency: 1ms}}",
        virtualTime = true,
        seed = 1)
final class KvStoreTest {
    private TestCluster cluster;
    private KvServer server;
    private Task<?> serving;
    private KvClient b;
    private KvClient c;

    @BeforeEach
    void start(TestCluster cluster) {
        this.cluster = cluster;
        server = new KvServer(cluster.open("node-a"));
        serving = cluster.spawn("server", server::serve);
        b = new KvClient(cluster.open("node-b"), "node-a", Duration.ofSeconds(5));
        c = new KvClient(cluster.open("node-c"), "node-a", Duration.ofSeconds(5));
    }

    @Test
    @WithCluster(nodes = 3)
    void keysOfOneSlotKeepTheirOwnValuesInRealTime() {
        assertEquals("Aa".hashCode(), "BB".hashCode());
        b.put("Aa", "first");
        assertEquals(Optional.empty(), c.get("BB"));
        c.put("BB", "second");
        c.put("Aa", "third");

        assertEquals(Optional.of("third"), b.get("Aa"));
        assertEquals(Optional.of("second"), b.get("BB"));
    }

    @Test
    void refusedUpdateLeavesTheValueAndNoLock() {
        b.put("key", "old");

        assertThrows(IllegalArgumentException.class, () -> b.put("key", "x".repeat(Slot.COPY_BYTES)));

        c.update("key", old -> old.orElseThrow() + "er");
        assertEquals(Optional.of("older"), b.get("key"));
    }

    @Test
    void noUpdateIsLostUnderLoss() {
        Fault loss = cluster.client().faults().add(FaultSpec.drop().probability(0.05));

        List<Task<Void>> writers = List.of(cluster.spawn("b", () -> count(b)), cluster.spawn("c", () -> count(c)));
        writers.forEach(Task::join);

        assertEquals(Optional.of("100"), b.get("counter"));
        assertTrue(loss.hits() > 50);
    }

    private static void count(KvClient client) {
        for (int i = 0; i < 50; i++) {
            client.update("counter", old -> Integer.toString(Integer.parseInt(old.orElse("0")) + 1));
        }
    }

    @Test
    void lateReadNeverSeesAValueThatIsNotCommitted() {
        b.put("key", "first");
        Fault lateRead = cluster.client()
                .faults()
                .add(FaultSpec.hold().from("node-c").nth(2).times(100));
        Task<Optional<String>> reader = cluster.spawn("reader", () -> c.get("key"));
        lateRead.awaitHits(1, Duration.ofSeconds(1));

        b.put("key", "second");
        Fault lateUnlock = holdTheUnlockOfNodeB();
        Task<Void> writer = cluster.spawn("writer", () -> b.put("key", "third"));
        lateUnlock.awaitHits(1, Duration.ofSeconds(1));
        lateRead.close();

        assertEquals(Optional.of("second"), reader.join());
        lateUnlock.close();
        writer.join();
    }

    @Test
    void deadWriterBlocksNoReaderAndIsEvicted() {
        b.put("key", "old");
        Fault lateUnlock = holdTheUnlockOfNodeB();
        Task<?> writer =
                cluster.spawn("writer", () -> assertThrows(UnavailableException.class, () -> b.put("key", "lost")));
        lateUnlock.awaitHits(1, Duration.ofSeconds(1));
        cluster.kill("node-b");
        writer.join();

        assertEquals(Optional.of("old"), c.get("key"));
        LockedException locked = assertThrows(LockedException.class, () -> c.put("key", "new"));
        server.evict(locked.owner());
        lateUnlock.close();

        assertEquals(Optional.of("old"), c.get("key"));
        c.put("key", "new");
        assertEquals(Optional.of("new"), c.get("key"));
    }

    @Test
    void deadServerFailsAGetAndIsNamedAsTheCause() {
        cluster.kill("node-a");
        assertThrows(UnavailableException.class, serving::join);

        Completion failed =
                assertThrows(RequestFailedException.class, () -> b.get("key")).completion();

        assertEquals(Completion.Status.RETRY_EXC_ERR, failed.status());
        assertTrue(cluster.client().explain(failed).incidents().stream()
                .map(Incident::code)
                .anyMatch("DESTINATION_DOWN"::equals));
    }

    private Fault holdTheUnlockOfNodeB() {
        return cluster.client().faults().add(FaultSpec.hold().from("node-b").opcode("MASKED_FETCH_ADD"));
    }
}
