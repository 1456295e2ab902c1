package io.verbsim.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Futures;
import io.verbsim.internal.PageGrpc;
import io.verbsim.internal.ReadLadderRequest;
import io.verbsim.internal.ReadLadderResponse;
import io.verbsim.internal.StepKind;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.runtime.incident.Words;
import io.verbsim.sdk.Access;
import io.verbsim.sdk.AddressHandle;
import io.verbsim.sdk.CompletionQueue;
import io.verbsim.sdk.Connection;
import io.verbsim.sdk.ConnectionOptions;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.FaultSpec;
import io.verbsim.sdk.Incident;
import io.verbsim.sdk.LinkLayer;
import io.verbsim.sdk.Listener;
import io.verbsim.sdk.ProtectionDomain;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QpOptions;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.RemoteAddress;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.internal.Transport;
import io.verbsim.v1.IncidentRecord;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The steps that the fabric gives the web page. The expected ones follow from the specifications of the transports. */
class LadderTest {
    private static final int PSN = 100;
    private static final QpAttributes TERMS = QpAttributes.none().sendPsn(PSN).retryCount(2);

    private TestCluster cluster;
    private Peer a;
    private Peer b;

    @AfterEach
    void stop() {
        cluster.close();
    }

    @ParameterizedTest
    @EnumSource(names = {"ETHERNET", "INFINIBAND"})
    void cutLinkShowsEachTryAndWhyItWasLost(LinkLayer link) {
        connect(link);
        a.run(a.writeTo(b));
        cluster.sleep(Duration.ofMillis(1));
        cluster.client().faults().add(FaultSpec.linkDown().node("node-b"));
        a.run(a.writeTo(b));

        ReadLadderResponse ladder = ofFinding("RETRIES_EXHAUSTED");

        assertThat(lines(ladder))
                .containsExactly(
                        "near POST RDMA_WRITE",
                        "near PACKET RC_WRITE_ONLY 100",
                        "far PACKET ACK 100",
                        "near COMPLETION RDMA_WRITE",
                        "near POST RDMA_WRITE",
                        "near PACKET RC_WRITE_ONLY 101 lost",
                        "near PACKET RC_WRITE_ONLY 101 again lost",
                        "near PACKET RC_WRITE_ONLY 101 again lost",
                        "near INCIDENT RETRIES_EXHAUSTED focus",
                        "near COMPLETION RETRY_EXC_ERR");
        assertThat(ladder.getSteps(5).getLoss()).contains("LINK_DOWN", "node-b:switch");
        assertThat(List.of(ladder.getFar().getNode(), ladder.getFar().getQpNum()))
                .containsExactly("node-b", b.qp().number());
        assertThat(ladder.getNotesList()).isEmpty();
    }

    @Test
    void refusalShowsTheRespondersReasonAndItsNak() {
        connect(LinkLayer.ETHERNET);
        a.run(SendRequest.write(a.memory().sge(0, 8), new RemoteAddress(0, 0x123456)));

        ReadLadderResponse ladder = ofFinding("UNKNOWN_KEY");

        assertThat(lines(ladder))
                .containsSubsequence(
                        "far PACKET RC_WRITE_ONLY 100",
                        "near INCIDENT UNKNOWN_KEY focus",
                        "near PACKET NAK (remote access error) 100",
                        "far COMPLETION REM_ACCESS_ERR");
        assertThat(ladder.getSteps(1).getDetail()).isEqualTo("PSN 100, 8 B, rkey 0x123456");
        assertThat(ladder.getStepsList())
                .filteredOn(step -> step.getName().equals("UNKNOWN_KEY"))
                .extracting(step -> step.getDetail().startsWith("the QP fails, since rkey"))
                .containsExactly(false, true);
    }

    @Test
    void dropInTheMiddleOfARunSplitsIt() {
        connect(LinkLayer.ETHERNET);
        cluster.client()
                .faults()
                .add(FaultSpec.drop().from("node-a").psn(PSN + 3).times(1));
        int mtu = a.qp().query().pathMtu().orElseThrow();
        assertThat(a.run(SendRequest.write(
                                a.memory().sge(0, 8L * mtu), b.memory().remote(0)))
                        .ok())
                .isTrue();

        assertThat(lines(ofQp("node-a", a.qp())))
                .containsExactly(
                        "near POST RDMA_WRITE",
                        "near PACKET RC_WRITE_FIRST 100",
                        "near PACKET RC_WRITE_MIDDLE 101 x2",
                        "near PACKET RC_WRITE_MIDDLE 103 lost",
                        "near PACKET RC_WRITE_MIDDLE 104 x3",
                        "near PACKET RC_WRITE_LAST 107",
                        "far INCIDENT OUT_OF_SEQUENCE",
                        "far PACKET NAK (sequence error) 103",
                        "near PACKET RC_WRITE_MIDDLE 103 x4 again",
                        "near PACKET RC_WRITE_LAST 107 again",
                        "far PACKET ACK 107",
                        "near COMPLETION RDMA_WRITE");
    }

