package io.verbsim.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Timestamp;
import io.verbsim.v1.ExplainRequest;
import io.verbsim.v1.ExplainResponse;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.Wc;
import io.verbsim.v1.WcOpcode;
import io.verbsim.v1.WcStatus;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Request 7 on node-a QP 72, connected to node-b QP 80, fails at PSN 100 and second 10. */
final class ExplainTest {
    private static final String A = "::ffff:10.0.0.1";
    private static final String B = "::ffff:10.0.0.2";
    private static final String TIMED_OUT =
            "RDMA_WRITE 7 on node-a QP 72 failed with RETRY_EXC_ERR: node-b QP 80 did not answer; ";

    private final TestFabric fabric = new TestFabric(TestFabric.Time.VIRTUAL);
    private final FakeAgent a = fabric.join("node-a");
    private final FakeAgent b = fabric.join("node-b");
    private final IncidentRecord.Builder reason = at(10).setKind(IncidentKind.INCIDENT_KIND_COMPLETION)
            .setOperation("RDMA_WRITE")
            .setQpNum(72)
            .setPeerGid(B)
            .setPeerQpNum(80)
            .setSentence(B + " QP 80 did not answer");

    @AfterEach
    void stop() {
        fabric.close();
    }

    @Test
    void remoteErrorIsToldInThePeersWordsWithNodeNames() {
        b.record(nak(8, "an earlier RNR"));
        b.record(nak(9, "rkey 0x1a02 was invalidated by a SEND_WITH_INV from " + A + " QP 72 3 ms earlier"));
        b.record(nak(9, "another QP").setQpNum(81));
        b.record(nak(9, "another requester").setPeerQpNum(73));
        b.record(nak(9, "another node").setPeerGid("::ffff:10.0.0.3"));
        b.record(nak(9, "an earlier packet").setPsn(99));
        b.record(nak(11, "a later connection"));

        ExplainResponse answer = explain("node-a", failed(WcStatus.WC_STATUS_REM_ACCESS_ERR));

        assertThat(answer.getText())
                .isEqualTo("RDMA_WRITE 7 on node-a QP 72 failed with REM_ACCESS_ERR: node-b refused it: rkey 0x1a02 was"
                        + " invalidated by a SEND_WITH_INV from node-a QP 72 3 ms earlier.");
        assertThat(answer.getIncidentsList())
                .map(IncidentRecord::getKind)
                .containsExactly(IncidentKind.INCIDENT_KIND_COMPLETION, IncidentKind.INCIDENT_KIND_NAK);
    }

    @Test
    void nakIsFoundAcrossThePsnWrapAndOnAClockThatRunsAhead() {
        reason.setPsn(0xffffff);
        b.record(nak(11, "too long").setPsn(1));

        assertThat(text(WcStatus.WC_STATUS_REM_INV_REQ_ERR)).endsWith("node-b refused it: too long.");
    }

    @Test
    void infinibandPeersAreMatchedAndNamedByLid() {
        fabric.joinInfiniband("node-c");
        FakeAgent d = fabric.joinInfiniband("node-d");
        reason.setPeerGid("").setPeerLid(2);
        d.record(nak(9, "LID 1 QP 72 and fe80::200:aff:fe00:4 differ")
                .setPeerGid("")
                .setPeerLid(1));

        assertThat(explain("node-c", failed(WcStatus.WC_STATUS_REM_OP_ERR)).getText())
                .endsWith("node-d refused it: node-c QP 72 and node-d differ.");
    }

    @Test
    void deadPeerIsNamedWithOrWithoutARecordedDrop() {
        fabric.kill(b);
        assertThat(timeout()).isEqualTo(TIMED_OUT + "node-b is down.");

        a.send(FakeAgent.route(b.address().ipv4()), 80, 100);
        a.send(FakeAgent.route(b.address().ipv4()), 80, 101);
        fabric.clock().advanceTo(1_000_000);

        assertThat(timeout()).isEqualTo(TIMED_OUT + "on the way there: node-a sent to node-b, which is down.");
    }

    @Test
    void addressOfNobodyIsSaidToBeSo() {
        reason.setPeerGid("::ffff:10.0.0.99").setSentence("::ffff:10.0.0.99 did not answer");
        assertThat(timeout()).endsWith("::ffff:10.0.0.99 did not answer; no node has that address.");

        a.send(FakeAgent.route(0x0a000063), 80, 100);
        fabric.clock().advanceTo(1_000_000);

        assertThat(timeout()).contains("on the way there", "10.0.0.99), which no node has");
    }

