package io.verbsim.testkit.fault;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbsim.sdk.Fault;
import io.verbsim.sdk.FaultSpec;
import io.verbsim.testkit.TestCluster;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Faults that begin later, and end by themselves. */
final class WindowTest {
    private static final Duration MINUTE = Duration.ofMinutes(1);

    private final Datagrams net = new Datagrams();

    @AfterEach
    void stop() {
        net.close();
    }

    @Test
    void windowOfPacketsCountsTheMatchingOnes() {
        net.faults.add(FaultSpec.drop().to("node-b").startPackets(2).durationPackets(3));

        assertThat(net.exchange("node-a", "node-c", 4)).containsExactly(1, 2, 3, 4);
        assertThat(net.exchange("node-a", "node-b", 7)).containsExactly(1, 2, 6, 7);
    }

    @Test
    void triggersCountFromTheStart() {
        assertThat(net.under(FaultSpec.drop().startPackets(3).nth(2), 6)).containsExactly(1, 2, 3, 4, 6);
    }

    static Stream<FaultSpec> losses() {
        return Stream.of(FaultSpec.drop(), FaultSpec.linkDown().node("node-b"), FaultSpec.partition("node-a"));
    }

    @ParameterizedTest
    @MethodSource("losses")
    void windowOfTimeOpensAndCloses(FaultSpec loss) {
        Fault fault = net.faults.add(loss.start(MINUTE).duration(MINUTE));

        assertThat(net.exchange("node-a", "node-b", 2)).hasSize(2);
        assertThat(fault.status().description()).endsWith("(not started yet)");
        net.cluster.sleep(MINUTE);
        assertThat(net.exchange("node-a", "node-b", 2)).isEmpty();
        net.cluster.sleep(MINUTE);
        assertThat(net.exchange("node-a", "node-b", 2)).hasSize(2);
        assertThat(fault.status().description()).endsWith("(over)");
    }

    @ParameterizedTest
    @MethodSource("losses")
    void startByPacketsGoesWithADurationInTime(FaultSpec loss) {
        net.faults.add(loss.startPackets(2).duration(MINUTE));

        assertThat(net.exchange("node-a", "node-b", 2)).hasSize(2);
        assertThat(net.exchange("node-a", "node-b", 2)).isEmpty();
        net.cluster.sleep(MINUTE);
        assertThat(net.exchange("node-a", "node-b", 2)).hasSize(2);
    }

    @Test
    void holdLetsItsFramesGoWhenItIsOver() {
        net.faults.add(FaultSpec.hold().duration(MINUTE));

        assertThat(net.exchange("node-a", "node-b", 3)).isEmpty();
        net.cluster.sleep(MINUTE);
        assertThat(net.numbers("node-b")).containsExactly(1, 2, 3);
    }

    @Test
    void faultThatIsRemovedEarlyNeverStarts() {
        net.faults.add(FaultSpec.linkDown().node("node-b").start(MINUTE)).close();
        net.cluster.sleep(MINUTE.multipliedBy(2));

        assertThat(net.exchange("node-a", "node-b", 2)).hasSize(2);
    }

    @Test
    void fabricFileTakesAWindow() {
        try (Datagrams filed = new Datagrams(TestCluster.builder().fabric("""
                version: 1
                switches: [only]
                hosts: [node-a, node-b]
                links: [[node-a, only], [node-b, only]]
                faults:
                  - {action: drop, start_packets: 1, duration_packets: 1}
                  - {action: drop, start: 60s, duration: 60s}
                """))) {
            assertThat(filed.exchange("node-a", "node-b", 3)).containsExactly(1, 3);
            filed.cluster.sleep(MINUTE);
            assertThat(filed.exchange("node-a", "node-b", 3)).isEmpty();
        }
    }

    @Test
    void startInTimeAndInPacketsIsRefused() {
        assertThatThrownBy(() -> net.faults.add(FaultSpec.drop().start(MINUTE).startPackets(1)))
                .hasMessageContaining("start_packets");
    }
}
