package io.verbsim.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.verbsim.sdk.Access;
import io.verbsim.sdk.AddressVector;
import io.verbsim.sdk.Explanation;
import io.verbsim.sdk.FaultSpec;
import io.verbsim.sdk.LinkLayer;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.SendRequest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Each attribute of a connection is made wrong in turn, at the end that sends and at the end that receives. */
final class WrongAttributeTest {
    private static final int PSN = 5000;
    private static final int LENGTH = 8192;
    private static final QpAttributes RIGHT = QpAttributes.none().sendPsn(PSN).receivePsn(PSN);

    private TestCluster cluster;

    @AfterEach
    void stop() {
        cluster.close();
    }

    /** The words are what explain must say of the end that is wrong. */
    private record Mistake(String words, boolean atSender, UnaryOperator<QpAttributes> change) {
        @Override
        public String toString() {
            return words + (atSender ? " at the sender" : " at the receiver");
        }
    }

    static Stream<Arguments> connectedMistakes() {
        List<Arguments> all = new ArrayList<>();
        for (boolean infiniband : List.of(false, true)) {
            String address = infiniband ? "the dlid " : "the dgid ";
            List<Mistake> both = new ArrayList<>(List.of(
                    new Mistake("dest_qp_num 999", true, right -> right.destinationQp(999)),
                    new Mistake(address, true, right -> right.address(addressOf(3, infiniband))),
                    new Mistake(address, true, right -> right.address(addressOf(99, infiniband))),
                    new Mistake("path_mtu 1024", true, right -> right.pathMtu(1024)),
                    new Mistake("path_mtu 1024", false, right -> right.pathMtu(1024)),
                    new Mistake("qp_access_flags", false, right -> right.access(Access.REMOTE_READ))));
            both.forEach(mistake -> all.add(arguments(QueuePair.Type.UC, infiniband, mistake)));
            both.add(new Mistake("dest_qp_num 999", false, right -> right.destinationQp(999)));
            both.add(new Mistake(address, false, right -> right.address(addressOf(3, infiniband))));
            both.add(new Mistake(address, false, right -> right.address(addressOf(99, infiniband))));
            both.add(new Mistake("max_dest_rd_atomic 0", false, right -> right.maxDestRdAtomic(0)));
            for (int psn : List.of(PSN - 4900, PSN - 1, PSN + 1, PSN + 4900)) {
                both.add(new Mistake("sq_psn " + psn, true, right -> right.sendPsn(psn)));
                both.add(new Mistake("rq_psn " + psn, false, right -> right.receivePsn(psn)));
            }
            both.forEach(mistake -> all.add(arguments(QueuePair.Type.RC, infiniband, mistake)));
        }
        return all.stream();
    }

    @ParameterizedTest
    @MethodSource("connectedMistakes")
    void attributeOfAConnectionIsNamed(QueuePair.Type type, boolean infiniband, Mistake mistake) {
        start(infiniband);
        Peer sender = Peer.of(cluster.open("node-a"), type);
        Peer receiver = Peer.of(cluster.open("node-b"), type);
        Peer wrong = mistake.atSender ? sender : receiver;
        sender.qp().connect(receiver.qp().endpoint(), mistake.atSender ? mistake.change.apply(RIGHT) : RIGHT);
        receiver.qp().connect(sender.qp().endpoint(), mistake.atSender ? RIGHT : mistake.change.apply(RIGHT));

        sender.qp()
                .post(SendRequest.write(
                        sender.memory().sge(0, LENGTH), receiver.memory().remote(0)));
        if (mistake.words.startsWith("max_dest")) {
            sender.qp()
                    .post(SendRequest.read(
                            sender.memory().sge(0, LENGTH), receiver.memory().remote(0)));
        }

        assertThat(findings())
                .contains((mistake.atSender ? "node-a" : "node-b") + " QP "
                        + wrong.qp().number() + " has " + mistake.words);
    }

    @ParameterizedTest
    @CsvSource({"RC, UC", "UC, RC"})
    void qpsOfTwoTypesAreNamed(QueuePair.Type sending, QueuePair.Type receiving) {
        start(false);
        Peer sender = Peer.of(cluster.open("node-a"), sending);
        Peer receiver = Peer.of(cluster.open("node-b"), receiving);
        sender.qp().connect(receiver.qp().endpoint(), RIGHT);
        receiver.qp().connect(sender.qp().endpoint(), RIGHT);

        sender.qp().post(sender.writeTo(receiver));

        assertThat(findings()).contains("has qp_type " + sending, "has qp_type " + receiving);
    }

