package io.verbsim.examples.manual;

import static io.verbsim.sdk.Access.LOCAL_WRITE;
import static io.verbsim.sdk.Access.REMOTE_ATOMIC;
import static io.verbsim.sdk.Access.REMOTE_READ;
import static io.verbsim.sdk.Access.REMOTE_WRITE;
import static io.verbsim.sdk.Completion.Status.REM_ACCESS_ERR;
import static io.verbsim.sdk.Completion.Status.RETRY_EXC_ERR;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.verbsim.sdk.AsyncEvent;
import io.verbsim.sdk.Buffer;
import io.verbsim.sdk.Capture;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.CompletionQueue;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.FastMapping;
import io.verbsim.sdk.FastRegion;
import io.verbsim.sdk.Fault;
import io.verbsim.sdk.FaultSpec;
import io.verbsim.sdk.Incident;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.RemoteAddress;
import io.verbsim.sdk.RequestFailedException;
import io.verbsim.sdk.SendRequest;
import io.verbsim.testkit.WithCluster;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The blocks that go on from a connected pair of QPs. */
@WithCluster(virtualTime = true, seed = 1)
final class ConnectedPairTest {
    private Cluster cluster;
    private Context b;
    private MemoryRegion result;
    private MemoryRegion counter;
    private MemoryRegion fourMib;
    private MemoryRegion target;
    private CompletionQueue cqA;
    private CompletionQueue cqB;
    private QueuePair qpA;
    private QueuePair qpB;
    private SendRequest write;

    @BeforeEach
    void connect(Cluster cluster, Context a, Context b) {
        this.cluster = cluster;
        this.b = b;
        result = a.allocPd().allocRegion(16, LOCAL_WRITE);
        counter = b.allocPd().allocRegion(16, LOCAL_WRITE, REMOTE_READ, REMOTE_ATOMIC);
        fourMib = result.pd().register(a.allocate(4 << 20));
        target = counter.pd().register(b.allocate(4 << 20), LOCAL_WRITE, REMOTE_WRITE);
        cqA = a.createCq(256);
        cqB = b.createCq(256);
        qpA = result.pd().createQp(QueuePair.Type.RC, cqA);
        qpB = counter.pd().createQp(QueuePair.Type.RC, cqB);
        QueuePair.connect(qpA, qpB);
        write = SendRequest.write(fourMib.sge(), target.remote(0));
    }

    @Test
    void fastRegisteredPagesTakeAWrite() {
        Buffer pages = b.allocate(3 * 4096);
        FastRegion region = counter.pd().allocFastRegion(16);
        FastMapping mapping = region.mapping()
                .page(pages, 8192)
                .page(pages, 0)
                .firstPageOffset(100)
                .access(LOCAL_WRITE, REMOTE_WRITE)
                .build();
        qpB.post(SendRequest.fastRegister(mapping));
        qpB.sendCq().await().orThrow();

        qpA.post(SendRequest.write(new byte[] {42}, mapping.remote(0)));
        assertEquals(42, pages.awaitChange(8192 + 100, 0, Duration.ofSeconds(1)));
        cqA.await().orThrow();
    }

    @Test
    void atomicsReturnTheOldValue() {
        RemoteAddress lock = counter.remote(0).plus(8);
        assertEquals(0, qpA.compareSwap(lock, 0, 7));
        assertEquals(7, qpA.compareSwap(lock, 0, 9));
        assertEquals(7, qpA.fetchAdd(lock, -7));

        assertEquals(0, counter.buffer().readLong(8));
    }

    @Test
    void readFillsPartOfARegion() {
        counter.buffer().writeLong(0, 42);
        qpA.execute(SendRequest.read(result.sge(8, 8), counter.remote(0)));
        assertEquals(42, result.buffer().readLong(8));
    }

    @Test
    void partitionFailsARequestAndReconnectingMendsIt() {
        try (Fault split = cluster.faults().add(FaultSpec.partition("node-a"))) {
            assertThrows(RequestFailedException.class, () -> qpA.fetchAdd(counter.remote(0), 1));
        }
        QueuePair.reconnect(qpA, qpB);
        assertEquals(0, qpA.fetchAdd(counter.remote(0), 1));
    }

