package io.verbsim.fabric;

import static io.verbsim.fabric.FakeAgent.route;
import static io.verbsim.fabric.FakeAgent.routeToLid;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.verbsim.fabric.forwarding.DropCause;
import io.verbsim.internal.Hold;
import io.verbsim.runtime.host.LiveHost;
import io.verbsim.v1.IbPortState;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.wire.AddressVector;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.Mac;
import io.verbsim.wire.PortAddress;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

@ParameterizedClass
@EnumSource(TestFabric.Time.class)
final class ForwardingTest {
    private static final int A = 0x0a000001;
    private static final int B = 0x0a000002;
    private static final int NOBODY = 0x0a000063;

    private final TestFabric fabric;
    private final FakeAgent a;
    private final FakeAgent b;

    ForwardingTest(TestFabric.Time time) {
        fabric = new TestFabric(time);
        a = fabric.join("node-a");
        b = fabric.join("node-b");
    }

    @AfterEach
    void stop() {
        fabric.close();
    }

    @Test
    void framesGoByDestinationMacTaggedOrNotAndHairpin() {
        AddressVector tagged = route(B);
        tagged.vlan = 5;

        ByteString[] toB = {a.send(route(B), 72, 1), a.send(tagged, 72, 2)};
        ByteString toItself = a.send(route(A), 72, 3);

        assertReceived(b, toB);
        assertReceived(a, toItself);
    }

    @Test
    void infinibandFramesGoByLid() {
        FakeAgent c = fabric.joinInfiniband("node-c");
        FakeAgent d = fabric.joinInfiniband("node-d");

        assertReceived(d, c.send(routeToLid(2), 72, 1));
        assertReceived(c, d.send(routeToLid(1), 72, 1));
    }

    @Test
    void multicastReachesEveryPortOfItsLinkLayerAndVlan() {
        FakeAgent onVlan = fabric.join(FakeAgent.hello("node-c").setVlanId(5));
        FakeAgent d = fabric.joinInfiniband("node-d");
        FakeAgent e = fabric.joinInfiniband("node-e");
        AddressVector taggedGroup = route(0xef010101);
        taggedGroup.vlan = 5;

        ByteString untagged = a.send(route(0xef010101), 0xffffff, 1);
        assertReceived(a, untagged);
        assertReceived(onVlan, onVlan.send(taggedGroup, 0xffffff, 2));
        ByteString infiniband = d.send(routeToLid(0xc001), 0xffffff, 3);

        assertReceived(d, infiniband);
        assertReceived(e, infiniband);
        assertReceived(b, untagged, a.send(route(B), 72, 4));
    }

    @Test
    void frameForNobodyIsRecordedWithItsQpAndPsn() {
        a.send(route(NOBODY), 72, 99);

        assertThat(drop(DropCause.UNKNOWN_DESTINATION).toBuilder().clearTime().build())
                .isEqualTo(IncidentRecord.newBuilder()
                        .setKind(IncidentKind.INCIDENT_KIND_DROP)
                        .setCode("UNKNOWN_DESTINATION")
                        .setSentence("node-a sent to MAC 02:00:0a:00:00:63 (IP 10.0.0.99), which no node has")
                        .setOperation("RC_SEND_ONLY")
                        .setService("RC")
                        .setSender("node-a")
                        .setLink("node-a:switch")
                        .setPsn(99)
                        .setPeerGid("::ffff:10.0.0.99")
                        .setPeerQpNum(72)
                        .build());
    }

    @Test
    void frameForADeadNodeNamesIt() {
        fabric.kill(b);
        a.send(route(B), 72, 1);

        assertThat(drop(DropCause.DESTINATION_DOWN).getSentence()).isEqualTo("node-a sent to node-b, which is down");
    }

    @Test
    void noFrameCrossesBetweenLinkLayers() {
        FakeAgent c = fabric.joinInfiniband("node-c");

        a.send(route(c.address().ipv4()), 72, 1);
        c.send(route(A), 72, 1);

        fabric.until(() -> fabric.counted(DropCause.LINK_LAYER_MISMATCH) == 2);
        assertThat(fabric.incidents())
                .map(IncidentRecord::getSentence)
                .anyMatch(text -> text.startsWith("node-a is on Ethernet and sent to node-c, which is on InfiniBand"))
                .anyMatch(text -> text.startsWith("node-c is on InfiniBand and sent to node-a, which is on Ethernet"));
        assertThat(c.frames).isEmpty();
    }

