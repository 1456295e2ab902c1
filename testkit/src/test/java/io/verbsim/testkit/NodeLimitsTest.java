package io.verbsim.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbsim.sdk.CompletionQueue;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.ProtectionDomain;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.RefusedException;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A node that is full refuses with the figure, and has room again once something is freed. */
final class NodeLimitsTest {
    private final TestCluster cluster = TestCluster.builder()
            .virtualTime(true)
            .node(NodeSpec.of("hns").name("full"))
            .start();

    @AfterEach
    void stop() {
        cluster.close();
    }

    @Test
    void contextsAreLimited() throws Exception {
        assertLimit(4096, "contexts", () -> cluster.open("full"));
    }

    @Test
    void objectsAreLimitedToWhatTheDeviceReports() throws Exception {
        Context context = cluster.open("full");
        ProtectionDomain pd = context.allocPd();
        CompletionQueue cq = context.createCq(1);

        assertLimit(context.device().maxQp(), "QPs", () -> pd.createQp(QueuePair.Type.RC, cq));
    }

    private static void assertLimit(int limit, String kind, Supplier<AutoCloseable> create) throws Exception {
        List<AutoCloseable> all = Stream.generate(create).limit(limit).toList();

        assertThatThrownBy(create::get)
                .isInstanceOf(RefusedException.class)
                .hasMessageContaining("already has the " + limit + " " + kind);
        all.get(0).close();
        assertThat(create.get()).isNotNull();
    }
}