    @Test
    void delayLengthensTheRoundTrip() {
        SendRequest add = SendRequest.fetchAdd(result.sge(0, 8), counter.remote(0), 1);
        Instant before = qpA.execute(add).timestamp();
        try (Fault slow =
                cluster.faults().add(FaultSpec.delay(Duration.ofMillis(5)).from("node-b"))) {
            assertEquals(
                    5, Duration.between(before, qpA.execute(add).timestamp()).toMillis());
        }
    }

    @Test
    void submitsKeepTheQueueFull() {
        SendRequest add = SendRequest.fetchAdd(result.sge(0, 8), counter.remote(0), 1);
        counter.buffer().writeLong(0, 0);
        for (int posted = 0, finished = 0; finished < 10_000; ) {
            while (posted < 10_000 && posted - finished < qpA.maxSendWr()) qpA.submit(add.id(posted++));
            finished += cqA.poll(64, Duration.ofSeconds(1)).size();
        }
        assertEquals(10_000, counter.buffer().readLong(0));
    }

    @Test
    void lossyWriteArrives() {
        try (Fault lossy = cluster.faults()
                .add(FaultSpec.drop().from("node-a").opcode("RDMA_WRITE").probability(0.01))) {
            qpA.post(write);
            cqA.await().orThrow();
            assertTrue(lossy.hits() > 0);
        }
    }

    @Test
    void cutLinkFailsAWrite() {
        try (Fault cut = cluster.faults().add(FaultSpec.linkDown().link("node-b:switch"))) {
            qpA.post(write);
            assertEquals(RETRY_EXC_ERR, cqA.await().status());
        }

        assertThat(b.asyncEvents().await(2, Duration.ofSeconds(1)))
                .extracting(AsyncEvent::type)
                .containsExactly(AsyncEvent.Type.PORT_ERR, AsyncEvent.Type.PORT_ACTIVE);
    }

    @Test
    void explanationHasTheCode() {
        cluster.faults().add(FaultSpec.linkDown().node("node-b"));
        qpA.post(write);

        Completion done = cqA.await(Duration.ofSeconds(5));
        assertThat(cluster.explain(done).incidents()).extracting(Incident::code).contains("LINK_DOWN");
    }

    @Test
    void atomicWhoseAcknowledgeIsLostRunsOnce() {
        counter.buffer().writeLong(0, 7);

        try (Fault drop = cluster.faults()
                .add(FaultSpec.drop().opcode("ATOMIC_ACKNOWLEDGE").nth(1))) {
            qpA.post(SendRequest.fetchAdd(result.sge(0, 8), counter.remote(0), 1));
            cqA.await().orThrow();
        }

        assertEquals(7, result.buffer().readLong(0));
        assertEquals(8, counter.buffer().readLong(0));
    }

    @Test
    void lateWriteMeetsAChangedKey() {
        FastRegion region = counter.pd().allocFastRegion(1);
        Buffer buffer = b.allocate(8);
        byte[] data = {42};

        FastMapping old = region.map(buffer, LOCAL_WRITE, REMOTE_WRITE).tag(1);
        qpB.post(SendRequest.fastRegister(old));
        cqB.await();

        try (Fault hold = cluster.faults().add(FaultSpec.hold().opcode("RDMA_WRITE"))) {
            qpA.post(SendRequest.write(data, old.remote(0)));
            hold.awaitHits(1, Duration.ofSeconds(5));
            qpB.post(SendRequest.localInvalidate(old.rkey()), SendRequest.fastRegister(old.tag(2)));
            cqB.await(2, Duration.ofSeconds(5));
            hold.release();
            assertEquals(REM_ACCESS_ERR, cqA.await().status());
        }

        assertEquals(0, buffer.readLong(0));
    }

    @Test
    void writeSurvivesTheLossOfEvery256thPacket() {
        fourMib.buffer().writeLong(255 * 4096, 42);

        try (Fault loss = cluster.faults().add(FaultSpec.drop().every(256))) {
            qpA.post(SendRequest.write(fourMib.sge(), target.remote(0)));
            cqA.await().orThrow();
        }

        assertEquals(42, target.buffer().readLong(255 * 4096));
    }

    @Test
    void captureHoldsTheWholeWrite(@TempDir Path folder) {
        try (Capture capture = cluster.captures().start(folder.resolve("write.pcapng"))) {
            qpA.post(write);
            cqA.await(Duration.ofSeconds(1));
        }

        assertThat(folder.resolve("write.pcapng").toFile()).size().isGreaterThan(4 << 20);
    }
}
