package io.verbsim.sdk;

import static io.verbsim.sdk.FakeAgent.SOON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.grpc.Status;
import io.verbsim.v1.ErrorNumber;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LifecycleTest {
    @RegisterExtension
    final FakeAgent agent = new FakeAgent();

    private final Context context = agent.context;
    private final CompletionQueue cq = context.createCq(64);
    private final QueuePair qp = context.allocPd().createQp(QueuePair.Type.RC, cq);

    private List<CompletableFuture<?>> waitsOfEveryKind() {
        Buffer buffer = context.allocate(8);
        Listener listener = context.listen(7);
        List<CompletableFuture<?>> waits = new ArrayList<>(List.of(
                FakeAgent.blockedIn(cq::await),
                FakeAgent.blockedIn(listener::await),
                FakeAgent.blockedIn(() -> context.select(Duration.ofDays(1), context.asyncEvents())),
                FakeAgent.blockedIn(() -> buffer.awaitChange(0, 0, Duration.ofDays(1)))));
        agent.stall();
        waits.add(FakeAgent.blockedIn(context::allocPd));
        waits.add(FakeAgent.blockedIn(() -> {
            while (true) {
                qp.submit(SendRequest.send());
            }
        }));
        return waits;
    }

    @Test
    void brokenStreamFailsEveryWaiterAndEveryLaterCall() {
        List<CompletableFuture<?>> waits = waitsOfEveryKind();
        agent.breakStream(Status.UNAVAILABLE.withDescription("the agent died"));

        String sentence =
                "The context on node-a is lost: its stream to " + agent.cluster.address() + " broke: the agent died.";
        for (CompletableFuture<?> wait : waits) {
            assertThat(wait)
                    .failsWithin(SOON)
                    .withThrowableThat()
                    .havingCause()
                    .isInstanceOf(UnavailableException.class)
                    .withMessage(sentence);
        }
        for (Runnable call :
                List.<Runnable>of(cq::poll, context::flush, context::allocPd, () -> qp.submit(SendRequest.send()))) {
            assertThatThrownBy(call::run)
                    .isInstanceOf(UnavailableException.class)
                    .hasMessage(sentence);
        }
        qp.close();
        context.close();
    }

    @Test
    void whatArrivedBeforeTheBreakCanStillBeTaken() {
        agent.complete(cq, 9, 1);
        agent.breakStream(Status.UNAVAILABLE);

        assertThat(cq.await().id()).isEqualTo(1);
        assertThatThrownBy(cq::await).isInstanceOf(UnavailableException.class);
    }

    @Test
    void closingTheContextEndsItsWaitsAndItsStream() {
        List<CompletableFuture<?>> waits = waitsOfEveryKind();
        CompletableFuture<Void> closing = CompletableFuture.runAsync(context::close, task -> new Thread(task).start());

        for (CompletableFuture<?> wait : waits) {
            assertThat(wait)
                    .failsWithin(SOON)
                    .withThrowableThat()
                    .havingCause()
                    .withMessage("The context on node-a is closed.");
        }
        agent.resume();
        assertThat(closing).succeedsWithin(SOON);
        assertThat(agent.ended).succeedsWithin(SOON).isEqualTo("completed");
        context.close();
        cq.close();
    }

    @Test
    void agentThatDoesNotAnswerLosesItsContext() {
        context.close();
        agent.stall();
        try (Cluster impatient = Cluster.builder(agent.cluster.address())
                .timeout(Duration.ofMillis(20))
                .connect()) {
            assertThatThrownBy(() -> impatient.open("node-a"))
                    .isInstanceOf(UnavailableException.class)
                    .hasMessageContaining("did not answer within 20 ms");
        }
    }

    @Test
    void interruptEndsAWaitAndStaysSet() {
        Thread.currentThread().interrupt();
        assertThatThrownBy(cq::await)
                .isExactlyInstanceOf(VerbsimException.class)
                .hasCauseInstanceOf(InterruptedException.class);
        assertThatThrownBy(cq::poll).hasCauseInstanceOf(InterruptedException.class);
        context.close();

        assertThat(Thread.interrupted()).isTrue();
        assertThat(agent.ended).succeedsWithin(SOON);
    }

    @Test
    void refusedCloseLeavesTheObjectOpenAndASecondCloseSendsNothing() {
        agent.refuser =
                command -> command.hasDestroyCq() ? FakeAgent.refusal(ErrorNumber.ERROR_NUMBER_EBUSY, "IN_USE") : null;
        assertThatThrownBy(cq::close).isInstanceOf(RefusedException.class);
        cq.arm();
        agent.refuser = command -> null;
        CompletableFuture<Completion> waiting = FakeAgent.blockedIn(cq::await);
        agent.commands();

        cq.close();
        cq.close();

        assertThat(agent.commands()).hasSize(1);
        assertThat(waiting)
                .failsWithin(SOON)
                .withThrowableThat()
                .havingCause()
                .withMessage("CQ 1 on node-a is closed.");
        assertThatThrownBy(cq::arm).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void connectSaysInOneSentenceThatNothingListens() throws IOException {
        int port;
        try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = taken.getLocalPort();
        }
        assertThatThrownBy(() -> Cluster.connect("127.0.0.1:" + port))
                .isInstanceOf(UnavailableException.class)
                .hasMessageStartingWith("Cannot reach the fabric at 127.0.0.1:" + port + ": Connection refused")
                .hasMessageNotContaining("\n");
    }

    @Test
    void connectGivesUpOnAServerThatSaysNothing() throws IOException {
        try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            assertThatThrownBy(Cluster.builder("127.0.0.1:" + silent.getLocalPort())
                            .timeout(Duration.ofMillis(50))::connect)
                    .isInstanceOf(UnavailableException.class)
                    .hasMessageEndingWith("did not answer within 50 ms.");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "localhost", ":7470", "localhost:http", "localhost:70000"})
    void addressMustBeHostAndPort(String address) {
        assertThatThrownBy(() -> Cluster.connect(address))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessage("The address '" + address + "' is not HOST:PORT.");
    }
}
