package io.verbsim.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.sdk.Access;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.MemoryWindow;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.WindowBinding;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;

/** Edges at which cards are stricter, or more lenient, than one would guess. */
@ParameterizedClass
@CsvSource({"mlx4, LOC_LEN_ERR", "hns, GENERAL_ERR"})
class CardAnswersTest {
    private final Completion.Status shortReceive;
    private final TestCluster cluster;
    private final Context a;
    private final Context b;

    CardAnswersTest(String device, Completion.Status shortReceive) {
        this.shortReceive = shortReceive;
        cluster = TestCluster.builder()
                .nodes(2, NodeSpec.of(device))
                .virtualTime(true)
                .start();
        a = cluster.open("node-a");
        b = cluster.open("node-b");
    }

    @AfterEach
    void stop() {
        cluster.close();
    }

    @Test
    void datagramThatIsTooLongFailsItsReceive() {
        Peer sender = Peer.of(a, QueuePair.Type.UD);
        Peer receiver = Peer.of(b, QueuePair.Type.UD);
        sender.qp().bringUp();
        receiver.qp().bringUp();
        receiver.qp().post(ReceiveRequest.into(receiver.memory().sge(0, QueuePair.GRH_LENGTH + 7)));

        sender.run(SendRequest.send(sender.memory().sge(0, 8))
                .to(sender.pd().createAh(b.port().address()), receiver.qp().number(), QueuePair.DEFAULT_QKEY));

        assertThat(receiver.cq().await(Peer.SOON).status()).isEqualTo(shortReceive);
    }

    @Test
    void sgeOfNoBytesStandsForNothing() {
        Peer responder = Peer.rc(b);
        Peer requester = Peer.rc(a).connect(responder);

        assertThat(requester
                        .run(SendRequest.read(
                                requester.memory().sge(0, 0), responder.memory().remote(0)))
                        .ok())
                .isTrue();
    }

    @Test
    void type2WindowCannotBeBoundToNoBytes() {
        Peer binder = Peer.rc(a).connect(Peer.rc(b));

        assertThat(binder.run(SendRequest.bind(binding(binder, 0))).status()).isEqualTo(Completion.Status.MW_BIND_ERR);
    }

    @Test
    void onlyTheQpThatBoundAType2WindowMayInvalidateIt() {
        Peer binder = Peer.rc(a).connect(Peer.rc(b));
        WindowBinding binding = binding(binder, 8);
        assertThat(binder.run(SendRequest.bind(binding)).ok()).isTrue();
        QueuePair other = binder.pd().createQp(QueuePair.Type.RC, binder.cq());
        QueuePair.connect(other, Peer.rc(b).qp());

        other.post(SendRequest.localInvalidate(binding.remote(0).rkey()));

        assertThat(binder.cq().await(Peer.SOON).status()).isEqualTo(Completion.Status.MW_BIND_ERR);
    }

    private static WindowBinding binding(Peer binder, int length) {
        return binder.pd().allocWindow(MemoryWindow.Type.TYPE_2).over(binder.memory(), 0, length, Access.REMOTE_READ);
    }
}
