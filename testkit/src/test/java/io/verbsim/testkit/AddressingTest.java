package io.verbsim.testkit;

import static io.verbsim.testkit.Peer.SOON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbsim.sdk.AddressHandle;
import io.verbsim.sdk.AddressVector;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.Errno;
import io.verbsim.sdk.LinkLayer;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.RefusedException;
import io.verbsim.sdk.SendRequest;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Which ports can reach which. */
class AddressingTest {
    private static final NodeSpec ROCE = NodeSpec.of("mlx4");
    private static final NodeSpec NATIVE = ROCE.linkLayer(LinkLayer.INFINIBAND);

    private TestCluster cluster;

    @AfterEach
    void stop() {
        cluster.close();
    }

    @ParameterizedTest
    @EnumSource(names = {"ETHERNET", "INFINIBAND"})
    void qpsOfOneNodeReachEachOther(LinkLayer linkLayer) {
        start(ROCE.linkLayer(linkLayer));
        Peer to = Peer.rc(cluster.open("node-a"));
        Peer from = Peer.rc(cluster.open("node-a")).connect(to);
        from.buffer().writeLong(0, 42);
        assertThat(from.run(from.writeTo(to)).ok()).isTrue();
        assertThat(to.buffer().readLong(0)).isEqualTo(42);
    }

    @Test
    void taggedFramesReachTheirOwnVlanAndNoOther() {
        start(ROCE.vlan(100), ROCE.vlan(100), ROCE.vlan(200));
        List<String> frames = Cables.record(cluster);
        assertThat(write("node-a", "node-b").ok()).isTrue();
        assertThat(frames).isNotEmpty().allMatch(frame -> frame.contains("810000640800"));
        Completion lost = write("node-a", "node-c");
        assertThat(lost.status()).isEqualTo(Completion.Status.RETRY_EXC_ERR);
        assertThat(cluster.client().explain(lost).text()).contains("VLAN");
    }

    @Test
    void addressOfTheOtherLinkLayerIsRefusedWithThatReason() {
        start(ROCE, NATIVE);
        Context roce = cluster.open("node-a");
        Context infiniband = cluster.open("node-b");
        assertThatThrownBy(() -> roce.allocPd().createAh(infiniband.port().address()))
                .hasMessageContaining("link layers");
        assertThatThrownBy(() -> infiniband.allocPd().createAh(roce.port().address()))
                .hasMessageContaining("link layers");
    }

    @Test
    void roceFrameForTheIpOfAnInfinibandNodeIsDroppedWithThatReason() {
        start(ROCE, NATIVE);
        Peer from = Peer.rc(cluster.open("node-a"));
        from.qp()
                .bringUp(QpAttributes.none()
                        .address(AddressVector.ofGid(
                                cluster.open("node-b").port().ip()))
                        .destinationQp(72));
        Completion lost = from.run(from.writeTo(from));
        assertThat(lost.status()).isEqualTo(Completion.Status.RETRY_EXC_ERR);
        assertThat(cluster.client().explain(lost).text()).contains("InfiniBand");
    }

    @ParameterizedTest
    @CsvSource({"ETHERNET,::ffff:239.1.2.3,::ffff:239.129.2.3", "INFINIBAND,ff12:401b::1,ff12:401b::2"})
    void multicastReachesEveryAttachedQpOnceAndNoOther(LinkLayer linkLayer, String group, String other) {
        start(ROCE.linkLayer(linkLayer), ROCE.linkLayer(linkLayer), ROCE.linkLayer(linkLayer));
        List<Peer> peers = Stream.of("node-a", "node-b", "node-b", "node-c", "node-c")
                .map(node -> Peer.of(cluster.open(node), QueuePair.Type.UD))
                .toList();
        for (Peer peer : peers) {
            peer.qp().bringUp();
            peer.qp()
                    .post(
                            ReceiveRequest.into(peer.memory().sge(0, 100)),
                            ReceiveRequest.into(peer.memory().sge(100, 100)));
            peer.qp().attach(group);
        }
        peers.get(1).qp().attach(group);
        peers.get(3).qp().detach(group);
        peers.get(3).qp().attach(other);
        assertThatThrownBy(peers.get(4).qp()::close)
                .isInstanceOfSatisfying(
                        RefusedException.class, busy -> assertThat(busy.errno()).isEqualTo(Errno.EBUSY));

        Peer sender = Peer.of(cluster.open("node-a"), QueuePair.Type.UD);
        sender.qp().bringUp();
        AddressHandle everyone = sender.pd().createAh(AddressVector.ofGid(group));
        assertThat(sender.run(SendRequest.send(sender.memory().sge(0, 5))
                                .to(everyone, QueuePair.MULTICAST, QueuePair.DEFAULT_QKEY))
                        .ok())
                .isTrue();
        cluster.sleep(SOON);
        assertThat(peers).map(peer -> peer.cq().poll().size()).containsExactly(1, 1, 1, 0, 1);
    }

    @Test
    void udQpInSqeStillReceivesAndSendsAgainFromRts() {
        start(ROCE);
        Peer peer = Peer.of(cluster.open("node-a"), QueuePair.Type.UD);
        Peer other = Peer.of(cluster.open("node-a"), QueuePair.Type.UD);
        Stream.of(peer, other).forEach(each -> each.qp().bringUp());
        peer.qp().post(ReceiveRequest.into(peer.memory().sge(0, 100)));
        assertThat(peer.run(datagram(peer, other, 4097)).status()).isEqualTo(Completion.Status.LOC_LEN_ERR);
        assertThat(peer.run(datagram(peer, other, 1)).status()).isEqualTo(Completion.Status.WR_FLUSH_ERR);
        assertThat(other.run(datagram(other, peer, 1)).ok()).isTrue();
        assertThat(peer.cq().await(SOON).byteLength()).isEqualTo(41);
        peer.qp().modify(QpAttributes.to(QueuePair.State.RTS));
        assertThat(peer.run(datagram(peer, other, 1)).ok()).isTrue();
    }

    private static SendRequest datagram(Peer from, Peer to, int length) {
        return SendRequest.send(from.memory().sge(0, length))
                .to(from.pd().createAh(to.context().port().address()), to.qp().number(), QueuePair.DEFAULT_QKEY);
    }

    private Completion write(String fromNode, String toNode) {
        Peer to = Peer.rc(cluster.open(toNode));
        Peer from = Peer.rc(cluster.open(fromNode)).connect(to);
        return from.run(from.writeTo(to));
    }

    private void start(NodeSpec... nodes) {
        TestCluster.Builder builder = TestCluster.builder().virtualTime(true).seed(1);
        Stream.of(nodes).forEach(builder::node);
        cluster = builder.start();
    }
}