    @Test
    void psnThatWrapsIsNoRepeat() {
        start(NodeSpec.of("mlx4"));
        QueuePair.connect(a.qp(), b.qp(), QpAttributes.none().sendPsn(0xff_ffff));
        a.run(a.writeTo(b));
        a.run(a.writeTo(b));

        assertThat(lines(ofQp("node-a", a.qp())))
                .containsSubsequence("near PACKET RC_WRITE_ONLY 16777215", "near PACKET RC_WRITE_ONLY 0");
    }

    @Test
    void failureOutlastsItsQpsAndTheTrafficOfOthers() {
        connect(LinkLayer.ETHERNET);
        a.run(SendRequest.write(a.memory().sge(0, 8), new RemoteAddress(0, 0x123456)));
        List<String> fresh = lines(ofFinding("UNKNOWN_KEY"));
        a.context().close();
        b.context().close();
        cluster.sleep(Duration.ofSeconds(1));

        Peer other = Peer.rc(cluster.open("node-a"));
        Peer its = Peer.rc(cluster.open("node-b"));
        other.connect(its);
        for (int write = 0; write < 500; write++) {
            other.run(other.writeTo(its));
        }

        assertThat(lines(ofFinding("UNKNOWN_KEY"))).hasSizeGreaterThan(4).isEqualTo(fresh);
    }

    @Test
    void longConversationIsCutAndSaysSo() {
        connect(LinkLayer.ETHERNET);
        for (int write = 0; write < 500; write++) {
            a.run(a.writeTo(b));
        }

        ReadLadderResponse ladder = ofQp("node-a", a.qp());

        assertThat(lines(ladder))
                .hasSize(300)
                .endsWith("near PACKET RC_WRITE_ONLY 599", "far PACKET ACK 599", "near COMPLETION RDMA_WRITE");
        assertThat(ladder.getNotesList()).contains("Earlier frames of this connection are no longer kept.");
    }

    @Test
    void flushOfADeepQueueDoesNotPushOutTheFailure() {
        start(NodeSpec.of("mlx4"));
        a = Peer.of(a.context(), 1024, cq -> QpOptions.of(QueuePair.Type.RC, cq).maxReceiveWr(500));
        a.connect(b);
        for (int receive = 0; receive < 500; receive++) {
            a.qp().post(ReceiveRequest.into(a.memory().sge(0, 8)));
        }
        a.run(SendRequest.write(a.memory().sge(0, 8), new RemoteAddress(0, 0x123456)));

        assertThat(lines(ofQp("node-a", a.qp())))
                .startsWith("near POST RDMA_WRITE")
                .endsWith("near COMPLETION REM_ACCESS_ERR", "near COMPLETION WR_FLUSH_ERR x500");
    }

    @Test
    void stuckSendShowsItsRnrNaks() {
        connect(LinkLayer.ETHERNET);
        a.qp().post(SendRequest.send(a.memory().sge(0, 8)));
        cluster.sleep(Duration.ofSeconds(3));

        Incident stall = cluster.client().diagnose("node-a").get(0).incidents().get(0);

        assertThat(stall.kind()).isEqualTo(Incident.Kind.STALL);
        assertThat(lines(of(stall)))
                .containsSubsequence(
                        "near PACKET RC_SEND_ONLY 100 again",
                        "far PACKET RNR NAK 100",
                        "near INCIDENT " + stall.code() + " focus");
    }

    @Test
    void datagramThatTheFabricDropsIsShownFromItsSender() {
        start(NodeSpec.of("mlx4"));
        Peer from = Peer.of(a.context(), QueuePair.Type.UD);
        Peer bystander = Peer.of(a.context(), QueuePair.Type.UD);
        Peer to = Peer.of(b.context(), QueuePair.Type.UD);
        Stream.of(from, bystander, to).forEach(peer -> peer.qp().bringUp());
        to.qp().post(ReceiveRequest.into(to.memory().sge(0, 256)));
        sendDatagram(bystander, to);
        cluster.client().faults().add(FaultSpec.drop());
        sendDatagram(from, to);

        ReadLadderResponse ladder = ofFinding("FAULT_DROP");

        assertThat(ladder.getNear().getQpNum()).isEqualTo(from.qp().number());
        assertThat(lines(ladder))
                .filteredOn(line -> line.contains("PACKET"))
                .singleElement()
                .asString()
                .matches("near PACKET UD_SEND_ONLY \\d+ lost");
    }

    @Test
    void refusedConnectShowsTheHandshake() {
        start(NodeSpec.of("mlx4"));
        a.qp().startConnect("node-b", 7174, ConnectionOptions.defaults())
                .events()
                .await(Peer.SOON);

        assertThat(lines(of(
                        cluster.client().diagnose("node-a").get(0).incidents().get(0))))
                .containsSubsequence("near PACKET CM REQ 0", "far PACKET CM REJ 0", "near INCIDENT NO_LISTENER focus");
    }

