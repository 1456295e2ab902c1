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
    private static final FabricFile LONG_LINKS =
            new FabricReader(Map.of()).parse("f", "{version: 1, defaults: {latency: 1s}, hosts: [a, b]}");

    private final TestFabric fabric = new TestFabric(
            TestFabric.Time.VIRTUAL, FabricServer.Settings.anyPorts().with(Optional.of(LONG_LINKS)));

    @AfterEach
    void stop() {
        fabric.close();
    }

    @Test
    void linksTogetherHold256MebibytesAndTakeMoreOnceThoseHaveArrived() {
        FakeAgent a = fabric.join("a");
        FakeAgent b = fabric.join("b");
        ByteString large = FakeAgent.frame(a.address(), FakeAgent.route(NOBODY), 72, 1, 8192);
        int bursts = 260;
        int perBurst = (int) (MIB / large.size());

        for (int burst = 0; burst < bursts; burst++) {
            a.send(large, perBurst);
            fabric.pass(Duration.ofNanos(1000));
        }
        long taken = (long) bursts * perBurst - fabric.counted(DropCause.TOO_MUCH_IN_FLIGHT);
        b.send(FakeAgent.route(a.address().ipv4()), 72, 1);
        fabric.pass(Duration.ofSeconds(2));
        ByteString later = b.send(FakeAgent.route(a.address().ipv4()), 72, 2);
        fabric.pass(Duration.ofSeconds(3));

        // The objects around a frame's bytes count too.
        assertThat(taken * large.size()).isBetween(248 * MIB, 256 * MIB);
        assertThat(fabric.counted(DropCause.UNKNOWN_DESTINATION)).isEqualTo(taken);
        assertThat(fabric.incidents())
                .map(IncidentRecord::getSentence)
                .contains("link b:switch could take no more, since the fabric's links already hold 256 MiB of frames");
        assertThat(a.frames).containsExactly(later);
    }
}
