package io.verbsim.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.verbsim.fabric.forwarding.DropCause;
import io.verbsim.fabric.topology.FabricFile;
import io.verbsim.fabric.topology.FabricReader;
import io.verbsim.v1.IncidentRecord;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

final class InFlightLimitTest {
    private static final long MIB = 1 << 20;
    private static final int NOBODY = 0x0a000063;
    private static final int PAYLOAD = 8192;

    private TestFabric fabric;

    @AfterEach
    void stop() {
        fabric.close();
    }

    @Test
    void fabricThatHolds256MebibytesStopsReadingUntilThoseHaveArrived() {
        start("{version: 1, defaults: {latency: 1s}, hosts: [a, b]}");
        long sent = flood(fabric.join("a"), NOBODY, 260);

        fabric.pass(Duration.ofMillis(1500));
        long first = fabric.counted(DropCause.UNKNOWN_DESTINATION);
        fabric.pass(Duration.ofSeconds(1));

        // The objects around a frame's bytes count too.
        assertThat(first * PAYLOAD).isBetween(240 * MIB, 256 * MIB);
        assertThat(fabric.counted(DropCause.UNKNOWN_DESTINATION)).isEqualTo(sent);
        assertThat(fabric.counted(DropCause.TOO_MUCH_IN_FLIGHT)).isZero();
    }

    @Test
    void linkWithABufferDropsOnceTheFabricIsFull() {
        start("""
                version: 1
                hosts: [a, b]
                switches: [s]
                links: [[a, s], {between: [s, b], rate: 1Mbps, buffer: 256MiB}]""");
        FakeAgent a = fabric.join("a");
        long sent = flood(a, fabric.join("b").address().ipv4(), 260);

        assertThat((sent - fabric.counted(DropCause.TOO_MUCH_IN_FLIGHT)) * PAYLOAD)
                .isBetween(240 * MIB, 256 * MIB);
        assertThat(a.holds).isEmpty();
        assertThat(fabric.incidents())
                .map(IncidentRecord::getSentence)
                .contains("link s:b could take no more, since the fabric already holds 256 MiB of frames");
    }

    private void start(String text) {
        FabricFile file = new FabricReader(Map.of()).parse("f", text);
        fabric = new TestFabric(
                TestFabric.Time.VIRTUAL, FabricServer.Settings.anyPorts().with(Optional.of(file)));
    }

    private long flood(FakeAgent from, int to, int mebibytes) {
        ByteString large = FakeAgent.frame(from.address(), FakeAgent.route(to), 72, 1, PAYLOAD);
        int perBurst = (int) (MIB / PAYLOAD);
        for (int burst = 0; burst < mebibytes; burst++) {
            from.send(large, perBurst);
            fabric.pass(Duration.ofNanos(1000));
        }
        return (long) mebibytes * perBurst;
    }
}
