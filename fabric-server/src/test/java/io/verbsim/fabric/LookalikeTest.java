package io.verbsim.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.verbsim.fabric.forwarding.DropCause;
import io.verbsim.fabric.topology.FabricFile;
import io.verbsim.fabric.topology.FabricReader;
import io.verbsim.wire.AddressVector;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A frame that differs from the one before it in one bit of its headers goes where it would have gone alone. */
final class LookalikeTest {

    private static final int HEADERS_LENGTH = 54;
    private static final String FABRIC = "{version: 1, leaf_spine: {spines: 2, leaves: 2, hosts_per_leaf: 2}}";

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 7})
    void earlierFrameDecidesNothing(int bit) {
        List<String> alone = fates(bit, 204);

        assertThat(fates(bit, 200)).isEqualTo(alone);
        assertThat(Set.copyOf(alone)).hasSizeGreaterThan(2);
    }

    /** For each changed frame: who has got it, or why it was dropped. */
    private static List<String> fates(int bit, int earlierPayload) {
        FabricFile file = new FabricReader(Map.of()).parse("f", FABRIC);
        try (TestFabric fabric = new TestFabric(
                TestFabric.Time.VIRTUAL, FabricServer.Settings.anyPorts().with(Optional.of(file)))) {
            List<FakeAgent> agents = Stream.of("node-a", "node-b", "node-c", "node-d")
                    .map(fabric::join)
                    .toList();
            FakeAgent a = agents.get(0);
            AddressVector route = FakeAgent.route(agents.get(2).address().ipv4());
            route.udpSourcePort = 50_000;
            List<String> fates = new ArrayList<>();
            for (int at = 0; at < HEADERS_LENGTH; at++) {
                a.send(FakeAgent.frame(a.address(), route, 72, 1, earlierPayload), 1);
                fabric.pass(Duration.ofMillis(1));
                long[] before = counts(fabric, agents);
                byte[] changed = FakeAgent.frame(a.address(), route, 72, 1, 200).toByteArray();
                changed[at] ^= (byte) (1 << bit);
                a.send(ByteString.copyFrom(changed), 1);
                fabric.pass(Duration.ofMillis(1));
                long[] after = counts(fabric, agents);
                Arrays.setAll(after, index -> after[index] - before[index]);
                fates.add(Arrays.toString(after));
            }
            return fates;
        }
    }

    private static long[] counts(TestFabric fabric, List<FakeAgent> agents) {
        return LongStream.concat(
                        agents.stream().mapToLong(agent -> agent.frames.size()),
                        Arrays.stream(DropCause.values()).mapToLong(fabric::counted))
                .toArray();
    }
}
