package io.verbsim.testkit.pairs;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.agent.device.Devices;
import io.verbsim.sdk.Access;
import io.verbsim.sdk.Connection;
import io.verbsim.sdk.ConnectionOptions;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.LinkLayer;
import io.verbsim.sdk.Listener;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.TransportType;
import io.verbsim.testkit.NodeSpec;
import io.verbsim.testkit.TestCluster;
import java.util.List;
import java.util.function.Function;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.provider.Arguments;
import org.opentest4j.TestAbortedException;

/** Two nodes and how they are connected. */
record Pairing(String first, String second, LinkLayer linkLayer, boolean iwarp) {
    static Stream<Pairing> all() {
        List<String> devices = Devices.names();
        return Stream.concat(
                devices.stream()
                        .flatMap(first ->
                                devices.stream().map(second -> new Pairing(first, second, LinkLayer.ETHERNET, false))),
                Stream.of(
                        new Pairing("mlx4", "mlx4", LinkLayer.INFINIBAND, false),
                        new Pairing("cxgb3", "cxgb3", LinkLayer.ETHERNET, true)));
    }

    /** Each pairing with each of the first seeds, or only with the seed of {@code -Dverbsim.seed}. */
    static Stream<Arguments> seeded(int seeds) {
        Long replayed = Long.getLong("verbsim.seed");
        return all().flatMap(pairing -> (replayed == null
                        ? LongStream.rangeClosed(1, Integer.getInteger("verbsim.seeds", seeds))
                        : LongStream.of(replayed))
                .mapToObj(seed -> Arguments.of(pairing, seed)));
    }

    TestCluster start(long seed) {
        return builder(seed).start();
    }

    TestCluster.Builder builder(long seed) {
        return TestCluster.builder()
                .node(NodeSpec.of(first).linkLayer(linkLayer))
                .node(NodeSpec.of(second).linkLayer(linkLayer))
                .virtualTime(true)
                .seed(seed);
    }

    /** Of the attributes, iWARP has only the read depth. */
    void connect(QueuePair from, QueuePair to, QpAttributes attributes) {
        if (!iwarp) {
            QueuePair.connect(from, to, attributes);
            return;
        }
        ConnectionOptions options = attributes.maxRdAtomic().stream()
                .mapToObj(depth ->
                        ConnectionOptions.defaults().initiatorDepth(depth).responderResources(depth))
                .findAny()
                .orElse(ConnectionOptions.defaults());
        Context passive = to.pd().context();
        try (Listener listener = passive.listen(0)) {
            Connection active = from.startConnect(passive.node(), listener.port(), options);
            listener.await(Bed.SOON).accept(to);
            active.awaitEstablished();
        }
        assertThat(from.transport()).isEqualTo(TransportType.IWARP);
    }

    /** On iWARP the answer to a read is a write. */
    Access[] readSinkRights() {
        return iwarp ? new Access[] {Access.LOCAL_WRITE, Access.REMOTE_WRITE} : new Access[] {Access.LOCAL_WRITE};
    }

    /** Runs a test on a new cluster in virtual time. A failure names its seed. */
    <T> T run(long seed, Function<TestCluster, T> test) {
        return run(seed, false, test);
    }

    /** @param direct see {@link TestCluster.Builder#direct} */
    <T> T run(long seed, boolean direct, Function<TestCluster, T> test) {
        try (TestCluster cluster = builder(seed).direct(direct).start()) {
            return test.apply(cluster);
        } catch (TestAbortedException skipped) {
            throw skipped;
        } catch (RuntimeException | AssertionError e) {
            throw new AssertionError(
                    this + " failed; replay it with -Dverbsim.seed=" + seed + ": " + e.getMessage(), e);
        }
    }

    @Override
    public String toString() {
        return first + " to " + second + " on " + (iwarp ? "iWARP" : linkLayer);
    }
}