    @Test
    void tooFewRnrRetriesAreNamedWithThePeersTimer() {
        Peer sender = connected(RIGHT.rnrRetry(1).minRnrTimer(3));

        sender.qp().post(SendRequest.send());

        assertThat(findings()).contains("has rnr_retry 1", "has min_rnr_timer 3");
    }

    @Test
    void timeoutShorterThanTheRoundTripIsNamed() {
        Peer sender = connected(RIGHT.timeout(8).retryCount(2));
        cluster.client().faults().add(FaultSpec.delay(Duration.ofMillis(100)));

        sender.qp().post(SendRequest.send());

        assertThat(findings())
                .contains("has timeout 8 (1.05 ms) and retry_cnt 2")
                .doesNotContain("dropped");
    }

    @Test
    void moreReadsThanThePeerServesAreNamed() {
        start(false);
        Peer sender = Peer.rc(cluster.open("node-a"));
        Peer receiver = Peer.rc(cluster.open("node-b"));
        sender.qp().connect(receiver.qp().endpoint(), RIGHT.maxRdAtomic(8));
        receiver.qp().connect(sender.qp().endpoint(), RIGHT.maxDestRdAtomic(1));
        SendRequest read =
                SendRequest.read(sender.memory().sge(), receiver.memory().remote(0));

        sender.qp().post(read, read, read, read);

        assertThat(findings()).contains("has max_rd_atomic 8", "has max_dest_rd_atomic 1");
    }

    @ParameterizedTest
    @CsvSource({
        "false, 2, 0, 1, 0, remote_qkey",
        "false, 2, 0, 0, 1, remote_qkey",
        "false, 2, 900, 0, 0, remote_qpn",
        "false, 3, 0, 0, 0, ah_attr of node-c",
        "false, 99, 0, 0, 0, dgid in the ah_attr",
        "true, 2, 0, 1, 0, remote_qkey",
        "true, 2, 0, 0, 1, remote_qkey",
        "true, 2, 900, 0, 0, remote_qpn",
        "true, 3, 0, 0, 0, ah_attr of node-c",
        "true, 99, 0, 0, 0, dlid in the ah_attr"
    })
    void attributeOfADatagramIsNamed(boolean infiniband, int node, int qpError, int sentKey, int ownKey, String words) {
        start(infiniband);
        Peer sender = Peer.of(cluster.open("node-a"), QueuePair.Type.UD);
        Peer receiver = Peer.of(cluster.open("node-b"), QueuePair.Type.UD);
        sender.qp().bringUp();
        receiver.qp().bringUp();
        receiver.qp().modify(QpAttributes.none().qkey(QueuePair.DEFAULT_QKEY + ownKey));
        receiver.qp().post(ReceiveRequest.into(receiver.memory().sge()));

        sender.qp()
                .post(SendRequest.send()
                        .to(
                                sender.pd().createAh(addressOf(node, infiniband)),
                                receiver.qp().number() + qpError,
                                QueuePair.DEFAULT_QKEY + sentKey));

        assertThat(findings()).contains(words);
    }

    /** Nodes are numbered from 1 as they join. */
    private static AddressVector addressOf(int node, boolean infiniband) {
        return infiniband ? AddressVector.ofLid(node) : AddressVector.ofGid("::ffff:10.0.0." + node);
    }

    private void start(boolean infiniband) {
        cluster = TestCluster.builder()
                .nodes(3, NodeSpec.of("mlx4").linkLayer(infiniband ? LinkLayer.INFINIBAND : LinkLayer.ETHERNET))
                .virtualTime(true)
                .seed(1)
                .start();
    }

    private Peer connected(QpAttributes attributes) {
        start(false);
        Peer sender = Peer.rc(cluster.open("node-a"));
        Peer receiver = Peer.rc(cluster.open("node-b"));
        sender.qp().connect(receiver.qp().endpoint(), attributes);
        receiver.qp().connect(sender.qp().endpoint(), attributes);
        return sender;
    }

    private String findings() {
        cluster.sleep(Duration.ofSeconds(5));
        return cluster.client().diagnose().stream().map(Explanation::text).collect(Collectors.joining("\n"));
    }
}
