package io.verbsim.sdk;

import static io.verbsim.sdk.FakeAgent.SOON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.verbsim.v1.Command;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.SendWr;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class PostingTest {
    private static final SendRequest WRITE = SendRequest.write(new Sge(0x1000, 64, 1), new RemoteAddress(0x2000, 2));

    @RegisterExtension
    final FakeAgent agent = new FakeAgent();

    private final Context context = agent.context;
    private final CompletionQueue cq = context.createCq(64);
    private final QueuePair qp = context.allocPd().createQp(QueuePair.Type.RC, cq);

    @BeforeEach
    void forgetSetup() {
        agent.commands();
        agent.batches.clear();
    }

    private void refuseRequest(long id) {
        agent.refuser = command -> {
            int index = ids(List.of(command)).indexOf(id);
            return index < 0
                    ? null
                    : FakeAgent.refusal(ErrorNumber.ERROR_NUMBER_ENOMEM, "QUEUE_FULL").toBuilder()
                            .setBadIndex(index)
                            .setLaterRefusals(Collections.frequency(ids(List.of(command)), id) - 1)
                            .build();
        };
    }

    private static List<Long> ids(List<Command> commands) {
        return commands.stream()
                .flatMap(command -> command.getPostSend().getWrsList().stream())
                .map(SendWr::getWrId)
                .toList();
    }

    @Test
    void refusedPostNamesErrnoCodeAndRequest() {
        refuseRequest(8);
        RefusedException refused =
                catchThrowableOfType(RefusedException.class, () -> qp.post(WRITE.id(7), WRITE.id(8), WRITE.id(9)));

        assertThat(refused.errno()).isEqualTo(Errno.ENOMEM);
        assertThat(refused.code()).isEqualTo("QUEUE_FULL");
        assertThat(refused.badIndex()).hasValue(1);
        assertThat(refused.requestId()).hasValue(8);
        assertThat(refused)
                .hasMessage("PostSend of request 8 on node-a was refused with ENOMEM (QUEUE_FULL): The agent says no.");
    }

    @Test
    void gatheredSubmitsGoWithNoFurtherCall() {
        agent.stall();
        for (int id = 0; id < 5; id++) {
            qp.submit(WRITE.id(id));
            agent.commands();
        }
        agent.resume();

        assertThat(ids(List.of(agent.next()))).containsExactly(2L, 3L, 4L);
    }

    @Test
    void submitsGatherWhileTheAgentOwesAnAnswer() {
        agent.stall();
        for (int id = 0; id < 500; id++) {
            qp.submit(WRITE.id(id));
            agent.commands();
        }
        agent.resume();
        context.flush();

        assertThat(agent.batches)
                .map(batch -> ids(batch.getCommandsList()).size())
                .startsWith(1, 1, 498);
    }

    @Test
    void emptyPollSendsWhatHadGathered() {
        agent.stall();
        for (int id = 0; id < 5; id++) {
            qp.submit(WRITE.id(id));
            agent.commands();
        }
        assertThat(cq.poll()).isEmpty();

        assertThat(ids(agent.commands())).containsExactly(2L, 3L, 4L);
    }

    @Test
    void submitBlocksWhileTheAgentIsFarBehind() {
        agent.stall();
        AtomicInteger submitted = new AtomicInteger();
        CompletableFuture<Boolean> flood = FakeAgent.blockedIn(() -> {
            while (submitted.get() < 100_000) {
                qp.submit(WRITE.id(submitted.getAndIncrement()));
            }
            context.flush();
            return true;
        });
        assertThat(submitted.get()).isBetween(1_000, 20_000);

        agent.resume();
        assertThat(flood).succeedsWithin(SOON);
        assertThat(ids(agent.commands()))
                .isEqualTo(LongStream.range(0, 100_000).boxed().toList());
    }

    @Test
    void noBatchExceedsTheProtocolsLimit() {
        Buffer buffer = context.allocate(20 << 20);
        buffer.write(1, new byte[(16 << 20) + 1]);

        assertThat(agent.batches).allMatch(batch -> batch.getSerializedSize() <= 4 << 20);
        assertThat(agent.commands().stream()
                        .filter(Command::hasWriteBuffer)
                        .map(command -> command.getWriteBuffer().getData().size()))
                .hasSize(17)
                .startsWith(1 << 20)
                .endsWith(1);
        assertThatThrownBy(() -> qp.post(SendRequest.send(new byte[5 << 20])))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("4 MiB");
        qp.post(WRITE);
    }

    @Test
    void refusedSubmitSurfacesOnceAtFlush() {
        refuseRequest(2);
        agent.stall();
        LongStream.of(1, 2, 3, 2).forEach(id -> qp.submit(WRITE.id(id)));
        agent.resume();

        assertThatThrownBy(context::flush)
                .isInstanceOfSatisfying(
                        RefusedException.class, e -> assertThat(e.requestId()).hasValue(2))
                .hasMessageContaining("submitted earlier")
                .hasMessageContaining("1 after it");
        context.flush();
    }

    @Test
    void refusedSubmitSurfacesAtTheNextSubmitWhichPostsNothing() {
        refuseRequest(1);
        qp.submit(WRITE.id(1));
        qp.post(WRITE.id(2));

        assertThatThrownBy(() -> qp.submit(WRITE.id(3))).isInstanceOf(RefusedException.class);
        qp.post(WRITE.id(4));
        assertThat(ids(agent.commands())).containsExactly(1L, 2L, 4L);
    }

    @Test
    void refusedSubmitEndsAWaitOnlyWhenNothingIsThere() {
        refuseRequest(2);
        agent.complete(cq, qp.number(), 1);
        qp.submit(WRITE.id(2));
        qp.post(WRITE.id(3));

        assertThat(cq.await().id()).isEqualTo(1);
        assertThatThrownBy(cq::poll).isInstanceOf(RefusedException.class);

        CompletableFuture<Completion> waiting = FakeAgent.blockedIn(cq::await);
        qp.submit(WRITE.id(2));
        assertThat(waiting).failsWithin(SOON).withThrowableThat().withCauseInstanceOf(RefusedException.class);
    }

    @Test
    void eachThreadsRequestsKeepTheirOrder() {
        List<CompletableFuture<Void>> threads = LongStream.range(0, 4)
                .mapToObj(thread -> CompletableFuture.runAsync(
                        () -> {
                            for (long i = 0; i < 5000; i++) {
                                if (i % 500 == 0) {
                                    qp.post(WRITE.id(thread << 32 | i));
                                } else {
                                    qp.submit(WRITE.id(thread << 32 | i));
                                }
                            }
                        },
                        task -> new Thread(task).start()))
                .toList();
        threads.forEach(CompletableFuture::join);
        context.flush();

        assertThat(ids(agent.commands()).stream()
                        .collect(Collectors.groupingBy(id -> id >> 32))
                        .values())
                .hasSize(4)
                .allSatisfy(ids -> assertThat(ids).hasSize(5000).isSorted());
    }
}