    @Test
    void iwarpShowsItsSegmentsAndTheTerminate() {
        start(NodeSpec.of("cxgb3"));

        Listener listener = b.context().listen(7174);
        Connection active = a.qp().startConnect("node-b", 7174, ConnectionOptions.defaults());
        listener.await(Peer.SOON).accept(b.qp());
        active.awaitEstablished();
        cluster.client().faults().add(FaultSpec.drop().from("node-a").times(1));
        a.qp().post(SendRequest.write(a.memory().sge(0, 8), new RemoteAddress(0, 0x123456)));
        cluster.sleep(Duration.ofSeconds(10));

        ReadLadderResponse ladder =
                of(cluster.client().diagnose("node-a").get(0).incidents().get(0));

        assertThat(ladder.getFar().getQpNum()).isEqualTo(b.qp().number());
        assertThat(lines(ladder))
                .containsSubsequence(
                        "near PACKET TCP SYN",
                        "far PACKET TCP SYN",
                        "near PACKET MPA start-up",
                        "far PACKET MPA start-up",
                        "near POST RDMA_WRITE",
                        "near PACKET RDMAP WRITE lost",
                        "near PACKET RDMAP WRITE again",
                        "far PACKET RDMAP TERMINATE");
    }

    @Test
    void unknownNodeAndUnconnectedQpHaveNoStepsAndSayWhy() {
        start(NodeSpec.of("mlx4"));

        assertThat(ofQp("node-z", a.qp()).getNotesList())
                .containsExactly("It belongs to no connection of a known node.");
        assertThat(ofQp("node-a", a.qp()).getNotesList())
                .containsExactly("This QP names no other end, so no frames are shown.");
    }

    private void start(NodeSpec node) {
        cluster = TestCluster.builder().nodes(2, node).virtualTime(true).seed(1).start();
        a = end("node-a");
        b = end("node-b");
    }

    /** Its memory has only the rights that every device has. */
    private Peer end(String node) {
        Context context = cluster.open(node);
        ProtectionDomain pd = context.allocPd();
        CompletionQueue cq = context.createCq(64);
        return new Peer(
                context,
                pd,
                cq,
                pd.createQp(QueuePair.Type.RC, cq),
                pd.register(context.allocate(64 << 10), Access.LOCAL_WRITE, Access.REMOTE_WRITE));
    }

    private void connect(LinkLayer link) {
        start(NodeSpec.of("mlx4").linkLayer(link));
        QueuePair.connect(a.qp(), b.qp(), TERMS);
    }

    private void sendDatagram(Peer from, Peer to) {
        AddressHandle path = from.pd().createAh(to.qp().endpoint().address());
        from.run(SendRequest.send(from.memory().sge(0, 8)).to(path, to.qp().number(), QueuePair.DEFAULT_QKEY));
        cluster.sleep(Duration.ofMillis(1));
    }

    private ReadLadderResponse ofFinding(String code) {
        return of(cluster.client().incidents().stream()
                .filter(incident -> incident.code().equals(code))
                .findFirst()
                .orElseThrow());
    }

    private ReadLadderResponse of(Incident incident) {
        IncidentRecord.Builder about =
                IncidentRecord.newBuilder().setNode(incident.node().orElse("")).setCode(incident.code());
        about.setTime(Journal.timestamp(
                Duration.between(Instant.EPOCH, incident.time()).toNanos()));
        incident.qpNumber().ifPresent(about::setQpNum);
        return read(about);
    }

    private ReadLadderResponse ofQp(String node, QueuePair qp) {
        return read(IncidentRecord.newBuilder().setNode(node).setQpNum(qp.number()));
    }

    private ReadLadderResponse read(IncidentRecord.Builder about) {
        Future<ReadLadderResponse> answer = PageGrpc.newFutureStub(
                        Transport.IN_PROCESS.get(cluster.address()).channel(cluster.address()))
                .readLadder(ReadLadderRequest.newBuilder().setAbout(about).build());
        cluster.sleep(Duration.ofMillis(10));
        assertThat(answer).isDone();
        return Futures.getUnchecked(answer);
    }

    private static List<String> lines(ReadLadderResponse ladder) {
        return ladder.getStepsList().stream()
                .map(step -> (step.getFar() ? "far " : "near ")
                        + Words.name(step.getKind()) + " " + step.getName()
                        + (step.getKind() == StepKind.STEP_KIND_PACKET
                                ? step.getDetail().replaceFirst("^(?:PSN( \\d+))?.*", "$1")
                                : "")
                        + (step.getCount() > 1 ? " x" + step.getCount() : "")
                        + (step.getAgain() ? " again" : "")
                        + (step.getLoss().isEmpty() ? "" : " lost")
                        + (step.getFocus() ? " focus" : ""))
                .toList();
    }
}
