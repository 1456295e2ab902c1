package io.verbsim.testkit.pairs;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.hash.HashCode;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.LinkLayer;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QueuePair;
import io.verbsim.testkit.Cables;
import io.verbsim.testkit.TestCluster;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Random mixes of RC operations, both ways on two connections at once, under every kind of fault. */
class ReliablePropertyTest {
    private static final int ROUNDS = 6;

    static Stream<Arguments> cases() {
        return Pairing.seeded(4);
    }

    @ParameterizedTest(name = "{0}, seed {1}")
    @MethodSource("cases")
    @Execution(ExecutionMode.CONCURRENT)
    @Tag("slow")
    void dataIsRightAndEachRequestCompletesOnceAndInOrder(Pairing pairing, long seed) {
        // The relay has no part in RC, and would copy every buffer that the test reads or writes.
        pairing.run(seed, true, cluster -> mix(pairing, cluster, true, false));
    }

    @ParameterizedTest
    @MethodSource("io.verbsim.testkit.pairs.Pairing#all")
    void oneSeedGivesTheSameFramesAndTimesAndAnotherDoesNot(Pairing pairing) {
        HashCode first = mix(pairing, 1);
        assertThat(mix(pairing, 1)).isEqualTo(first);
        assertThat(mix(pairing, 2)).isNotEqualTo(first);
    }

    static Stream<Arguments> awkwardCases() {
        return Pairing.seeded(2);
    }

    /** The mix is correct, so neither the timing nor the checker may make it fail. Its ACK timeout is 1 ms, far below the delays. */
    @ParameterizedTest(name = "{0}, seed {1}")
    @MethodSource("awkwardCases")
    @Tag("slow")
    void awkwardTimingChangesNoResultAndTheCheckerFindsNoError(Pairing pairing, long seed) {
        try (TestCluster cluster =
                pairing.builder(seed).check(true).awkwardTiming(true).start()) {
            mix(pairing, cluster, false, false);
        }
    }

    /** Returns a digest of every frame and every completion time. */
    private static HashCode mix(Pairing pairing, long seed) {
        return pairing.run(seed, cluster -> mix(pairing, cluster, true, true));
    }

    private static HashCode mix(Pairing pairing, TestCluster cluster, boolean stormy, boolean recordsFrames) {
        SplittableRandom random = new SplittableRandom(cluster.seed());
        Context a = cluster.open("node-a");
        Context b = cluster.open("node-b");
        List<RcEnd> ends = Stream.of(a, b, a, b)
                .map(context -> new RcEnd(pairing, context, random))
                .toList();
        connect(pairing, ends.get(0), ends.get(1), random);
        connect(pairing, ends.get(2), ends.get(3), random);
        Weather weather = Weather.stormy(random.nextLong());
        weather.recordsFrames = recordsFrames;
        Cables.tap(cluster, stormy ? weather : null);

        List<RcRound> rounds = List.of();
        for (int i = 0; i < ROUNDS; i++) {
            rounds = IntStream.range(0, ends.size())
                    .mapToObj(end -> new RcRound(ends.get(end), ends.get(end ^ 1), random))
                    .toList();
            // iWARP has no RNR retry, so there no receive may be late.
            int early = pairing.iwarp() ? rounds.size() : random.nextInt(rounds.size() + 1);
            rounds.subList(0, early).forEach(RcRound::postReceives);
            ends.forEach(end -> end.context.flush());
            rounds.forEach(RcRound::postSends);
            cluster.sleep(Duration.ofNanos(random.nextInt(300_000)));
            rounds.subList(early, rounds.size()).forEach(RcRound::postReceives);
            rounds.forEach(round -> round.check(cluster.client())
                    .forEach(time ->
                            weather.history.putLong(time.getEpochSecond()).putInt(time.getNano())));
            rounds.forEach(RcRound::revoke);
        }

        // Stray copies that are still on their way must change nothing.
        cluster.sleep(Duration.ofSeconds(1));
        rounds.forEach(round -> round.checkMemory(true));
        for (RcEnd end : ends) {
            assertThat(end.sendCq.poll()).isEmpty();
            assertThat(end.receiveCq.poll()).isEmpty();
            assertThat(end.qp.state()).isEqualTo(QueuePair.State.RTS);
        }
        assertThat(weather.faults > 20).isEqualTo(stormy);
        Cables.tap(cluster, null);
        return weather.history.hash();
    }

    private static void connect(Pairing pairing, RcEnd one, RcEnd other, SplittableRandom random) {
        int depth = random.nextInt(
                1,
                1
                        + Math.min(
                                one.context.device().maxQpRdAtomic(),
                                other.context.device().maxQpRdAtomic()));
        pairing.connect(
                one.qp,
                other.qp,
                QpAttributes.none()
                        .pathMtu(256 << random.nextInt(5))
                        .sendPsn(0xff_ffff - random.nextInt(500))
                        .maxRdAtomic(depth)
                        .maxDestRdAtomic(depth)
                        .timeout(8)
                        .minRnrTimer(random.nextInt(1, 8)));
    }

    /** Seeds in which one frame is chosen for corruption on both of its cables. */
    @ParameterizedTest
    @ValueSource(longs = {5688, 5983, 6500, 6982, 7365, 9046})
    @Tag("slow")
    void iwarpOutlastsAFrameThatMeetsTwoFaults(long seed) {
        mix(new Pairing("cxgb3", "cxgb3", LinkLayer.ETHERNET, true), seed);
    }
}
