package io.verbsim.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectMethod;

import io.verbsim.sdk.Access;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.LinkLayer;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.Node;
import io.verbsim.sdk.PortInfo;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.RemoteAddress;
import io.verbsim.sdk.SendRequest;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Disabled;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

class WithClusterTest {
    @Nested
    @WithCluster(nodes = 3)
    class OnAClass {
        private Context fromSetUp;

        @BeforeEach
        void setUp(Context a) {
            fromSetUp = a;
        }

        @Test
        void contextsAreOnTheNodesInTurnAndTimeIsReal(
                Context a, TestCluster cluster, Context b, Cluster client, Context c) {
            assertThat(Stream.of(a, b, c)).map(Context::node).containsExactly("node-a", "node-b", "node-c");
            assertThat(a).isSameAs(fromSetUp);
            assertThat(client).isSameAs(cluster.client());
            assertThat(cluster.isVirtualTime()).isFalse();
        }

        @Test
        @WithCluster(nodes = 1, virtualTime = true, linkLayer = LinkLayer.INFINIBAND)
        void annotationOnAMethodTakesThePlaceOfTheClasss(TestCluster cluster) {
            assertThat(cluster.isVirtualTime()).isTrue();
            assertThat(cluster.client().nodes()).map(Node::linkLayer).containsExactly(LinkLayer.INFINIBAND);
        }

        @Nested
        class Inside {
            @ParameterizedTest
            @ValueSource(strings = {"node-a", "node-c"})
            void nestedAndParameterizedTestsGetAFreshClusterToo(String victim, TestCluster cluster) {
                assertThat(cluster.client().nodes()).hasSize(3).allMatch(node -> node.state() == PortInfo.State.ACTIVE);
                cluster.kill(victim);
            }
        }
    }

    @Disabled("Run by the tests around it")
    @WithCluster(virtualTime = true, seed = 11)
    static final class Samples {
        static TestCluster last;

        @Test
        void passes(TestCluster cluster) {
            last = cluster;
        }

        @Test
        void fails(Cluster client, Context a, Context b) {
            Peer writer = Peer.rc(a).connect(Peer.rc(b));
            Completion done = writer.run(SendRequest.write(new byte[1], new RemoteAddress(0, 0xbad)));
            client.close();
            assertThat(done.ok()).isTrue();
        }

        @Test
        void taskFails(TestCluster cluster) {
            cluster.spawn(() -> {
                throw new ArithmeticException("in a task");
            });
        }

        /** The data goes on one QP, and the word that it is there on another. */
        @Hunt
        void trustsTheOrderOfTwoQps(Context a, Context b) {
            Peer dataTarget = Peer.rc(b);
            Peer wordTarget = Peer.rc(b);
            MemoryRegion target = dataTarget.qp().pd().register(b.allocate(8), Access.LOCAL_WRITE, Access.REMOTE_WRITE);
            Peer data = Peer.rc(a).connect(dataTarget);
            Peer word = Peer.rc(a).connect(wordTarget);
            wordTarget.qp().post(ReceiveRequest.into());

            data.qp().post(SendRequest.write(new byte[] {7}, target.remote(0)));
            word.qp().post(SendRequest.send());
            wordTarget.qp().receiveCq().await();

            assertThat(target.buffer().readLong(0)).isEqualTo(7);
        }

        @Test
        @WithCluster(virtualTime = true, seed = 5, check = true)
        void readsTooEarly(Context a, Context b) {
            Peer reader = Peer.rc(a).connect(Peer.rc(b));
            MemoryRegion result = reader.qp().pd().register(a.allocate(8), Access.LOCAL_WRITE);
            reader.qp().post(SendRequest.read(result.sge(), new RemoteAddress(0, 0)));
            result.buffer().readLong(0);
        }

        @Test
        void wantsTooMuch(Context a, Context b, Context c) {}
    }

    private record Outcome(List<Throwable> failures, String printed) {}

    private static Outcome run(String sample, String seed) {
        Method method = Stream.of(Samples.class.getDeclaredMethods())
                .filter(candidate -> candidate.getName().equals(sample))
                .findAny()
                .orElseThrow();
        SummaryGeneratingListener listener = new SummaryGeneratingListener();
        ByteArrayOutputStream printed = new ByteArrayOutputStream();
        PrintStream err = System.err;
        String ownSeed = replaceSeed(seed);
        System.setErr(new PrintStream(printed, true, StandardCharsets.UTF_8));
        try {
            LauncherFactory.create()
                    .execute(
                            LauncherDiscoveryRequestBuilder.request()
                                    .selectors(selectMethod(Samples.class, method))
                                    .configurationParameter(
                                            "junit.jupiter.conditions.deactivate", "org.junit.*DisabledCondition")
                                    .build(),
                            listener);
        } finally {
            System.setErr(err);
            replaceSeed(ownSeed);
        }
        return new Outcome(
                listener.getSummary().getFailures().stream()
                        .map(TestExecutionSummary.Failure::getException)
                        .toList(),
                printed.toString(StandardCharsets.UTF_8));
    }

    private static String replaceSeed(String seed) {
        return seed == null ? System.clearProperty("verbsim.seed") : System.setProperty("verbsim.seed", seed);
    }

    @Test
    void passingTestPrintsNothingAndItsClusterIsClosed() {
        assertThat(run("passes", null)).isEqualTo(new Outcome(List.of(), ""));
        assertThat(Samples.last.seed()).isEqualTo(11);
        assertThatThrownBy(() -> Samples.last.open("node-a")).hasMessageContaining("closed");
    }

    @Test
    void failedTestPrintsItsSeedAndIncidentsAndThePropertyReplaysIt() {
        Outcome outcome = run("fails", "42");

        assertThat(outcome.failures()).hasSize(1);
        assertThat(outcome.printed()).contains("Samples.fails", "-Dverbsim.seed=42", "node-b", "0xbad");
        assertThat(run("fails", "42").printed()).isEqualTo(outcome.printed());
    }

    @Test
    void exceptionOfATaskFailsItsTest() {
        Outcome outcome = run("taskFails", null);

        assertThat(outcome.failures()).map(Throwable::getMessage).containsExactly("in a task");
        assertThat(outcome.printed()).contains("seed 11", "no incidents");
    }

    @Test
    void huntStopsAtTheFirstSeedThatFailsAndThatSeedReplaysIt() {
        Outcome outcome = run("trustsTheOrderOfTwoQps", null);

        assertThat(outcome.failures()).hasSize(1);
        assertThat(outcome.printed()).contains("the 1st QP of node-a");
        String seed = outcome.printed().replaceAll("(?s).*-Dverbsim.seed=(\\d+).*", "$1");
        assertThat(run("trustsTheOrderOfTwoQps", seed).printed()).isEqualTo(outcome.printed());
        assertThat(run("trustsTheOrderOfTwoQps", String.valueOf(Long.parseLong(seed) - 1))
                        .failures())
                .isEmpty();
    }

    @Test
    void checkerFailsATestThatHasPassed() {
        Outcome outcome = run("readsTooEarly", null);

        assertThat(outcome.failures())
                .singleElement()
                .asString()
                .contains("TARGET_READ_EARLY", "readsTooEarly (WithClusterTest.java:");
        assertThat(outcome.printed()).contains("-Dverbsim.seed=5");
    }

    @Test
    void misuseIsExplained() {
        assertThat(run("wantsTooMuch", null).failures().get(0)).hasMessageContaining("more contexts than the 2 nodes");
        assertThat(run("passes", "x").failures().get(0)).hasMessage("verbsim.seed must be a whole number, not 'x'.");
    }
}
