package io.verbsim.testkit.iwarp;

import static io.verbsim.sdk.Access.LOCAL_WRITE;
import static io.verbsim.sdk.Access.REMOTE_READ;
import static io.verbsim.sdk.Access.REMOTE_WRITE;
import static io.verbsim.testkit.iwarp.Stream.SIZE;
import static io.verbsim.testkit.iwarp.Stream.SOON;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.sdk.AsyncEvent;
import io.verbsim.sdk.Buffer;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.ConnectionOptions;
import io.verbsim.sdk.Explanation;
import io.verbsim.sdk.Incident;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.RemoteAddress;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.Sge;
import io.verbsim.testkit.iwarp.Stream.End;
import io.verbsim.wire.iwarp.RdmapOpcode;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The layers, types, codes, events and statuses are those that Linux's driver gives for a T3. */
class TerminateTest {
    private Stream stream = new Stream();
    private End a = stream.a;
    private End b = stream.b;

    @AfterEach
    void stop() {
        stream.close();
    }

    @ParameterizedTest
    @CsvSource({
        "write, unknown, 0/1/0, UNKNOWN_KEY",
        "write, foreign, 0/1/3, WRONG_PD",
        "write, private, 0/1/2, MISSING_RIGHT",
        "write, beyond, 1/1/1, OUT_OF_BOUNDS",
        "write, wrapping, 0/1/4, OUT_OF_BOUNDS",
        "read, unknown, 0/1/0, UNKNOWN_KEY",
        "read, foreign, 0/1/3, WRONG_PD",
        "read, private, 0/1/2, MISSING_RIGHT",
        "read, beyond, 0/1/1, OUT_OF_BOUNDS",
        "read, wrapping, 0/1/4, OUT_OF_BOUNDS"
    })
    void aWriteOrReadThatItsKeyDoesNotAllow(String operation, String target, String error, String cause) {
        a.fill(1);
        Buffer buffer = b.memory().buffer();
        RemoteAddress address = switch (target) {
            case "unknown" -> new RemoteAddress(buffer.address(), 0xabcd5a);
            case "foreign" ->
                b.context()
                        .allocPd()
                        .register(buffer, LOCAL_WRITE, REMOTE_WRITE, REMOTE_READ)
                        .remote(0);
            case "private" -> b.pd().register(buffer, LOCAL_WRITE).remote(0);
            case "beyond" -> b.memory().remote(0).plus(SIZE - 15);
            default -> new RemoteAddress(-8, b.memory().rkey());
        };
        Sge local = a.memory().sge(0, 16);
        if (operation.equals("write")) {
            a.succeed(SendRequest.write(local, address));
        } else {
            a.qp().post(SendRequest.read(local, address));
            Completion read = a.cq().await(SOON);
            assertThat(read.status()).isEqualTo(Completion.Status.WR_FLUSH_ERR);
            assertThat(stream.cluster.client().explain(read).incidents())
                    .extracting(Incident::code)
                    .contains(cause);
        }
        assertTerminated(b, a, error, AsyncEvent.Type.QP_REQ_ERR, cause);
        assertThat(buffer.read()).containsOnly(0);
    }

    @Test
    void aSendWithoutAReceiveIsNotRetried() {
        a.receive(0, 8);
        a.succeed(SendRequest.send(new byte[8]));
        assertThat(stream.cluster.client().explain(a.cq().await(SOON)).text())
                .isEqualTo(
                        "Work request 0 on node-a QP %d failed with WR_FLUSH_ERR: QP %1$d was flushed, since node-b ended"
                                + " the connection with TERMINATE 1/2/2 (DDP: no buffer available); at node-b QP %d, SEND"
                                + " failed: the receive queue of QP %2$d has no receive posted.",
                        a.qp().number(), b.qp().number());
        assertTerminated(b, a, "1/2/2", AsyncEvent.Type.QP_FATAL, "NO_RECEIVE");
    }

