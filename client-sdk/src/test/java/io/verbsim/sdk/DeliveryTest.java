package io.verbsim.sdk;

import static io.verbsim.sdk.FakeAgent.SOON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.UnknownFieldSet;
import io.verbsim.v1.CmEvent;
import io.verbsim.v1.CmEventType;
import io.verbsim.v1.Command;
import io.verbsim.v1.Completions;
import io.verbsim.v1.CountRequest;
import io.verbsim.v1.CqEvent;
import io.verbsim.v1.Delivery;
import io.verbsim.v1.Event;
import io.verbsim.v1.EventType;
import io.verbsim.v1.Polled;
import io.verbsim.v1.Refusal;
import io.verbsim.v1.Retraction;
import io.verbsim.v1.Update;
import io.verbsim.v1.Wc;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class DeliveryTest {
    @RegisterExtension
    final FakeAgent agent = new FakeAgent();

    private final Context context = agent.context;
    private final CompletionQueue cq = context.createCq(64);
    private final QueuePair qp = context.allocPd().createQp(QueuePair.Type.RC, cq);

    @BeforeEach
    void forgetSetup() {
        agent.commands();
    }

    private Polled count(long count, boolean answer) {
        return Polled.newBuilder()
                .setCq(cq.handle.number)
                .setCount(count)
                .setAnswer(answer)
                .build();
    }

    private Polled askForCount() {
        agent.push(Update.newBuilder().setCountRequest(CountRequest.newBuilder().setCq(cq.handle.number)));
        return agent.next().getPolled();
    }

    private static Update.Builder connectionEvent(CmEventType type, int id) {
        return Update.newBuilder()
                .setCmEvent(CmEvent.newBuilder().setType(type).setCmId(id).setListenId(100));
    }

    @Test
    void countOfPolledGoesOnceAheadOfTheNextVerb() {
        agent.complete(cq, 9, 1, 2, 3);
        assertThat(cq.poll(2)).map(Completion::id).containsExactly(1L, 2L);
        cq.arm();
        cq.arm();

        List<Command> commands = agent.commands();
        assertThat(commands).map(Refusals::verb).containsExactly("Polled", "ReqNotifyCq", "ReqNotifyCq");
        assertThat(commands.get(0).getPolled()).isEqualTo(count(2, false));
    }

    @Test
    void countRequestIsAnsweredWhileTheApplicationDoesNothing() {
        agent.complete(cq, 9, 1, 2, 3);
        assertThat(askForCount()).isEqualTo(count(0, true));
        cq.await();
        assertThat(askForCount()).isEqualTo(count(1, true));
        assertThat(askForCount()).isEqualTo(count(1, true));
    }

    @Test
    void countGoesUnaskedOnceHalfTheQueueIsPolled() {
        agent.complete(cq, 9, new long[40]);
        cq.poll();
        assertThat(agent.next().getPolled()).isEqualTo(count(40, false));
    }

    @Test
    void retractedCompletionsVanishButKeepTheirPlaceInTheCount() {
        agent.complete(cq, 8, 1, 2);
        agent.complete(cq, 9, 3);
        agent.complete(cq, 8, 4);
        agent.push(Update.newBuilder()
                .setRetraction(Retraction.newBuilder().setCq(cq.handle.number).setQpNum(8)));
        assertThat(cq.poll()).map(Completion::id).containsExactly(3L);
        assertThat(askForCount()).isEqualTo(count(3, true));

        agent.complete(cq, 8, 5);
        assertThat(cq.await().id()).isEqualTo(5);
        assertThat(askForCount()).isEqualTo(count(5, true));
    }

    @Test
    void automaticAcknowledgementSendsNoCount() {
        CompletionQueue automatic = context.createCq(2, CompletionQueue.Acknowledgement.AUTOMATIC);
        agent.complete(automatic, 9, 1, 2, 3);
        assertThat(automatic.await(3, SOON)).hasSize(3);
        automatic.arm();

        List<Command> commands = agent.commands();
        assertThat(commands).map(Refusals::verb).containsExactly("CreateCq", "ReqNotifyCq");
        assertThat(commands.get(0).getCreateCq().getDelivery()).isEqualTo(Delivery.DELIVERY_PUSH_AUTO_ACK);
    }

    @Test
    void automaticQueueThatNobodyPollsCostsTheContext() {
        CompletionQueue automatic = context.createCq(2, CompletionQueue.Acknowledgement.AUTOMATIC);
        agent.push(Update.newBuilder()
                .setCompletions(Completions.newBuilder()
                        .setCq(automatic.handle.number)
                        .addAllCompletions(Collections.nCopies((1 << 20) + 1, Wc.getDefaultInstance()))));

        assertThatThrownBy(context::allocPd)
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining("nobody polls");
    }

    @Test
    void timedOutWaitTakesNothing() {
        agent.complete(cq, 9, 1, 2);
        assertThatThrownBy(() -> cq.await(3, Duration.ofMillis(5)))
                .isInstanceOf(WaitTimeoutException.class)
                .hasMessage("Waited 5 ms in vain for 3 times a completion of CQ 1 on node-a. 2 had arrived.");
        assertThat(cq.poll()).hasSize(2);
        assertThat(cq.poll(1, Duration.ofMillis(1))).isEmpty();
    }

    @Test
    void waitBlocksNoOtherCallAndEachCompletionHasOneTaker() {
        List<CompletableFuture<Completion>> waits =
                Stream.generate(() -> FakeAgent.blockedIn(cq::await)).limit(3).toList();
        context.allocPd();
        agent.complete(cq, 9, 1, 2, 3);

        assertThat(waits).map(wait -> wait.join().id()).containsExactlyInAnyOrder(1L, 2L, 3L);
    }

    @Test
    void oneWaitCoversQueuesEventsAndConnections() {
        Listener listener = context.listen(7);
        List<Inbox<?>> all = List.of(cq, cq.events(), context.asyncEvents(), listener);
        List<Runnable> arrivals = List.of(
                () -> agent.complete(cq, 9, 1),
                () -> agent.push(
                        Update.newBuilder().setCqEvent(CqEvent.newBuilder().setCq(cq.handle.number))),
                () -> agent.push(Update.newBuilder().setEvent(Event.newBuilder().setPortNum(1))),
                () -> agent.push(connectionEvent(CmEventType.CM_EVENT_TYPE_CONNECT_REQUEST, 101)));
        for (int i = 0; i < all.size(); i++) {
            CompletableFuture<List<Inbox<?>>> wait = FakeAgent.blockedIn(() -> context.select(SOON, all));
            arrivals.get(i).run();
            assertThat(wait.join()).containsExactly(all.get(i));
            assertThat(all.get(i).poll()).hasSize(1);
        }
        assertThat(context.select(Duration.ZERO, all)).isEmpty();
    }

    @Test
    void eventNamesItsObjectAndGoesWithIt() {
        Update.Builder fatal = Update.newBuilder()
                .setEvent(Event.newBuilder()
                        .setType(EventType.EVENT_TYPE_QP_FATAL)
                        .setQpNum(qp.number()));
        agent.push(fatal, fatal);
        AsyncEvent event = context.asyncEvents().await();
        qp.close();

        assertThat(event.type()).isEqualTo(AsyncEvent.Type.QP_FATAL);
        assertThat(event.qp()).containsSame(qp);
        assertThat(context.asyncEvents().poll()).isEmpty();
    }

    @Test
    void eventsPastTheLimitDisplaceTheOldestAndAreCounted() {
        pushPortEvents(1, 65_536);
        assertThat(context.asyncEvents().missed()).isZero();

        pushPortEvents(65_537, 65_539);

        assertThat(context.asyncEvents().missed()).isEqualTo(3);
        List<AsyncEvent> kept = context.asyncEvents().poll();
        assertThat(kept).hasSize(65_536);
        assertThat(kept.get(0).port()).hasValue(4);
        assertThat(kept.get(65_535).port()).hasValue(65_539);
        assertThat(context.asyncEvents().missed()).isEqualTo(3);
    }

    /** The port's number tells the events apart. A completion behind them shows that they have all arrived. */
    private void pushPortEvents(int first, int last) {
        agent.push(IntStream.rangeClosed(first, last)
                .mapToObj(
                        port -> Update.newBuilder().setEvent(Event.newBuilder().setPortNum(port)))
                .toArray(Update.Builder[]::new));
        agent.complete(cq, 9, last);
        cq.await();
    }

    @Test
    void whatOnlyANewerAgentKnowsIsIgnoredOrUnknown() {
        agent.push(
                Update.newBuilder()
                        .setUnknownFields(UnknownFieldSet.newBuilder()
                                .addField(
                                        99,
                                        UnknownFieldSet.Field.newBuilder()
                                                .addVarint(1)
                                                .build())
                                .build()),
                Update.newBuilder().setEvent(Event.newBuilder().setTypeValue(77)),
                Update.newBuilder()
                        .setCompletions(Completions.newBuilder()
                                .setCq(cq.handle.number)
                                .addCompletions(
                                        Wc.newBuilder().setStatusValue(77).setOpcodeValue(77))));
        agent.refuser = command -> command.hasAllocPd()
                ? Refusal.newBuilder().setErrorNumberValue(777).build()
                : null;

        Completion completion = cq.await();
        assertThat(completion.ok()).isFalse();
        assertThat(completion.status()).isEqualTo(Completion.Status.UNKNOWN);
        assertThat(completion.opcode()).isEqualTo(Completion.Opcode.UNKNOWN);
        assertThat(context.asyncEvents().await().type()).isEqualTo(AsyncEvent.Type.UNKNOWN);
        assertThatThrownBy(context::allocPd)
                .isInstanceOfSatisfying(
                        RefusedException.class, e -> assertThat(e.errno()).isEqualTo(Errno.UNKNOWN));
    }

    @Test
    void outcomeThatOvertakesTheReplyToItsConnectIsKept() {
        agent.stall();
        CompletableFuture<Connection> connecting = FakeAgent.blockedIn(() -> qp.connect("nowhere", 7));
        agent.push(connectionEvent(CmEventType.CM_EVENT_TYPE_ADDR_ERROR, 200));
        agent.resume();

        assertThat(connecting)
                .failsWithin(SOON)
                .withThrowableThat()
                .havingCause()
                .isInstanceOf(ConnectionFailedException.class)
                .withMessage("Could not establish the connection from node-a to nowhere:7: ADDR_ERROR");
        assertThat(agent.commands()).map(Refusals::verb).containsExactly("CmConnect", "CmDestroy");
    }

    @Test
    void closingAListenerFreesTheRequestsThatNobodyTook() {
        Listener listener = context.listen(7);
        agent.push(
                connectionEvent(CmEventType.CM_EVENT_TYPE_CONNECT_REQUEST, 101),
                connectionEvent(CmEventType.CM_EVENT_TYPE_CONNECT_REQUEST, 102));
        listener.await();
        listener.close();

        assertThat(agent.commands().stream().filter(Command::hasCmDestroy))
                .map(command -> command.getCmDestroy().getCmId())
                .containsExactly(100, 102);
    }
}
