package io.verbsim.fuzz;

import static org.junit.jupiter.api.Assertions.assertFalse;

import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.check.Findings;
import io.verbsim.agent.cm.CmNode;
import io.verbsim.agent.cm.Destination;
import io.verbsim.agent.device.Device;
import io.verbsim.agent.device.Devices;
import io.verbsim.agent.hosted.HostedContext;
import io.verbsim.agent.hosted.HostedNode;
import io.verbsim.agent.hosted.connection.Gsi;
import io.verbsim.agent.programs.Connection;
import io.verbsim.agent.programs.Starts;
import io.verbsim.agent.ucma.Ucma;
import io.verbsim.agent.uverbs.Uverbs;
import io.verbsim.agent.verbs.Node;
import io.verbsim.agent.verbs.NodeLimits;
import io.verbsim.runtime.host.VirtualNetwork;
import io.verbsim.runtime.link.Link;
import io.verbsim.runtime.link.Marker;
import io.verbsim.runtime.time.VirtualClock;
import io.verbsim.v1.DeviceAttr;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.PortAddress;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.UnaryOperator;

/** A node whose link leads back to itself. */
final class LoopedNode implements Link, HostedContext.Listener {
    /** The retries of all requests of a script take far fewer. */
    private static final int MAX_TASKS = 200_000;

    final Node node;
    private final VirtualNetwork network = new VirtualNetwork(1);
    private final VirtualClock clock = network.clock();
    private final Device watched;
    private ByteBuf frame;
    private Runnable onClose = () -> {};

    LoopedNode(String device, LinkLayer linkLayer, UnaryOperator<Device> watcher) {
        watched = watcher.apply(Devices.create(device, clock::nowNs));
        node = new Node(
                watched.adapter(),
                linkLayer,
                false,
                NodeLimits.DEFAULT,
                clock,
                new SplittableRandom(1),
                IncidentRecord.Builder::build,
                new CompositeMeterRegistry());
        node.linkUp(
                linkLayer == LinkLayer.ETHERNET
                        ? PortAddress.ethernet(1, 0x0a00_0001, 0)
                        : PortAddress.infiniband(1, 0x0a00_0001, 1),
                this);
    }

    HostedContext open() {
        return new HostedNode(node, watched).open(this);
    }

    /** What an agent offers to stock programs. Every name and address resolves to the node itself. */
    Connection.Services services() {
        DeviceAttr device = node.queryDevice();
        HostedNode hosted = new HostedNode(node, watched);
        Destination self = new Destination(
                "node", node.port().address(), device.getDevice(), device.getTransportsList(), 4096, "", "");
        CmNode.Resolver resolver = (host, onFound, onFailure) -> clock.execute(() -> onFound.accept(self));
        CmNode cm = new CmNode(
                new CmNode.Device(device.getDevice(), device.getTransportsList(), device.getLocalCaAckDelay()),
                node.port(),
                receiver -> new Gsi(hosted, clock, node.incidents(), receiver),
                network.host("node"),
                node.incidents(),
                resolver);
        cm.linkUp();
        onClose = cm::close;
        return new Connection.Services(
                new Uverbs(node, watched.adapter().userAbi().orElseThrow(), clock, node.incidents()),
                new Ucma(node, cm, clock),
                resolver,
                new Starts(),
                node.incidents());
    }

    void check() {
        node.check(new Findings("node", List.of(), clock, node.incidents()));
    }

    /** Runs until nothing is left to happen. */
    void settle() {
        runUntil(Long.MAX_VALUE);
    }

    void pass(Duration time) {
        long endNs = clock.nowNs() + time.toNanos();
        runUntil(endNs);
        clock.advanceTo(endNs);
    }

    private void runUntil(long endNs) {
        for (int tasks = 0; clock.runNext(endNs); tasks++) {
            assertFalse(tasks == MAX_TASKS, "the node never comes to rest");
        }
    }

    @Override
    public boolean writable() {
        return true;
    }

    @Override
    public long queuedBytes() {
        return 0;
    }

    @Override
    public ByteBuf begin(int maxLength) {
        frame = Unpooled.buffer(maxLength, maxLength);
        return frame;
    }

    @Override
    public void commit(int length) {
        ByteBuf sent = frame;
        clock.schedule(1000, () -> {
            node.port().onFrame(sent, 0, length);
            node.port().onBatchEnd();
        });
    }

    @Override
    public void send(Marker marker, ByteBuf route, int offset, int length) {
        ByteBuf bytes = route.copy(offset, length);
        clock.schedule(1000, () -> node.port().onMarker(marker, bytes, 0, length));
    }

    @Override
    public void close() {
        onClose.run();
        node.close();
    }

    @Override
    public void onActivity() {}

    @Override
    public void onBufferWritten() {}

    @Override
    public void onRetraction(int cq, int qpNumber) {}
}
