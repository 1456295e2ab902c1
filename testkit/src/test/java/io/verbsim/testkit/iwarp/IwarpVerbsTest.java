package io.verbsim.testkit.iwarp;

import static io.verbsim.sdk.Access.LOCAL_WRITE;
import static io.verbsim.sdk.Access.REMOTE_READ;
import static io.verbsim.sdk.Access.REMOTE_WRITE;
import static io.verbsim.testkit.iwarp.Stream.SIZE;
import static io.verbsim.testkit.iwarp.Stream.SOON;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.sdk.Buffer;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.FastMapping;
import io.verbsim.sdk.Incident;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.MemoryWindow;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.RemoteAddress;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.Sge;
import io.verbsim.sdk.WindowBinding;
import io.verbsim.testkit.iwarp.Stream.End;
import io.verbsim.wire.iwarp.RdmapOpcode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class IwarpVerbsTest {
    private static final int PAGE = Buffer.PAGE_SIZE;

    private final Stream stream = new Stream();
    private final End a = stream.a;
    private final End b = stream.b;
    private final byte[] data = a.fill(1);

    @AfterEach
    void stop() {
        stream.close();
    }

    /** A segment holds 4136 bytes of a send, and 4140 of a write or a read response. */
    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 3, 4136, 4137, 4140, 4141, 8280, 100_001})
    void sendsWritesAndReadsCarryTheirBytes(int length) {
        byte[] expected = Arrays.copyOf(data, length + 1);
        expected[length] = 0;
        b.receive(0, length);
        a.succeed(SendRequest.write(a.memory().sge(0, length), b.memory().remote(SIZE / 2)));
        a.succeed(SendRequest.send(a.memory().sge(0, length)));
        assertThat(b.success().byteLength()).isEqualTo(length);
        assertThat(b.memory().buffer().read(0, length + 1)).isEqualTo(expected);
        assertThat(b.memory().buffer().read(SIZE / 2, length + 1)).isEqualTo(expected);

        MemoryRegion sink = b.pd().register(b.context().allocate(length + 1), LOCAL_WRITE, REMOTE_WRITE);
        Completion read =
                b.succeed(SendRequest.read(sink.sge(0, length), a.memory().remote(0)));
        assertThat(read.byteLength()).isEqualTo(length);
        assertThat(sink.buffer().read()).isEqualTo(expected);
    }

    @Test
    void listsAreGatheredAndScatteredAndInlineDataNeedsNoKey() {
        b.qp().post(ReceiveRequest.into(b.memory().sge(10_000, 3), b.memory().sge(0, 9000)));
        b.receive(20_000, 64);
        a.succeed(SendRequest.send(a.memory().sge(5000, 5000), a.memory().sge(0, 2000)));
        a.succeed(SendRequest.send(new byte[] {1, 2, 3}));
        assertThat(b.cq().await(2, SOON)).extracting(Completion::byteLength).containsExactly(7000L, 3L);
        assertThat(b.memory().buffer().read(10_000, 3)).isEqualTo(Arrays.copyOfRange(data, 5000, 5003));
        assertThat(b.memory().buffer().read(4997, 2000)).isEqualTo(Arrays.copyOf(data, 2000));
        assertThat(b.memory().buffer().read(20_000, 3)).containsExactly(1, 2, 3);
    }

    @Test
    void thePassiveEndMaySendFirst() {
        a.receive(0, 8);
        b.succeed(SendRequest.send(new byte[8]));
        assertThat(a.success().opcode()).isEqualTo(Completion.Opcode.RECV);
        assertThat(stream.wire.segments)
                .extracting(segment -> segment.from() + " " + segment.opcode())
                .containsExactly("node-a READ_REQUEST", "node-b READ_RESPONSE", "node-b SEND");
    }

    @Test
    void onlyASolicitedSendFiresACqArmedForThem() {
        b.receive(0, 8);
        b.receive(8, 8);
        b.cq().armSolicited();
        a.succeed(SendRequest.send(new byte[8]));
        b.success();
        assertThat(b.cq().events().poll()).isEmpty();
        a.succeed(SendRequest.send(new byte[8]).solicited());
        assertThat(b.cq().events().await(SOON)).isEqualTo(b.cq());
    }

    @Test
    void aWriteCompletesBeforeThePeerHasIt() {
        stream.wire.lose = crossing -> true;
        a.succeed(SendRequest.write(a.memory().sge(0, 8), b.memory().remote(0)));
        a.memory().buffer().writeLong(0, 0);
        assertThat(b.memory().buffer().readLong(0)).isZero();
        stream.wire.lose = crossing -> false;
        assertThat(b.memory().buffer().awaitChange(0, new byte[8], SOON)).isEqualTo(Arrays.copyOf(data, 8));
    }

    @Test
    void requestsCompleteInOrderAndNoMoreReadsThanTheOrdAreOutstanding() {
        List<SendRequest> chain = new ArrayList<>();
        for (int id = 0; id < 40; id++) {
            Sge local = a.memory().sge(id * 5000L, 5000);
            RemoteAddress remote = b.memory().remote(0);
            chain.add((id % 4 == 3 ? SendRequest.write(local, remote) : SendRequest.read(local, remote)).id(id));
        }
        stream.cluster.sleep(SOON);
        stream.wire.segments.clear();
        a.qp().post(chain.toArray(SendRequest[]::new));
        assertThat(a.cq().await(40, SOON))
                .allMatch(Completion::ok)
                .extracting(Completion::id)
                .isEqualTo(LongStream.range(0, 40).boxed().toList());
        int outstanding = 0;
        int most = 0;
        for (Sniffer.Segment segment : stream.wire.segments) {
            outstanding += segment.opcode() == RdmapOpcode.READ_REQUEST ? 1 : 0;
            outstanding -= segment.opcode() == RdmapOpcode.READ_RESPONSE
                            && segment.ddp().last()
                    ? 1
                    : 0;
            most = Math.max(most, outstanding);
        }
        assertThat(most).isEqualTo(a.context().device().maxQpInitRdAtomic());
    }

    @Test
    void aFencedSendCarriesWhatTheReadBeforeItFetched() {
        byte[] theirs = b.fill(2);
        b.receive(PAGE, 64);
        a.qp().post(
                        SendRequest.read(a.memory().sge(0, 64), b.memory().remote(0)),
                        SendRequest.send(a.memory().sge(0, 64)).fenced());
        b.success();
        assertThat(b.memory().buffer().read(PAGE, 64)).isEqualTo(Arrays.copyOf(theirs, 64));
    }

    @Test
    void messagesAndReadResponsesShareTheStreamWithoutInterleaving() {
        b.fill(2);
        stream.wire.segments.clear();
        for (int round = 0; round < 8; round++) {
            b.qp().submit(SendRequest.read(
                    b.memory().sge(0, SIZE / 2), a.memory().remote(0)));
            a.qp().submit(SendRequest.write(
                    a.memory().sge(0, SIZE / 2), b.memory().remote(SIZE / 2)));
        }
        assertThat(a.cq().await(8, SOON)).allMatch(Completion::ok);
        assertThat(b.cq().await(8, SOON)).allMatch(Completion::ok);
        RdmapOpcode open = null;
        for (Sniffer.Segment segment : stream.wire.segments) {
            if (segment.from().equals("node-a")) {
                assertThat(open).isIn(null, segment.opcode());
                open = segment.ddp().last() ? null : segment.opcode();
            }
        }
        assertThat(b.memory().buffer().read(0, SIZE / 2)).isEqualTo(Arrays.copyOf(data, SIZE / 2));
    }

    @Test
    void twentyFourScatteredPagesAreFastRegisteredWrittenAndInvalidatedByASend() {
        Buffer pages = b.context().allocate(48 * PAGE);
        FastMapping.Builder builder = b.pd().allocFastRegion(24).mapping();
        for (int page = 0; page < 24; page++) {
            builder.page(pages, (47 - 2L * page) * PAGE);
        }
        FastMapping mapping = builder.access(LOCAL_WRITE, REMOTE_WRITE).build();
        b.succeed(SendRequest.fastRegister(mapping));
        b.receive(0, 8);
        a.succeed(SendRequest.write(a.memory().sge(0, 24 * PAGE), mapping.remote(0)));
        a.succeed(SendRequest.send(new byte[8]).invalidate(mapping.rkey()));
        assertThat(b.success().invalidatedKey()).hasValue(mapping.rkey());
        for (int page = 0; page < 24; page++) {
            assertThat(pages.read((47 - 2L * page) * PAGE, PAGE))
                    .isEqualTo(Arrays.copyOfRange(data, page * PAGE, (page + 1) * PAGE));
        }
        assertStale(a, b, mapping.remote(0), "SEND_WITH_INV");
    }

    @Test
    void aReadWithInvalidateLeavesItsSinkUnusable() {
        Buffer page = b.context().allocate(PAGE);
        FastMapping sink = b.pd().allocFastRegion(1).map(page, LOCAL_WRITE, REMOTE_WRITE);
        b.succeed(SendRequest.fastRegister(sink));
        b.succeed(SendRequest.readAndInvalidate(sink.sge(), a.memory().remote(0)));
        assertThat(page.read()).isEqualTo(Arrays.copyOf(data, PAGE));
        assertStale(a, b, sink.remote(0), "READ_WITH_INV");
    }

    @Test
    void aLocalInvalidateEndsAFastRegistration() {
        FastMapping mapping = b.pd().allocFastRegion(1).map(b.context().allocate(PAGE), LOCAL_WRITE, REMOTE_WRITE);
        b.succeed(SendRequest.fastRegister(mapping));
        b.succeed(SendRequest.localInvalidate(mapping.rkey()));
        assertStale(a, b, mapping.remote(0), "LOCAL_INV");
    }

    @Test
    void aBoundWindowOpensPartOfARegion() {
        WindowBinding window = a.pd().allocWindow(MemoryWindow.Type.TYPE_1).over(a.memory(), PAGE, 100, REMOTE_READ);
        a.succeed(SendRequest.bind(window));
        b.succeed(SendRequest.read(b.memory().sge(0, 100), window.remote(0)));
        assertThat(b.memory().buffer().read(0, 100)).isEqualTo(Arrays.copyOfRange(data, PAGE, PAGE + 100));
        b.qp().post(SendRequest.read(b.memory().sge(0, 100), window.remote(1)));
        assertThat(a.context().asyncEvents().await(SOON).reason().orElseThrow().code())
                .isEqualTo("OUT_OF_BOUNDS");
    }

    private static void assertStale(End writer, End owner, RemoteAddress address, String how) {
        writer.qp().post(SendRequest.write(writer.memory().sge(0, 8), address));
        Incident reason = owner.context().asyncEvents().await(SOON).reason().orElseThrow();
        assertThat(reason.code()).isEqualTo("STALE_KEY");
        assertThat(reason.sentence()).contains(how);
    }
}
