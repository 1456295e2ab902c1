package io.verbsim.fuzz;

import static org.junit.jupiter.api.Assertions.assertFalse;

import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.device.Device;
import io.verbsim.agent.device.Devices;
import io.verbsim.agent.hosted.HostedContext;
import io.verbsim.agent.hosted.HostedNode;
import io.verbsim.agent.verbs.Node;
import io.verbsim.agent.verbs.NodeLimits;
import io.verbsim.runtime.link.Link;
import io.verbsim.runtime.link.Marker;
import io.verbsim.runtime.time.VirtualClock;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.PortAddress;
import java.util.SplittableRandom;

/** A node whose link leads back to itself. */
final class LoopedNode implements Link, HostedContext.Listener {
    /** The retries of all requests of a script take far fewer. */
    private static final int MAX_TASKS = 200_000;

    final Node node;
    private final VirtualClock clock = new VirtualClock();
    private final Device watched;
    private ByteBuf frame;

    LoopedNode(String device, LinkLayer linkLayer, WatchedDevice watcher) {
        watched = watcher.watch(Devices.create(device, clock::nowNs));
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

    /** Runs until nothing is left to happen. */
    void settle() {
        for (int tasks = 0; clock.runNext(Long.MAX_VALUE); tasks++) {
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
        node.close();
    }

    @Override
    public void onActivity() {}

    @Override
    public void onBufferWritten() {}

    @Override
    public void onRetraction(int cq, int qpNumber) {}
}
