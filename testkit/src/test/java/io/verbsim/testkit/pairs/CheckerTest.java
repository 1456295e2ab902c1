package io.verbsim.testkit.pairs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbsim.sdk.Access;
import io.verbsim.sdk.Buffer;
import io.verbsim.sdk.CompletionQueue;
import io.verbsim.sdk.FastMapping;
import io.verbsim.sdk.FastRegion;
import io.verbsim.sdk.Incident;
import io.verbsim.sdk.LinkLayer;
import io.verbsim.sdk.QpOptions;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.RemoteAddress;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.Sge;
import io.verbsim.testkit.TestCluster;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Each mistake of an SDK program beside its correct twin, on every device. */
final class CheckerTest {
    private static final List<Pairing> PAIRINGS = Pairing.all()
            .filter(pairing -> pairing.first().equals(pairing.second()))
            .toList();

    private record Mistake(String name, String code, BiConsumer<Bed, Boolean> program) {
        @Override
        public String toString() {
            return name;
        }
    }

    private static final List<Mistake> MISTAKES = List.of(
            new Mistake("source is written", "SOURCE_CHANGED", (bed, bug) -> {
                bed.requester.post(SendRequest.write(bed.local.sge(0, 64), bed.remote.remote(0))
                        .unsignaled());
                bed.local.buffer().write(0, Arrays.copyOf(bed.data, 64));
                if (!bug) {
                    bed.succeed(bed.requester, SendRequest.write(bed.local.sge(64, 64), bed.remote.remote(64)));
                }
                bed.local.buffer().writeLong(60, 1);
            }),
            new Mistake("source is written before the peer has it", "SOURCE_CHANGED", (bed, bug) -> {
                bed.responder.post(ReceiveRequest.into(bed.remote.sge(0, 64)));
                bed.requester.submit(SendRequest.send(bed.local.sge(0, 64)).unsignaled());
                if (!bug) {
                    bed.a.flush();
                    bed.success(bed.responder.receiveCq());
                }
                bed.local.buffer().writeLong(0, 1);
            }),
            new Mistake("result is read after a sleep", "TARGET_READ_EARLY", (bed, bug) -> {
                bed.requester.post(SendRequest.read(bed.local.sge(0, 64), bed.remote.remote(0)));
                bed.cluster.sleep(Duration.ofSeconds(1));
                if (!bug) {
                    bed.success(bed.requester.sendCq());
                }
                bed.local.buffer().readLong(8);
            }),
            new Mistake("message is overwritten", "TARGET_WRITTEN_EARLY", (bed, bug) -> {
                bed.responder.post(ReceiveRequest.into(bed.remote.sge(0, 64)));
                bed.remote.buffer().writeLong(0, 1);
                bed.succeed(bed.requester, SendRequest.send(bed.local.sge(0, 64)));
                bed.cluster.sleep(Duration.ofSeconds(1));
                if (!bug) {
                    bed.success(bed.responder.receiveCq());
                }
                bed.remote.buffer().writeLong(0, 2);
            }),
            new Mistake("result is forwarded", "MISSING_FENCE", (bed, bug) -> {
                SendRequest forward = SendRequest.write(bed.local.sge(32, 64), bed.remote.remote(4096));
                bed.requester.post(
                        SendRequest.read(bed.local.sge(0, 64), bed.remote.remote(0)), bug ? forward : forward.fenced());
            }),
            new Mistake("region is deregistered", "REGION_IN_USE", (bed, bug) -> {
                bed.requester.post(SendRequest.write(bed.local.sge(0, 64), bed.remote.remote(0)));
                if (!bug) {
                    bed.success(bed.requester.sendCq());
                }
                bed.local.close();
            }),
            new Mistake("CQ is too small", "CQ_TOO_SMALL", (bed, bug) -> {
                CompletionQueue cq = bed.a.createCq(8);
                QueuePair qp = bed.requester
                        .pd()
                        .createQp(QpOptions.of(QueuePair.Type.RC, cq).maxSendWr(cq.capacity() + 8));
                bed.connect(qp, Bed.newQp(bed.responder.pd()));
                SendRequest write = SendRequest.write(bed.local.sge(0, 8), bed.remote.remote(0));
                qp.post(Collections.nCopies(cq.capacity(), write).toArray(SendRequest[]::new));
                qp.post(bug ? write : write.unsignaled());
            }));

    static Stream<Arguments> mistakes() {
        return PAIRINGS.stream().flatMap(pairing -> MISTAKES.stream().map(mistake -> Arguments.of(pairing, mistake)));
    }

    @ParameterizedTest
    @MethodSource("mistakes")
    void mistakeFailsTheTestAndItsTwinDoesNot(Pairing pairing, Mistake mistake) {
        assertThatThrownBy(() -> run(pairing.builder(1), pairing, bed -> mistake.program.accept(bed, true)))
                .isInstanceOf(AssertionError.class)
                .hasMessageContainingAll(
                        "Error " + mistake.code + " on node-",
                        "posted at " + CheckerTest.class.getName(),
                        "(CheckerTest.java:");
        for (long seed = 1; seed <= 3; seed++) {
            run(pairing.builder(seed).awkwardTiming(seed > 1), pairing, bed -> mistake.program.accept(bed, false));
        }
    }