    @Test
    void aSendLongerThanItsReceive() {
        b.receive(0, 5000);
        b.receive(8, 8);
        a.succeed(SendRequest.send(a.memory().sge(0, 5001)));
        assertThat(b.cq().await(2, SOON))
                .extracting(Completion::status)
                .containsExactly(Completion.Status.FATAL_ERR, Completion.Status.WR_FLUSH_ERR);
        assertTerminated(b, a, "1/2/5", AsyncEvent.Type.QP_FATAL, "RECEIVE_TOO_SMALL");
    }

    @Test
    void aReceiveWhoseMemoryMayNotBeWritten() {
        b.qp().post(ReceiveRequest.into(b.pd().register(b.memory().buffer()).sge()));
        a.succeed(SendRequest.send(new byte[8]));
        assertThat(b.cq().await(SOON).status()).isEqualTo(Completion.Status.LOC_ACCESS_ERR);
        assertTerminated(b, a, "0/1/2", AsyncEvent.Type.QP_ACCESS_ERR, "MISSING_RIGHT");
    }

    @ParameterizedTest
    @CsvSource({"false, 0/2/9, WRONG_KEY_KIND", "true, 0/1/9, WRONG_PD"})
    void aSendThatInvalidatesWhatItMayNot(boolean foreign, String error, String cause) {
        b.receive(0, 8);
        int key = foreign
                ? b.context().allocPd().allocFastRegion(1).key()
                : b.memory().rkey();
        a.succeed(SendRequest.send(new byte[8]).invalidate(key));
        assertThat(b.cq().await(SOON).reason().orElseThrow().code()).isEqualTo(cause);
        assertTerminated(b, a, error, AsyncEvent.Type.QP_ACCESS_ERR, cause);
    }

    @Test
    void aRequestWithABadLocalKey() {
        a.qp().post(SendRequest.send(new Sge(a.memory().address(), 8, 0xabcd5a)));
        assertThat(a.cq().await(SOON).status()).isEqualTo(Completion.Status.LOC_ACCESS_ERR);
        assertTerminated(a, b, "0/1/0", AsyncEvent.Type.QP_ACCESS_ERR, "UNKNOWN_KEY");
    }

    @Test
    void aReadIntoMemoryWithoutRemoteWrite() {
        a.qp().post(SendRequest.read(
                a.pd().register(a.memory().buffer(), LOCAL_WRITE).sge(0, 8),
                b.memory().remote(0)));
        Completion read = a.cq().await(SOON);
        assertThat(read.status()).isEqualTo(Completion.Status.LOC_ACCESS_ERR);
        assertThat(read.reason().orElseThrow().sentence()).contains("on iWARP", "lacks REMOTE_WRITE");
        assertTerminated(a, b, "0/1/2", AsyncEvent.Type.QP_ACCESS_ERR, "MISSING_RIGHT");
    }

    @Test
    void aReadThatThePeerHasNoResourcesFor() {
        stream.close();
        stream = new Stream(Stream.start(true, 1), ConnectionOptions.defaults().responderResources(0), tap -> tap);
        a = stream.a;
        b = stream.b;
        b.qp().post(SendRequest.read(b.memory().sge(0, 8), a.memory().remote(0)));
        assertTerminated(a, b, "1/2/3", AsyncEvent.Type.QP_REQ_ERR, "TOO_MANY_READS");
    }

