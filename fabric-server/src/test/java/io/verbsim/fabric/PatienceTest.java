package io.verbsim.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.internal.JoinResponse;
import io.verbsim.internal.MembershipGrpc;
import io.verbsim.runtime.link.LinkDialer;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.ListIncidentsRequest;
import io.verbsim.v1.ListIncidentsResponse;
import io.verbsim.v1.Member;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** How long the fabric waits for agents that fall silent, in virtual time. */
final class PatienceTest {
    private final TestFabric fabric = new TestFabric(TestFabric.Time.VIRTUAL);

    @AfterEach
    void stop() {
        fabric.close();
    }

    @Test
    void settledFabricLeavesNothingOnTheClock() {
        fabric.join("node-a");
        fabric.incidents();

        fabric.clock().advanceTo(1_000_000);

        assertThat(fabric.clock().idle()).isTrue();
    }

    @Test
    void stoppedAgentDelaysOneListingAndGetsOneSync() {
        FakeAgent stopped = fabric.join("node-a");
        stopped.answersSync = false;
        fabric.join("node-b").record(IncidentRecord.newBuilder().setCode("HEARD"));
        long startNs = fabric.clock().nowNs();

        assertThat(fabric.incidents()).hasSize(1);
        assertThat(fabric.incidents()).hasSize(1);

        assertThat(fabric.clock().nowNs() - startNs).isEqualTo(2_000_000_000L);
        assertThat(stopped.received).filteredOn(JoinResponse::hasSync).hasSize(1);
    }

    @Test
    void agentThatDiesDuringASyncIsNotWaitedFor() {
        FakeAgent agent = fabric.join("node-a");
        agent.answersSync = false;
        Responses<ListIncidentsResponse> listing = fabric.start(
                response -> fabric.fabric().listIncidents(ListIncidentsRequest.getDefaultInstance(), response));
        fabric.clock().advanceTo(1_000_000);

        agent.host.close();
        fabric.clock().advanceTo(2_000_000);

        assertThat(listing.received).hasSize(1);
    }

    @Test
    void nameIsFreedIfItsLinkNeverOpens() {
        FakeAgent agent = new FakeAgent(fabric.host(), fabric.server.address(), FakeAgent.hello("node-a"), false);

        assertThat(fabric.await(agent.ended).orElseThrow()).hasMessageContaining("not opened in 10 s");
        agent.dialLink(agent);
        assertThat(fabric.await(agent.linkEnded)).isEqualTo(LinkDialer.NOT_ACCEPTED);
        assertThat(fabric.join("node-a").address()).isEqualTo(agent.address());
    }

    @Test
    void streamThatSaysNothingIsEnded() {
        assertThat(fabric.<JoinResponse>failure(MembershipGrpc.newStub(fabric.channel)::join))
                .hasMessageContaining("no Hello");
    }

    @Test
    @Tag("slow")
    void twoThousandNodesJoinAndAnswerASync() {
        for (int i = 0; i < 2000; i++) {
            fabric.join("node-" + i).record(IncidentRecord.newBuilder().setCode("HERE"));
        }

        ListIncidentsResponse last =
                fabric.incidents(ListIncidentsRequest.newBuilder().setCursor(0).setLimit(5000));

        assertThat(last.getIncidentsList()).hasSize(1000);
        assertThat(fabric.incidents(ListIncidentsRequest.newBuilder().setCursor(last.getNextCursor()))
                        .getNextCursor())
                .isEqualTo(2000);
        assertThat(fabric.nodes()).map(Member::getIp).doesNotHaveDuplicates().contains("10.0.7.208");
    }
}