    @Test
    void frameFromAnotherAddressIsDropped() {
        FakeAgent c = fabric.joinInfiniband("node-c");
        PortAddress own = a.address();
        PortAddress ownMacOtherIp = new PortAddress(LinkLayer.ETHERNET, 0, own.gid(), B, own.mac(), 0, 0);
        PortAddress ownIpOtherMac = new PortAddress(LinkLayer.ETHERNET, 0, own.gid(), A, Mac.ofIpv4(B), 0, 0);
        AddressVector global = routeToLid(1);
        global.gid(c.address().gid());

        a.send(FakeAgent.frame(ownMacOtherIp, route(B), 72, 1, 8), 1);
        a.send(FakeAgent.frame(ownIpOtherMac, route(B), 72, 1, 8), 1);
        c.send(FakeAgent.frame(PortAddress.infiniband(c.address().guid(), 0, 2), routeToLid(1), 72, 1, 8), 1);
        c.send(FakeAgent.frame(PortAddress.infiniband(7, 0, 1), global, 72, 1, 8), 1);

        assertReceived(b, a.send(route(B), 72, 2));
        assertReceived(c, c.send(global, 72, 2));
        assertThat(fabric.counted(DropCause.FORGED_SOURCE)).isEqualTo(4);
    }

    @Test
    void everyMangledFrameIsForwardedOrCounted() {
        FakeAgent c = fabric.joinInfiniband("node-c");
        AddressVector global = routeToLid(1);
        global.gid(c.address().gid());
        SplittableRandom random = new SplittableRandom(3);
        int each = 1000;

        for (int i = 0; i < each; i++) {
            a.send(mangle(FakeAgent.frame(a.address(), route(A), i, i, 8), random), 1);
            c.send(mangle(FakeAgent.frame(c.address(), global, i, i, 8), random), 1);
        }

        // A flipped group bit sends node-b a copy of what node-a gets too.
        fabric.until(() -> a.frames.size()
                        + c.frames.size()
                        + Arrays.stream(DropCause.values())
                                .mapToLong(fabric::counted)
                                .sum()
                        + b.frames.stream()
                                .filter(frame -> (frame.byteAt(0) & 1) == 0)
                                .count()
                == 2L * each);
        assertThat(fabric.counted(DropCause.RUNT_FRAME)).isPositive();
        assertThat(fabric.nodes()).allMatch(node -> node.getState() == IbPortState.IB_PORT_STATE_ACTIVE);
    }

    @Test
    void floodOfDropsIsAllCountedAndHidesNoOther() {
        a.send(FakeAgent.frame(a.address(), route(NOBODY), 72, 1, 8), 100_000);
        a.send(route(NOBODY), 73, 1);

        fabric.until(() -> fabric.counted(DropCause.UNKNOWN_DESTINATION) == 100_001);

        assertThat(fabric.incidents()).hasSizeLessThan(500).anyMatch(drop -> drop.getPeerQpNum() == 73);
    }

    @Test
    void receiverThatTakesNothingHasItsSendersHeldAndLosesNothing() {
        FakeAgent c = fabric.join("node-c");
        ByteString large = FakeAgent.frame(a.address(), route(B), 72, 1, 4096);
        Hold.Builder hold = Hold.newBuilder().setDestination(B);
        CompletableFuture<Boolean> resume = new CompletableFuture<>();
        if (b.host instanceof LiveHost) {
            b.host.scheduler().execute(resume::join);
        }

        try {
            a.send(large, (48 << 20) / large.size());
            assertReceived(c, a.send(route(c.address().ipv4()), 72, 1));
            fabric.until(() -> !a.holds.isEmpty());
        } finally {
            resume.complete(true);
        }

        fabric.until(() -> b.frames.size() == (48 << 20) / large.size() && a.holds.size() == 2);
        assertThat(a.holds)
                .containsExactly(hold.setOn(true).build(), hold.setOn(false).build());
        assertThat(c.holds).isEmpty();
        assertThat(fabric.incidents()).isEmpty();
    }

    private static ByteString mangle(ByteString frame, SplittableRandom random) {
        byte[] bytes = frame.toByteArray();
        bytes[random.nextInt(bytes.length)] ^= (byte) (1 << random.nextInt(8));
        return ByteString.copyFrom(bytes, 0, random.nextBoolean() ? bytes.length : 1 + random.nextInt(bytes.length));
    }

    private void assertReceived(FakeAgent agent, ByteString... frames) {
        fabric.until(() -> agent.frames.size() >= frames.length);
        assertThat(agent.frames).containsExactly(frames);
    }

    private IncidentRecord drop(DropCause cause) {
        fabric.until(() -> fabric.counted(cause) > 0);
        return fabric.incidents().get(0);
    }
}