    /** The bits are flipped at an offset in the DDP header of RFC 5041. */
    @ParameterizedTest
    @CsvSource({
        "SEND, 0, 0x03, 1/2/6, QP_FATAL",
        "WRITE, 0, 0x03, 1/1/4, QP_REQ_ERR",
        "SEND, 1, 0xc0, 0/2/5, QP_FATAL",
        "SEND, 1, 0x08, 0/2/6, QP_FATAL",
        "WRITE, 1, 0x02, 0/2/6, QP_FATAL",
        "SEND, 1, 0x03, 1/0/0, QP_FATAL",
        "SEND, 9, 0x04, 1/2/1, QP_FATAL",
        "SEND, 13, 0x02, 1/2/3, QP_FATAL",
        "SEND, 17, 0x01, 1/2/4, QP_FATAL"
    })
    void aSegmentWithAnImpossibleHeader(RdmapOpcode opcode, int offset, int bits, String error, AsyncEvent.Type event) {
        stream.cluster.sleep(SOON);
        tamper(opcode, segment -> segment.flip(offset, bits));
        b.receive(0, 8);
        a.qp().post(SendRequest.write(a.memory().sge(0, 8), b.memory().remote(0)), SendRequest.send(new byte[8]));
        assertTerminated(b, a, error, event, "BAD_DDP_SEGMENT");
    }

    @ParameterizedTest
    @CsvSource({"5, 0/1/0", "13, 1/1/1"})
    void aReadResponseForAnotherPlaceThanWasAsked(int offset, String error) {
        stream.cluster.sleep(SOON);
        tamper(RdmapOpcode.READ_RESPONSE, segment -> segment.flip(offset, 1));
        a.qp().post(SendRequest.read(a.memory().sge(0, 8), b.memory().remote(0)));
        assertTerminated(a, b, error, AsyncEvent.Type.QP_ACCESS_ERR, "BAD_RESPONSE");
    }

    @Test
    void damageThatTcpDoesNotNoticeIsCaughtByTheCrcBeforeAnythingIsPlaced() {
        a.fill(1);
        tamper(
                RdmapOpcode.WRITE,
                segment -> segment.frame().buffer().setLong(segment.ddp().offset() + 20, 0));
        a.qp().post(SendRequest.write(a.memory().sge(0, 64), b.memory().remote(0)));
        assertTerminated(b, a, "2/3/2", AsyncEvent.Type.QP_FATAL, "BAD_FPDU_CRC");
        assertThat(b.memory().buffer().read()).containsOnly(0);
    }

    @Test
    void theApplicationMayTerminateByMovingItsQpToSqe() {
        a.qp().modify(QpAttributes.to(QueuePair.State.SQE));
        assertThat(b.context().asyncEvents().await(SOON).reason().orElseThrow().sentence())
                .contains("0/0/0");
        assertThat(stream.wire.terminates()).containsExactly("node-a 0/0/0");
    }

    private void tamper(RdmapOpcode opcode, Consumer<Sniffer.Segment> change) {
        stream.wire.tamper = segment -> {
            if (segment.opcode() == opcode) {
                change.accept(segment);
            }
        };
    }

    /** One TERMINATE, an event at each end that leads to the cause, and both ends disconnected and in error. */
    private void assertTerminated(End sender, End receiver, String error, AsyncEvent.Type type, String cause) {
        AsyncEvent found = sender.context().asyncEvents().await(SOON);
        AsyncEvent told = receiver.context().asyncEvents().await(SOON);
        assertThat(stream.wire.terminates()).containsExactly(sender.context().node() + " " + error);
        assertThat(found.type()).isEqualTo(type);
        assertThat(found.reason().orElseThrow().code()).isEqualTo(cause);
        assertThat(told.type()).isEqualTo(AsyncEvent.Type.QP_REQ_ERR);
        Explanation why = stream.cluster.client().explain(told);
        assertThat(why.incidents()).extracting(Incident::code).containsExactly("TERMINATED_BY_PEER", cause);
        assertThat(why.text()).contains("TERMINATE " + error + " (");

        stream.active.awaitDisconnected(SOON);
        stream.passive.awaitDisconnected(SOON);
        assertThat(List.of(a.qp().state(), b.qp().state())).containsOnly(QueuePair.State.ERR);
        assertThat(sender.context().asyncEvents().poll()).isEmpty();
    }
}
