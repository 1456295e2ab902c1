package io.verbsim.testkit;

import static io.verbsim.testkit.Peer.SOON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.verbsim.sdk.Completion;
import io.verbsim.sdk.RefusedException;
import io.verbsim.sdk.SendRequest;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Submits that share a command on their way behave as if each had its own. */
class SubmitRunsTest {
    @ParameterizedTest
    @ValueSource(strings = {"mlx4", "hns", "cxgb3"})
    void refusedSubmitStopsNoneAfterIt(String device) {
        try (TestCluster cluster = TestCluster.builder()
                .nodes(2, NodeSpec.of(device))
                .virtualTime(true)
                .start()) {
            Peer b = Peer.rc(cluster.open("node-b"));
            Peer a = Peer.rc(cluster.open("node-a")).connect(b);
            SendRequest tooLong = SendRequest.write(new byte[4000], b.memory().remote(0));

            for (int id = 0; id < 10; id++) {
                a.qp().submit((id >= 4 && id % 2 == 0 ? tooLong : a.writeTo(b)).id(id));
            }

            RefusedException refused = catchThrowableOfType(RefusedException.class, a.context()::flush);
            assertThat(refused.requestId()).hasValue(4);
            assertThat(refused.badIndex()).hasValue(0);
            assertThat(refused).hasMessageContaining("like 2 after it");
            assertThat(a.cq().await(7, SOON)).map(Completion::id).containsExactly(0L, 1L, 2L, 3L, 5L, 7L, 9L);
            assertThat(cluster.client().incidents())
                    .filteredOn(incident -> incident.code().equals(refused.code()))
                    .hasSize(3);
        }
    }
}