    @Test
    void findingIsGivenOnceWithItsCountAndItsBytes() {
        Pairing pairing = PAIRINGS.get(0);
        AtomicLong address = new AtomicLong();

        assertThatThrownBy(() -> run(pairing.builder(1), pairing, bed -> address.set(reuse(bed))))
                .hasMessageContainingAll(
                        ", 5 times: the program changed the 1 byte at 0x" + Long.toHexString(address.get() + 16),
                        "wr_id 9",
                        "written at")
                .message()
                .containsOnlyOnce("SOURCE_CHANGED");
    }

    @Test
    void findingIsSuppressedByItsCodeAndAMethodInItsStack() {
        Pairing pairing = PAIRINGS.get(0);

        run(pairing.builder(1).suppress("source_changed:CheckerTest.reuse"), pairing, CheckerTest::reuse);
        assertThatThrownBy(() -> run(
                        pairing.builder(1).suppress("SOURCE_CHANGED:euse", "MISSING_FENCE"),
                        pairing,
                        CheckerTest::reuse))
                .hasMessageContaining("SOURCE_CHANGED");
        assertThatThrownBy(() -> pairing.builder(1).suppress("SOURCE"))
                .hasMessageContaining("'SOURCE' is no code of the checker");
    }

    @Test
    void findingsOfAKilledNodeStillFailTheTest() {
        Pairing pairing = PAIRINGS.get(0);

        assertThatThrownBy(() -> run(pairing.builder(1), pairing, bed -> {
                    reuse(bed);
                    bed.cluster.kill("node-a");
                }))
                .hasMessageContaining("SOURCE_CHANGED");
    }

    @Test
    void keysDifferAndEachIsReportedInTheOthersPlace() {
        Pairing pairing = new Pairing("mlx4", "hns", LinkLayer.ETHERNET, false);

        assertThatThrownBy(() -> run(
                        pairing.builder(1),
                        pairing,
                        bed -> bed.succeed(
                                bed.requester,
                                SendRequest.write(
                                        new Sge(bed.local.address(), 8, bed.local.rkey()),
                                        new RemoteAddress(bed.remote.address(), bed.remote.lkey())))))
                .hasMessageContainingAll("Error LKEY_AS_RKEY", "Error RKEY_AS_LKEY");
    }

    @ParameterizedTest
    @CsvSource({"256, false", "257, true"})
    void tagThatComesRoundAgainIsANote(int mappings, boolean noted) {
        Pairing pairing = new Pairing("mlx4", "mlx4", LinkLayer.ETHERNET, false);

        run(pairing.builder(1), pairing, bed -> {
            FastRegion region = bed.requester.pd().allocFastRegion(1);
            Buffer page = bed.a.allocate(Buffer.PAGE_SIZE);
            for (int round = 0; round < mappings; round++) {
                FastMapping mapping = region.map(page, Access.LOCAL_WRITE);
                bed.succeed(bed.requester, SendRequest.fastRegister(mapping));
                bed.succeed(bed.requester, SendRequest.localInvalidate(mapping.lkey()));
            }
            assertThat(notes(bed)).isEqualTo(noted ? List.of("KEY_TAG_WRAPPED") : List.of());
        });
    }

    @Test
    void overlappingReceivesAreANoteAndFailNothing() {
        Pairing pairing = PAIRINGS.get(0);

        run(pairing.builder(1), pairing, bed -> {
            bed.responder.post(ReceiveRequest.into(bed.remote.sge(0, 64)), ReceiveRequest.into(bed.remote.sge(64, 64)));
            assertThat(notes(bed)).isEmpty();
            bed.responder.post(ReceiveRequest.into(bed.remote.sge(127, 64)));
            assertThat(notes(bed)).containsExactly("TARGETS_OVERLAP");
        });
    }

    private static long reuse(Bed bed) {
        for (int round = 0; round < 5; round++) {
            bed.requester.post(SendRequest.write(bed.local.sge(0, 64), bed.remote.remote(0))
                    .id(9));
            bed.data[16]++;
            bed.local.buffer().write(0, bed.data);
            bed.success(bed.requester.sendCq());
        }
        return bed.local.address();
    }

    private static List<String> notes(Bed bed) {
        return bed.cluster.client().diagnose().stream()
                .map(found -> found.incidents().get(0))
                .filter(incident -> incident.kind() == Incident.Kind.CHECK_NOTE)
                .map(Incident::code)
                .toList();
    }

    private static void run(TestCluster.Builder builder, Pairing pairing, Consumer<Bed> program) {
        try (TestCluster cluster = builder.check(true).start()) {
            program.accept(new Bed(pairing, cluster));
        }
    }
}
