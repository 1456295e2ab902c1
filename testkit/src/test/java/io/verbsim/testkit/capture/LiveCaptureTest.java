package io.verbsim.testkit.capture;

import static io.verbsim.sdk.CaptureOptions.defaults;
import static io.verbsim.testkit.Peer.SOON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbsim.sdk.Capture;
import io.verbsim.sdk.CaptureSummary;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.UnavailableException;
import io.verbsim.testkit.TestCluster;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Captures whose readers are slow or gone, on real sockets. */
class LiveCaptureTest {
    private final TestCluster cluster = TestCluster.builder().start();

    /** Takes the head of the file, and then nothing until it is opened. */
    private static final class Gate extends ByteArrayOutputStream {
        final Semaphore writes = new Semaphore(1);

        @Override
        public void flush() {
            writes.acquireUninterruptibly();
        }

        void open() {
            writes.release(Integer.MAX_VALUE);
        }
    }

    @AfterEach
    void stop() {
        cluster.close();
    }

    @Test
    void stalledReaderHoldsUpNothingAndIsToldWhatItMissed() {
        Gate gate = new Gate();
        Capture stalled = cluster.client().captures().start(gate, defaults());
        Traffic.writeMebibytes(cluster.client(), 48);
        long delivered = cluster.client().counters().stream()
                .filter(counters -> counters.from().equals(Optional.of("switch")))
                .mapToLong(counters -> counters.values().getOrDefault("port_xmit_packets", 0L))
                .sum();
        gate.open();
        CaptureSummary summary = stalled.stop();
        Pcapng file = new Pcapng(gate.toByteArray());

        // The fabric keeps 16 MiB, and HTTP/2 lets 8 MiB wait in the client.
        assertThat(gate.size()).isBetween(16 << 20, 26 << 20);
        assertThat(summary.frames()).isEqualTo(file.packets.size());
        assertThat(summary.missed()).isEqualTo(file.missed).isEqualTo(delivered - summary.frames());
        assertThat(file.received).isEqualTo(delivered);
    }

    @Test
    void stopGivesUpOnAReaderThatTakesNothing() {
        Gate gate = new Gate();
        try (Cluster impatient = Cluster.builder(cluster.address())
                .timeout(Duration.ofSeconds(1))
                .connect()) {
            Capture stalled = impatient.captures().start(gate, defaults());

            assertThatThrownBy(stalled::stop).hasMessage("Waited 1 s in vain for the end of a capture.");
        } finally {
            gate.open();
        }
    }

    @Test
    void closedPipeEndsTheCaptureWithoutAFailure() throws IOException {
        Pipe pipe = Pipe.open();
        try (Pipe.SinkChannel sink = pipe.sink()) {
            Capture capture = cluster.client().captures().start(Channels.newOutputStream(sink), defaults());
            pipe.source().close();
            Traffic.write(cluster, "node-a", "node-b");

            assertThat(capture.await(SOON).frames()).isBetween(1L, 2L);
        }
    }

    @Test
    void lostFabricIsAFailureThatLeavesAReadableFile() {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        try (Cluster other = Cluster.connect(cluster.address())) {
            Capture capture = other.captures().start(out, defaults());
            Traffic.writeMebibytes(cluster.client(), 2);
            cluster.close();

            assertThatThrownBy(() -> capture.await(SOON))
                    .isInstanceOf(UnavailableException.class)
                    .hasMessageStartingWith("The capture lost the fabric at " + cluster.address());
        }
        assertThat(new Pcapng(out.toByteArray()).packets).isNotEmpty();
    }
}
