package io.verbsim.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import io.verbsim.sdk.Access;
import io.verbsim.sdk.AsyncEvent;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.ProtectionDomain;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QpOptions;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.SharedReceiveQueue;
import java.time.Duration;
import java.util.Collections;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A receive whose completion never reaches the application must still give its slot back to the SRQ. */
class SharedSlotsTest {
    @ParameterizedTest
    @ValueSource(strings = {"mlx4", "hns"})
    void srqIsWholeAgainAfterItsQpsCqHasOverrun(String device) {
        try (TestCluster cluster = start(device)) {
            Context server = cluster.open("node-b");
            SharedReceiveQueue srq = server.allocPd().createSrq(200, 1);
            Peer b =
                    Peer.of(server, 1, cq -> QpOptions.of(QueuePair.Type.RC, cq).srq(srq));
            Peer a = Peer.rc(cluster.open("node-a")).connect(b);
            int messages = b.cq().capacity() + 3;
            srq.post(receives(messages));
            a.qp().post(Collections.nCopies(messages, SendRequest.send()).toArray(SendRequest[]::new));
            assertThat(server.asyncEvents().await(Peer.SOON).type()).isEqualTo(AsyncEvent.Type.CQ_ERR);

            b.qp().close();

            assertThatCode(() -> srq.post(receives(srq.maxWr()))).doesNotThrowAnyException();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"mlx4", "hns"})
    void srqIsWholeAgainAfterAResetInMidMessageWithAFullCq(String device) {
        try (TestCluster cluster = start(device)) {
            Context server = cluster.open("node-b");
            ProtectionDomain pd = server.allocPd();
            SharedReceiveQueue srq = pd.createSrq(200, 1);
            Peer b =
                    Peer.of(server, 1, cq -> QpOptions.of(QueuePair.Type.RC, cq).srq(srq));
            Peer a = Peer.rc(cluster.open("node-a")).connect(b);
            srq.post(receives(b.cq().capacity()));
            for (int i = 0; i < b.cq().capacity(); i++) {
                assertThat(a.run(SendRequest.send()).ok()).isTrue();
            }
            // Only the first packet, which is the full one, gets through.
            Cables.tap(cluster, crossing -> {
                if (crossing.frame().length > 4096) {
                    crossing.pass();
                }
            });
            srq.post(ReceiveRequest.into(
                    pd.register(server.allocate(8192), Access.LOCAL_WRITE).sge()));
            a.qp().post(SendRequest.send(a.memory().sge(0, 4097)));
            cluster.sleep(Duration.ofMillis(1));

            b.qp().modify(QpAttributes.to(QueuePair.State.RESET));

            assertThatCode(() -> srq.post(receives(srq.maxWr()))).doesNotThrowAnyException();
            assertThat(server.asyncEvents().poll()).isEmpty();
        }
    }

    private static TestCluster start(String device) {
        return TestCluster.builder()
                .nodes(2, NodeSpec.of(device))
                .virtualTime(true)
                .seed(1)
                .start();
    }

    private static ReceiveRequest[] receives(int count) {
        return Collections.nCopies(count, ReceiveRequest.into()).toArray(ReceiveRequest[]::new);
    }
}