    @Test
    void peersDropExplainsATimeout() {
        b.record(drop(9, "there is no QP 80"));

        assertThat(timeout()).isEqualTo(TIMED_OUT + "node-b dropped it: there is no QP 80.");
    }

    @Test
    void peerThatExpectsAnEarlierPsnExplainsATimeout() {
        b.record(nak(9, "PSN 100 arrived where QP 80 expected 0").setPsn(0));

        assertThat(timeout()).endsWith("was for another PSN: PSN 100 arrived where QP 80 expected 0.");
    }

    @Test
    void dropFromAnEarlierUseOfTheQpIsNotBlamed() {
        b.record(drop(3, "there is no QP 80"));
        reason.setSince(Timestamp.newBuilder().setSeconds(4));

        assertThat(timeout()).startsWith(TIMED_OUT + "node-b is up, and neither");
    }

    @Test
    void stoppedPeerIsNamedRatherThanWaitedFor() {
        b.answersSync = false;

        assertThat(timeout()).isEqualTo(TIMED_OUT + "node-b's agent does not answer the fabric, and may be stopped.");
    }

    @Test
    void flushLeadsBackToTheRefusalBehindIt() {
        b.record(nak(9, "rkey 0x1 is unknown"));
        a.record(reason.clone().setTime(Timestamp.newBuilder().setSeconds(9).setNanos(5)));
        reason.clearOperation().setSentence("QP 72 is in ERR, since RDMA_READ failed earlier");

        assertThat(text(WcStatus.WC_STATUS_WR_FLUSH_ERR))
                .isEqualTo("Work request 7 on node-a QP 72 failed with WR_FLUSH_ERR: QP 72 is in ERR, since RDMA_READ"
                        + " failed earlier; node-b had refused that request: rkey 0x1 is unknown.");
    }

    @Test
    void localErrorNeedsOnlyItsOwnReason() {
        b.record(nak(9, "beside the point"));
        reason.setSentence("lkey 0x5 is unknown");

        assertThat(text(WcStatus.WC_STATUS_LOC_PROT_ERR)).endsWith("failed with LOC_PROT_ERR: lkey 0x5 is unknown.");
    }

    @Test
    void successAndMissingReasonStillGetAnAnswer() {
        Wc.Builder success = Wc.newBuilder().setWrId(-1).setQpNum(72).setOpcode(WcOpcode.WC_OPCODE_FETCH_ADD);

        assertThat(explain("node-a", success).getText())
                .isEqualTo("FETCH_ADD 18446744073709551615 on node-a QP 72 succeeded.");
        assertThat(explain(
                                "node-a",
                                failed(WcStatus.WC_STATUS_RNR_RETRY_EXC_ERR).clearReason())
                        .getText())
                .contains("RNR_RETRY_EXC_ERR: the peer posted no receive", "carries no reason");
        assertThat(explain("node-a", success.setStatusValue(77)).getText()).contains("failed with status 77");
    }

    @Test
    void questionWithoutNodeOrCompletionIsRefused() {
        Function<String, Throwable> ask = node -> fabric.<ExplainResponse>failure(response -> fabric.fabric()
                .explain(ExplainRequest.newBuilder().setNode(node).build(), response));

        assertThat(ask.apply("node-x")).hasMessageStartingWith("NOT_FOUND");
        assertThat(ask.apply("node-a")).hasMessage("INVALID_ARGUMENT: there is no completion or event to explain");
    }

    private static IncidentRecord.Builder at(int second) {
        return IncidentRecord.newBuilder()
                .setTime(Timestamp.newBuilder().setSeconds(second))
                .setPsn(100);
    }

    private static IncidentRecord.Builder drop(int second, String message) {
        return at(second)
                .setKind(IncidentKind.INCIDENT_KIND_DROP)
                .setQpNum(80)
                .setPeerGid(A)
                .setSentence(message);
    }

    private static IncidentRecord.Builder nak(int second, String message) {
        return drop(second, message).setKind(IncidentKind.INCIDENT_KIND_NAK).setPeerQpNum(72);
    }

    private Wc.Builder failed(WcStatus status) {
        return Wc.newBuilder().setWrId(7).setQpNum(72).setStatus(status).setReason(reason);
    }

    private String timeout() {
        return text(WcStatus.WC_STATUS_RETRY_EXC_ERR);
    }

    private String text(WcStatus status) {
        return explain("node-a", failed(status)).getText();
    }

    private ExplainResponse explain(String node, Wc.Builder completion) {
        ExplainRequest request = ExplainRequest.newBuilder()
                .setNode(node)
                .setCompletion(completion)
                .build();
        return fabric.call(response -> fabric.fabric().explain(request, response));
    }
}
