package io.verbsim.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.Status;
import io.verbsim.internal.Addresses;
import io.verbsim.internal.Hello;
import io.verbsim.v1.Member;
import io.verbsim.v1.PortLinkLayer;
import java.time.Duration;
import java.util.OptionalInt;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A fabric that has just been restarted, in virtual time. */
final class RestartTest {
    private final TestFabric fabric = new TestFabric(
            TestFabric.Time.VIRTUAL, new FabricServer.Settings(7470, 0, OptionalInt.empty()).restartable());

    @AfterEach
    void stop() {
        fabric.close();
    }

    @Test
    void newNodeThatComesFirstTakesNeitherAddressNorName() {
        fabric.pass(Duration.ofMinutes(1));
        FakeAgent newcomer = knock("new");
        FakeAgent namesake = knock("old");
        fabric.pass(Duration.ofSeconds(1));

        fabric.join(returning("old", 1));
        fabric.await(newcomer.linked);

        assertThat(fabric.nodes()).map(RestartTest::addresses).containsExactly("new 10.0.1.1 257", "old 10.0.0.1 1");
        assertThat(Status.fromThrowable(fabric.await(namesake.ended).orElseThrow())
                        .getCode())
                .isEqualTo(Status.Code.ALREADY_EXISTS);
    }

    @Test
    void nodesThatComeBackLateStillFindTheirAddresses() {
        fabric.join(returning("b", 2));
        fabric.joinInfiniband("new");
        fabric.joinInfiniband("newer");
        fabric.pass(Duration.ofHours(1));

        fabric.join(returning("a", 1));
        fabric.join(returning("c", 3));

        assertThat(fabric.nodes())
                .map(RestartTest::addresses)
                .containsExactly(
                        "a 10.0.0.1 1", "b 10.0.0.2 2", "c 10.0.0.3 3", "new 10.0.1.1 257", "newer 10.0.1.2 258");
    }

    @Test
    void newNodesStartFromTheBottomWhenNoBlockIsLeft() {
        fabric.join(returning("last", 16_384));

        assertThat(fabric.joinInfiniband("new").address().lid()).isEqualTo(1);
    }

    @Test
    void firstFabricNumbersInOrderOfAskingAndSkipsWhoHasGone() {
        FakeAgent gone = knock("gone");
        fabric.pass(Duration.ofMillis(100));
        gone.host.close();
        knock("b");
        fabric.pass(Duration.ofMillis(100));

        fabric.joinInfiniband("a");

        assertThat(fabric.nodes()).map(RestartTest::addresses).containsExactly("a 10.0.0.2 2", "b 10.0.0.1 1");
    }

    private FakeAgent knock(String name) {
        return new FakeAgent(fabric.host(), fabric.server.address(), hello(name), true);
    }

    private static Hello.Builder hello(String name) {
        return FakeAgent.hello(name).setLinkLayer(PortLinkLayer.PORT_LINK_LAYER_INFINIBAND);
    }

    private static Hello.Builder returning(String name, int number) {
        return hello(name)
                .setPrevious(Addresses.newBuilder().setIpv4(0x0a000000 + number).setLid(number));
    }

    private static String addresses(Member node) {
        return node.getName() + " " + node.getIp() + " " + node.getLid();
    }
}
