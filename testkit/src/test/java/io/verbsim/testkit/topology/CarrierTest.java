package io.verbsim.testkit.topology;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.sdk.AsyncEvent;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.Fault;
import io.verbsim.sdk.FaultSpec;
import io.verbsim.sdk.PortInfo;
import io.verbsim.testkit.Peer;
import io.verbsim.testkit.TestCluster;
import io.verbsim.testkit.WithCluster;
import org.junit.jupiter.api.Test;

@WithCluster(virtualTime = true)
final class CarrierTest {
    private static final FaultSpec UNPLUG = FaultSpec.linkDown().link("node-a:switch");

    @Test
    void portFollowsItsLinkAndTellsOnlyItsOwnNode(Cluster cluster, Context a, Context b) {
        assertPortFollowsItsLink(cluster, a, Bulk.between(a, b, 8));

        assertThat(b.asyncEvents().poll(1)).isEmpty();
    }

    @Test
    @WithCluster(virtualTime = true, devices = "cxgb3")
    void iwarpConnectionOutlastsAShortOutage(Cluster cluster, Context a, Context b) {
        assertPortFollowsItsLink(cluster, a, Bulk.byConnectionManager(a, b, 8));
    }

    @Test
    @WithCluster
    void portFollowsItsLinkInRealTime(Cluster cluster, Context a, Context b) {
        assertPortFollowsItsLink(cluster, a, Bulk.between(a, b, 8));
    }

    @Test
    void nodeThatStartsOnADeadLinkHasItsPortDown(TestCluster cluster) {
        Fault cut = cluster.client().faults().add(UNPLUG);
        cluster.restart("node-a");
        Context a = cluster.open("node-a");
        assertThat(a.port().state()).isEqualTo(PortInfo.State.DOWN);

        cut.close();

        assertThat(a.asyncEvents().await().type()).isEqualTo(AsyncEvent.Type.PORT_ACTIVE);
    }

    private static void assertPortFollowsItsLink(Cluster cluster, Context a, Bulk bulk) {
        try (Fault unused = cluster.faults().add(UNPLUG)) {
            AsyncEvent down = a.asyncEvents().await(Peer.SOON);
            assertThat(down.type()).isEqualTo(AsyncEvent.Type.PORT_ERR);
            assertThat(down.port()).hasValue(1);
            bulk.write();
            assertThat(a.port().state()).isEqualTo(PortInfo.State.DOWN);
        }

        assertThat(a.asyncEvents().await(Peer.SOON).type()).isEqualTo(AsyncEvent.Type.PORT_ACTIVE);
        assertThat(a.port().state()).isEqualTo(PortInfo.State.ACTIVE);
        assertThat(Bulk.counter(cluster, "node-a", "link_downed")).isOne();
        bulk.awaitWrite();
    }
}
