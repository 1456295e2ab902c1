package io.verbsim.testkit;

import static io.verbsim.sdk.Access.LOCAL_WRITE;
import static io.verbsim.sdk.Access.REMOTE_ATOMIC;
import static io.verbsim.sdk.Access.REMOTE_WRITE;
import static io.verbsim.sdk.QueuePair.Type.RC;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNoException;

import io.verbsim.sdk.Completion;
import io.verbsim.sdk.CompletionQueue;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.Fault;
import io.verbsim.sdk.FaultSpec;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.RefusedException;
import io.verbsim.sdk.RequestFailedException;
import io.verbsim.sdk.SendRequest;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The calls of the SDK that stand for several verbs. */
@WithCluster(virtualTime = true)
final class SdkShortcutsTest {
    private MemoryRegion word;
    private QueuePair qp;
    private QueuePair peer;

    @BeforeEach
    void connect(Context a, Context b) {
        word = b.allocPd().allocRegion(8, LOCAL_WRITE, REMOTE_WRITE, REMOTE_ATOMIC);
        qp = a.allocPd().createQp(RC);
        peer = word.pd().createQp(RC);
        QueuePair.connect(qp, peer);
    }

    @Test
    void eachAtomicReturnsTheValueThatWasThere() {
        word.buffer().writeLong(0, 5);

        assertThat(qp.fetchAdd(word.remote(0), 2)).isEqualTo(5);
        assertThat(qp.compareSwap(word.remote(0), 5, 99)).isEqualTo(7);
        assertThat(qp.compareSwap(word.remote(0), 7, 0x12ff)).isEqualTo(7);
        assertThat(qp.maskedFetchAdd(word.remote(0), 0x0101, 0x80)).isEqualTo(0x12ff);
        assertThat(qp.maskedCompareSwap(word.remote(0), 0x1300, 0xff00, 0xabcd, 0x00ff))
                .isEqualTo(0x1300);
        assertThat(word.buffer().readLong(0)).isEqualTo(0x13cd);
    }

    @Test
    void executeTakesEveryCompletionOfItsChainAndReturnsTheLast() {
        Completion last = qp.execute(write(1).id(1), write(2).id(2).unsignaled(), write(3).id(3));

        assertThat(last.id()).isEqualTo(3);
        assertThat(word.buffer().readLong(0)).isEqualTo(3);
        assertThat(qp.sendCq().poll()).isEmpty();
    }

    @Test
    void chainThatWouldNeverCompleteIsNotPosted(TestCluster cluster) {
        assertThatIllegalArgumentException().isThrownBy(() -> qp.execute(write(1), write(2).unsignaled()));
        assertThatIllegalArgumentException().isThrownBy(qp::execute);

        cluster.sleep(Duration.ofSeconds(1));
        assertThat(word.buffer().readLong(0)).isZero();
    }

    @Test
    void completionOfOtherWorkIsNotTakenForTheAnswer() {
        qp.post(write(1).id(8));

        assertThatIllegalStateException()
                .isThrownBy(() -> qp.fetchAdd(word.remote(0), 1))
                .withMessageContaining("other work");
    }

    @Test
    void receiveOnASharedCqIsNotTakenForTheAnswer(Context a) {
        QueuePair shared = a.allocPd().createQp(RC, a.createCq(16));
        QueuePair.reconnect(shared, peer);
        shared.post(ReceiveRequest.into());
        peer.execute(SendRequest.send());

        assertThatIllegalStateException()
                .isThrownBy(() -> shared.execute(write(1)))
                .withMessageContaining("other work");
    }

    @Test
    void secondThreadIsRefusedAndTheFirstGetsItsValue(TestCluster cluster) {
        word.buffer().writeLong(0, 5);
        Fault hold = cluster.client().faults().add(FaultSpec.hold());
        Task<Long> first = cluster.spawn(() -> qp.fetchAdd(word.remote(0), 1));
        hold.awaitHits(1, Duration.ofSeconds(1));

        assertThatIllegalStateException()
                .isThrownBy(() -> qp.fetchAdd(word.remote(0), 1))
                .withMessageContaining("Another thread");
        hold.close();
        assertThat(first.join()).isEqualTo(5);
    }

    @Test
    void failureIsThrownAndReconnectingDiscardsItsFlushes() {
        SendRequest stray = SendRequest.write(new byte[1], word.remote(8)).id(4).unsignaled();

        assertThatExceptionOfType(RequestFailedException.class)
                .isThrownBy(() -> qp.execute(stray, write(1)))
                .satisfies(failure ->
                        assertThat(failure.completion().status()).isEqualTo(Completion.Status.REM_ACCESS_ERR));
        QueuePair.reconnect(qp, peer, QpAttributes.none().timeout(9));

        assertThat(qp.fetchAdd(word.remote(0), 1)).isZero();
        assertThat(peer.query().timeout()).hasValue(9);
    }

    @Test
    void closingAQpFreesWhatItMadeButNoCqThatItWasGiven(Context a) {
        CompletionQueue given = a.createCq(16);
        qp.pd().createQp(RC, given).close();
        qp.fetchAdd(word.remote(0), 1);

        qp.close();

        assertThatIllegalStateException().isThrownBy(qp.sendCq()::poll);
        assertThatIllegalStateException().isThrownBy(qp.receiveCq()::poll);
        assertThatNoException().isThrownBy(qp.pd()::close);
        assertThat(given.poll()).isEmpty();
    }

    @Test
    void refusedRegionLeavesNoBufferBehind() {
        for (int attempt = 0; attempt < 3; attempt++) {
            assertThatExceptionOfType(RefusedException.class)
                    .isThrownBy(() -> qp.pd().allocRegion(3L << 30, REMOTE_WRITE))
                    .satisfies(refusal -> assertThat(refusal.code()).isEqualTo("BAD_RIGHTS"));
        }
    }

    @Test
    @WithCluster(
            virtualTime = true,
            nodes = 3,
            devices = {"mlx4", "hns", "cxgb3"})
    void ownCqsHoldFullQueuesOnEveryDevice(Context mlx4, Context hns, Context cxgb3) {
        assertThat(List.of(mlx4, hns, cxgb3))
                .map(context -> context.allocPd().createQp(RC))
                .allSatisfy(made -> {
                    assertThat(made.sendCq().capacity()).isGreaterThanOrEqualTo(made.maxSendWr());
                    assertThat(made.receiveCq().capacity()).isGreaterThanOrEqualTo(made.maxReceiveWr());
                });
    }

    private SendRequest write(int value) {
        return SendRequest.write(new byte[] {(byte) value}, word.remote(0));
    }
}
