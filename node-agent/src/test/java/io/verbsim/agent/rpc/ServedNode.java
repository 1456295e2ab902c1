package io.verbsim.agent.rpc;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.reflect.Reflection;
import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.ListenableFuture;
import com.google.common.util.concurrent.UncheckedExecutionException;
import com.google.protobuf.Duration;
import com.google.protobuf.InvalidProtocolBufferException;
import io.grpc.ManagedChannel;
import io.grpc.protobuf.StatusProto;
import io.verbsim.agent.cm.CmNode;
import io.verbsim.agent.device.Device;
import io.verbsim.agent.device.Devices;
import io.verbsim.agent.hosted.HostedNode;
import io.verbsim.agent.hosted.connection.Gsi;
import io.verbsim.agent.verbs.Node;
import io.verbsim.agent.verbs.NodeLimits;
import io.verbsim.runtime.host.Host;
import io.verbsim.runtime.host.VirtualNetwork;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.runtime.link.Link;
import io.verbsim.v1.AllocBufferRequest;
import io.verbsim.v1.AllocBufferResponse;
import io.verbsim.v1.ContextRef;
import io.verbsim.v1.OpenContextRequest;
import io.verbsim.v1.Refusal;
import io.verbsim.v1.VerbsGrpc;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.PortAddress;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** The Verbs service of one node in virtual time, as a client without the SDK meets it. */
abstract class ServedNode {
    static final long SECOND = 1_000_000_000;
    static final long MEMORY = 64 << 20;

    private final VirtualNetwork network = new VirtualNetwork(1);
    Node node;
    ManagedChannel channel;
    VerbsGrpc.VerbsFutureStub verbs;

    @BeforeEach
    void start() {
        Host host = network.host("node-a");
        Journal journal = new Journal("node-a", host.scheduler(), host.meters(), 100);
        Device device = Devices.create("mlx4", host.scheduler()::nowNs);
        node = new Node(
                device.adapter(),
                LinkLayer.ETHERNET,
                false,
                new NodeLimits(MEMORY, MEMORY, java.time.Duration.ZERO),
                host.scheduler(),
                host.random(),
                journal,
                host.meters());
        // Nothing is sent here, so the link is only ever asked whether it is writable.
        node.linkUp(
                PortAddress.ethernet(1, 0x0a000001, 0), Reflection.newProxy(Link.class, (link, call, with) -> true));
        CmNode cm = new CmNode(
                new CmNode.Device("mlx4", node.queryDevice().getTransportsList(), 0),
                node.port(),
                receiver -> new Gsi(new HostedNode(node, device), host.scheduler(), journal, receiver),
                host,
                journal,
                (name, onFound, onFailure) -> {});
        channel = network.dial(host.serveGrpc(
                0,
                List.of(new VerbsService(
                                "node-a", new HostedNode(node, device), cm, host.scheduler(), host.random(), journal)
                        .bindService())));
        verbs = VerbsGrpc.newFutureStub(channel);
    }

    @AfterEach
    void stop() {
        network.close();
        node.close();
    }

    ContextRef open(int leaseSeconds) {
        return done(verbs.openContext(OpenContextRequest.newBuilder()
                        .setLease(seconds(leaseSeconds))
                        .build()))
                .getContext();
    }

    ListenableFuture<AllocBufferResponse> allocate(ContextRef context, long length) {
        return verbs.allocBuffer(AllocBufferRequest.newBuilder()
                .setContext(context)
                .setLength(length)
                .build());
    }

    static Duration seconds(int seconds) {
        return Duration.newBuilder().setSeconds(seconds).build();
    }

    void settle(long nanoseconds) {
        network.clock().advanceTo(network.clock().nowNs() + nanoseconds);
    }

    <T> T done(ListenableFuture<T> call) {
        settle(0);
        assertThat(call).isDone();
        return Futures.getUnchecked(call);
    }

    Refusal refusal(ListenableFuture<?> call) {
        try {
            throw new AssertionError("it was not refused: " + done(call));
        } catch (UncheckedExecutionException failed) {
            try {
                return StatusProto.fromThrowable(failed).getDetails(0).unpack(Refusal.class);
            } catch (InvalidProtocolBufferException e) {
                throw new AssertionError(e);
            }
        }
    }
}
