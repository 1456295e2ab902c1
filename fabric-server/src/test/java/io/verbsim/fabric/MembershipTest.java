package io.verbsim.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import io.verbsim.internal.Addresses;
import io.verbsim.internal.Hello;
import io.verbsim.internal.JoinRequest;
import io.verbsim.internal.MembershipGrpc;
import io.verbsim.internal.ResolveRequest;
import io.verbsim.internal.ResolveResponse;
import io.verbsim.runtime.link.LinkDialer;
import io.verbsim.v1.IbPortState;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.Member;
import io.verbsim.v1.PortLinkLayer;
import io.verbsim.wire.PortAddress;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

@ParameterizedClass
@EnumSource(TestFabric.Time.class)
final class MembershipTest {
    private final TestFabric fabric;

    MembershipTest(TestFabric.Time time) {
        fabric = new TestFabric(time);
    }

    @AfterEach
    void stop() {
        fabric.close();
    }

    @Test
    void nodesGetAddressesInOrderOfJoiningAndAreListedByName() {
        fabric.join(FakeAgent.hello("node-b").setVlanId(7));
        fabric.joinInfiniband("node-a");

        assertThat(fabric.nodes())
                .map(node -> String.join(
                        " ",
                        node.getName(),
                        node.getIp(),
                        node.getGid(),
                        node.getMac(),
                        "lid=" + node.getLid(),
                        "vlan=" + node.getVlanId(),
                        node.getState().name()))
                .containsExactly(
                        "node-a 10.0.0.2 fe80::200:aff:fe00:2  lid=1 vlan=0 IB_PORT_STATE_ACTIVE",
                        "node-b 10.0.0.1 ::ffff:10.0.0.1 02:00:0a:00:00:01 lid=0 vlan=7 IB_PORT_STATE_ACTIVE");
    }

    @Test
    void liveNameIsRefusedAndItsHolderUndisturbed() {
        FakeAgent holder = fabric.join("node-a");

        Status refusal = refusal(FakeAgent.hello("node-a"));

        assertThat(refusal.getCode()).isEqualTo(Status.Code.ALREADY_EXISTS);
        assertThat(refusal.getDescription()).isEqualTo("a live node is already named node-a");
        assertThat(fabric.incidents()).map(IncidentRecord::getCode).containsExactly("NAME_TAKEN");
        assertThat(holder.ended).isNotDone();
    }

    @Test
    void nameKeepsItsAddressesWhileItsNodeIsAway() {
        FakeAgent first = fabric.joinInfiniband("node-a");
        fabric.kill(first);

        assertThat(fabric.joinInfiniband("node-b").address().lid()).isEqualTo(2);
        assertThat(fabric.joinInfiniband("node-a").address()).isEqualTo(first.address());
    }

    @Test
    void previousAddressesAreGrantedOnlyIfFree() {
        Addresses previous =
                Addresses.newBuilder().setIpv4(0x0a000009).setLid(5).build();
        Function<String, PortAddress> rejoin = name -> fabric.join(FakeAgent.hello(name)
                        .setLinkLayer(PortLinkLayer.PORT_LINK_LAYER_INFINIBAND)
                        .setPrevious(previous))
                .address();

        assertThat(rejoin.apply("node-a")).isEqualTo(PortAddress.infiniband(0x02000afffe000009L, 0x0a000009, 5));
        assertThat(rejoin.apply("node-b")).isEqualTo(PortAddress.infiniband(0x02000afffe000101L, 0x0a000101, 257));
    }

    @Test
    void badHelloIsRefusedWithItsCause() {
        Map<Hello.Builder, String> cases = Map.of(
                FakeAgent.hello(""), "'' is not a node name",
                FakeAgent.hello("a/b"), "'a/b' is not a node name",
                FakeAgent.hello("n".repeat(64)), "is not a node name",
                FakeAgent.hello("10.0.0.1"), "would be taken for an IP address",
                FakeAgent.hello("a").setDevice(""), "is not a device name",
                FakeAgent.hello("a").setLinkLayerValue(9), "link layer 9",
                FakeAgent.hello("a").setVlanId(4095), "VLAN id 4095 is above 4094",
                FakeAgent.hello("a").setVlanId(1).setLinkLayerValue(1), "InfiniBand port cannot have VLAN",
                FakeAgent.hello("a").setVerbsHost("localhost").setVerbsPort(70_000), "are not an address");

        cases.forEach((hello, sentence) -> {
            Status refusal = refusal(hello);
            assertThat(refusal.getCode()).isEqualTo(Status.Code.INVALID_ARGUMENT);
            assertThat(refusal.getDescription()).contains(sentence);
        });
        assertThat(fabric.nodes()).isEmpty();
    }

    @Test
    void ticketOpensOneLink() {
        FakeAgent agent = fabric.join("node-a");

        agent.dialLink(agent);

        assertThat(fabric.await(agent.linkEnded)).isEqualTo(LinkDialer.NOT_ACCEPTED);
        assertThat(fabric.nodes().get(0).getState()).isEqualTo(IbPortState.IB_PORT_STATE_ACTIVE);
    }

    @Test
    void losingTheLinkEndsTheMembership() {
        FakeAgent agent = fabric.join("node-a");

        agent.host.run(agent.linked.join()::close);

        assertThat(fabric.await(agent.ended).orElseThrow()).hasMessageContaining("its link closed");
    }

    @Test
    void secondHelloEndsTheMembershipAndTheLink() {
        FakeAgent agent = fabric.join("node-a");

        agent.tell(JoinRequest.newBuilder().setHello(FakeAgent.hello("node-b")));

        assertThat(fabric.await(agent.linkEnded)).isEqualTo("closed");
        assertThat(fabric.nodes()).map(Member::getState).containsExactly(IbPortState.IB_PORT_STATE_DOWN);
    }

    @Test
    void hostsResolveByNameAndByAddress() {
        fabric.join("node-a");
        fabric.joinInfiniband("node-b");

        assertThat(fabric.call(resolve("node-b")).getNode().getLid()).isEqualTo(1);
        assertThat(fabric.call(resolve("10.0.0.2")).getNode().getName()).isEqualTo("node-b");
        assertThat(fabric.failure(resolve("10.0.0.3")))
                .hasMessage("NOT_FOUND: there is no node '10.0.0.3'; the fabric has node-a, node-b");
    }

    private Consumer<StreamObserver<ResolveResponse>> resolve(String host) {
        return response -> MembershipGrpc.newStub(fabric.channel)
                .resolve(
                        ResolveRequest.newBuilder()
                                .setHost(host)
                                .setFrom("node-a")
                                .build(),
                        response);
    }

    private Status refusal(Hello.Builder hello) {
        FakeAgent agent = new FakeAgent(fabric.host(), fabric.server.address(), hello, true);
        return Status.fromThrowable(fabric.await(agent.ended).orElseThrow());
    }
}
