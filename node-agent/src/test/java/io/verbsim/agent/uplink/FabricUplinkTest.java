package io.verbsim.agent.uplink;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.net.HostAndPort;
import io.grpc.Status;
import io.netty.buffer.ByteBuf;
import io.verbsim.agent.cm.Destination;
import io.verbsim.internal.Hello;
import io.verbsim.internal.NodeStatus;
import io.verbsim.internal.Report;
import io.verbsim.internal.Sync;
import io.verbsim.runtime.host.Host;
import io.verbsim.runtime.host.LiveHost;
import io.verbsim.runtime.host.VirtualNetwork;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.runtime.link.FrameReceiver;
import io.verbsim.runtime.link.Link;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.PortLinkLayer;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.PortAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class FabricUplinkTest {
    private static final HostAndPort FABRIC = HostAndPort.fromParts("fabric", 7470);
    private static final String UP = "up ::ffff:10.0.0.5";

    private final VirtualNetwork network = new VirtualNetwork(1);
    private final Host host = network.host("node-a");
    private final Journal journal = new Journal("node-a", host.scheduler(), host.meters(), 4000);
    private final Ear node = new Ear();
    private final Ear switchPort = new Ear();
    private final FabricUplink uplink = new FabricUplink(host, settings(FABRIC), journal, node, node);

    @Test
    void joinsCarriesFramesBothWaysAndLeavesNoTimer() {
        ScriptedFabric fabric = startFabric();
        passMs(1);

        send(fabric.link, 1);
        send(node.link, 2);
        passMs(1);

        assertThat(node.heard).containsExactly(UP, "frame 1");
        assertThat(switchPort.heard).containsExactly("frame 2");
        assertThat(fabric.hellos)
                .containsExactly(Hello.newBuilder()
                        .setName("node-a")
                        .setDevice("mlx4")
                        .setVerbsPort(7480)
                        .setLinkLayer(PortLinkLayer.PORT_LINK_LAYER_ETHERNET)
                        .setVlanId(9)
                        .build());
        assertThat(network.clock().idle()).isTrue();
    }

    @Test
    void waitsForAFabricThatStartsLaterAndAsksItsSuccessorForTheSameAddresses() {
        passMs(60_000);
        ScriptedFabric first = startFabric();
        passMs(501);

        first.host.close();
        passMs(100);
        ScriptedFabric second = startFabric();
        passMs(501);

        assertThat(node.heard).containsExactly(UP, "closed", "down", UP);
        assertThat(second.hellos).map(Hello::getPrevious).containsExactly(ScriptedFabric.GRANTED);
    }

    @Test
    void fabricThatNeverAnswersIsCalledAgain() {
        ScriptedFabric fabric = startFabric();
        fabric.mute = true;
        passMs(5000);
        fabric.mute = false;

        passMs(6000);

        assertThat(fabric.hellos).hasSize(2);
        assertThat(node.heard).containsExactly(UP);
    }

    @ParameterizedTest
    @CsvSource({
        "INVALID_ARGUMENT, the fabric at fabric:7470 refused this node: why",
        "ALREADY_EXISTS, the fabric at fabric:7470 refused this node: why",
        "RESOURCE_EXHAUSTED, the fabric at fabric:7470 refused this node: why",
        "UNIMPLEMENTED, the server at fabric:7470 is not a verbsim fabric"
    })
    void refusalIsFinal(Status.Code code, String sentence) {
        startFabric().answer = code.toStatus().withDescription("why");

        passMs(1);

        assertThat(node.heard).containsExactly(sentence);
        assertThat(network.clock().idle()).isTrue();
    }

    @Test
    void returningNodeGivesTheFabricThirtySecondsToReleaseItsName() {
        ScriptedFabric fabric = startFabric();
        passMs(1);
        fabric.answer = Status.ALREADY_EXISTS.withDescription("taken");

        fabric.link.close();
        passMs(29_000);
        assertThat(node.heard).containsExactly(UP, "closed", "down");
        passMs(2000);

        assertThat(node.heard).last().asString().endsWith("taken");
    }

    @Test
    void incidentsAreReportedOnceEachWithoutBeingAskedFor() {
        record(3);
        ScriptedFabric fabric = startFabric();
        passMs(1);
        fabric.readReports();
        record(600);

        passMs(100);

        assertThat(fabric.incidents())
                .isEqualTo(journal.read(0, 1000, incident -> true).incidents())
                .hasSize(603);
        assertThat(network.clock().idle()).isTrue();
    }

    @Test
    void fabricThatStopsReadingGetsOnlyWhatTheJournalKeptAndThenItsSync() {
        ScriptedFabric fabric = startFabric();
        passMs(1);
        for (int round = 0; round < 50; round++) {
            record(200);
            passMs(20);
        }

        fabric.sync(7);
        fabric.readReports();
        passMs(0);

        assertThat(fabric.incidents()).hasSize(1000);
        assertThat(fabric.reports).map(Report::getSynced).containsExactly(0L, 0L, 0L, 7L);
    }

    @Test
    void resolvesAHostOrSaysWhyNotAndWaitsForAFabricThatIsStopped() {
        List<Object> answers = new ArrayList<>();
        Consumer<String> resolve = name -> {
            uplink.resolve(name, answers::add, reason -> answers.add(reason.cause()));
            passMs(5000);
        };

        resolve.accept("node-b");
        ScriptedFabric fabric = startFabric();
        passMs(501);
        resolve.accept("node-b");
        resolve.accept("node-x");
        fabric.mute = true;
        resolve.accept("node-b");

        assertThat(answers)
                .containsExactly(
                        ResolveCause.FABRIC_UNREACHABLE,
                        new Destination(
                                "node-b",
                                PortAddress.infiniband(22, 0x0a000002, 2),
                                "mlx4",
                                List.of(),
                                0,
                                "",
                                "fabric"),
                        ResolveCause.UNKNOWN_HOST);
    }

    @Test
    void rejoinsARestartedFabricOverRealSockets() throws InterruptedException {
        try (Host live = LiveHost.onLoopback("node-a");
                Host first = LiveHost.onLoopback("first");
                Host second = LiveHost.onLoopback("second")) {
            HostAndPort address = new ScriptedFabric(first, 0, switchPort).address;
            live.run(() -> new FabricUplink(
                    live, settings(address), new Journal("node-a", live.scheduler(), live.meters(), 8), node, node));
            assertThat(node.heard.take()).isEqualTo(UP);

            first.close();
            assertThat(List.of(node.heard.take(), node.heard.take())).containsExactly("closed", "down");
            new ScriptedFabric(second, address.getPort(), switchPort);

            assertThat(node.heard.take()).isEqualTo(UP);
        }
    }

    private static FabricUplink.Settings settings(HostAndPort fabric) {
        return new FabricUplink.Settings(
                fabric, "node-a", "mlx4", List.of(), HostAndPort.fromParts("0.0.0.0", 7480), LinkLayer.ETHERNET, 9, "");
    }

    private ScriptedFabric startFabric() {
        return new ScriptedFabric(network.host("fabric"), FABRIC.getPort(), switchPort);
    }

    private void passMs(long ms) {
        network.clock().advanceTo(network.clock().nowNs() + TimeUnit.MILLISECONDS.toNanos(ms));
    }

    private void record(int count) {
        IntStream.range(0, count)
                .forEach(i -> journal.record(
                        IncidentRecord.newBuilder().setCode("WHY").setPsn(i)));
    }

    private static void send(Link link, int onlyByte) {
        ByteBuf buffer = link.begin(1);
        buffer.setByte(buffer.writerIndex(), onlyByte);
        link.commit(1);
    }

    private static final class Ear implements FabricUplink.Listener, FrameReceiver {
        final BlockingQueue<String> heard = new LinkedBlockingQueue<>();
        Link link;

        @Override
        public void onLinkUp(PortAddress address, Link opened) {
            link = opened;
            heard.add("up " + address.gid());
        }

        @Override
        public void onLinkDown() {
            heard.add("down");
        }

        @Override
        public NodeStatus status(Sync sync) {
            return NodeStatus.getDefaultInstance();
        }

        @Override
        public void onRefused(String why) {
            heard.add(why);
        }

        @Override
        public void onFrame(ByteBuf buffer, int offset, int length) {
            heard.add("frame " + buffer.getByte(offset));
        }

        @Override
        public void onBatchEnd() {}

        @Override
        public void onWritable() {}

        @Override
        public void onClosed() {
            heard.add("closed");
        }
    }
}
