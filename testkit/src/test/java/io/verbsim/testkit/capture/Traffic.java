package io.verbsim.testkit.capture;

import static io.verbsim.testkit.Peer.SOON;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.sdk.Access;
import io.verbsim.sdk.AddressVector;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.SendRequest;
import io.verbsim.testkit.Peer;
import io.verbsim.testkit.TestCluster;

/** Frames for a capture to see. */
final class Traffic {
    private Traffic() {}

    /** A request and its acknowledgement. */
    static void write(TestCluster cluster, String fromNode, String toNode) {
        Peer to = Peer.rc(cluster.open(toNode));
        Peer from = Peer.rc(cluster.open(fromNode)).connect(to);
        succeed(from, from.writeTo(to));
    }

    /** At least 256 frames for each MiB. */
    static void writeMebibytes(Cluster cluster, int mebibytes) {
        Peer to = Peer.rc(cluster.open("node-b"));
        Peer from = Peer.rc(cluster.open("node-a")).connect(to);
        int length = mebibytes << 20;
        MemoryRegion source = from.pd().register(from.context().allocate(length));
        MemoryRegion target = to.pd().register(to.context().allocate(length), Access.LOCAL_WRITE, Access.REMOTE_WRITE);
        succeed(from, SendRequest.write(source.sge(0, length), target.remote(0)));
    }

    /** One frame, which nothing answers. */
    static void datagram(TestCluster cluster, String fromNode, AddressVector to, int qpNumber) {
        Peer from = Peer.of(cluster.open(fromNode), QueuePair.Type.UD);
        from.qp().bringUp();
        succeed(
                from,
                SendRequest.send(from.memory().sge(0, 100))
                        .to(from.pd().createAh(to), qpNumber, QueuePair.DEFAULT_QKEY));
        cluster.sleep(SOON);
    }

    static void succeed(Peer peer, SendRequest request) {
        Completion done = peer.run(request);
        assertThat(done.ok()).as("%s", done).isTrue();
    }
}
