package io.verbsim.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.ManagedChannel;
import io.grpc.protobuf.StatusProto;
import io.grpc.stub.StreamObserver;
import io.micrometer.core.instrument.Counter;
import io.verbsim.internal.Hello;
import io.verbsim.runtime.host.Host;
import io.verbsim.runtime.host.LiveHost;
import io.verbsim.runtime.host.VirtualNetwork;
import io.verbsim.runtime.incident.Cause;
import io.verbsim.runtime.time.VirtualClock;
import io.verbsim.v1.FabricGrpc;
import io.verbsim.v1.IbPortState;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.ListIncidentsRequest;
import io.verbsim.v1.ListIncidentsResponse;
import io.verbsim.v1.ListNodesRequest;
import io.verbsim.v1.ListNodesResponse;
import io.verbsim.v1.Member;
import io.verbsim.v1.PortLinkLayer;
import io.verbsim.v1.Refusal;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A fabric with fake agents, live on loopback or in virtual time. */
final class TestFabric implements AutoCloseable {
    enum Time {
        LIVE,
        VIRTUAL
    }

    private final @Nullable VirtualNetwork network;
    private final List<Host> hosts = new ArrayList<>();
    final Host fabricHost;
    final FabricServer server;
    final Host clientHost;
    final ManagedChannel channel;

    TestFabric(Time time) {
        this(time, FabricServer.Settings.anyPorts());
    }

    TestFabric(Time time, FabricServer.Settings settings) {
        network = time == Time.VIRTUAL ? new VirtualNetwork(1) : null;
        fabricHost = host();
        server = FabricServer.start(fabricHost, settings);
        clientHost = host();
        channel = clientHost.call(() -> clientHost.dialGrpc(server.address()));
    }

    Host host() {
        String name = "host-" + hosts.size();
        Host host = network != null ? network.host(name) : LiveHost.onLoopback(name);
        hosts.add(host);
        return host;
    }

    VirtualClock clock() {
        return network.clock();
    }

    void pass(Duration time) {
        clock().advanceTo(clock().nowNs() + time.toNanos());
    }

    FakeAgent join(String name) {
        return join(FakeAgent.hello(name));
    }

    FakeAgent joinInfiniband(String name) {
        return join(FakeAgent.hello(name).setLinkLayer(PortLinkLayer.PORT_LINK_LAYER_INFINIBAND));
    }

    FakeAgent join(Hello.Builder hello) {
        FakeAgent agent = new FakeAgent(host(), server.address(), hello, true);
        await(agent.linked);
        return agent;
    }

    /** Kills the agent, and waits until the fabric knows. */
    void kill(FakeAgent agent) {
        agent.host.close();
        until(() -> nodes().stream()
                .anyMatch(node ->
                        node.getName().equals(agent.name) && node.getState() == IbPortState.IB_PORT_STATE_DOWN));
    }

    <T> T await(CompletableFuture<T> future) {
        if (network != null) {
            until(future::isDone);
        }
        return future.orTimeout(1, TimeUnit.MINUTES).join();
    }

    void until(BooleanSupplier condition) {
        for (int tries = 0; !condition.getAsBoolean(); tries++) {
            assertThat(tries).as("tries").isLessThan(network != null ? 1_000_000 : 60_000);
            if (network == null) {
                LockSupport.parkNanos(1_000_000);
            } else {
                network.clock().runNext(Long.MAX_VALUE);
            }
        }
    }

    <R> Responses<R> start(Consumer<StreamObserver<R>> call) {
        Responses<R> responses = new Responses<>();
        clientHost.run(() -> call.accept(responses));
        return responses;
    }

    <R> R call(Consumer<StreamObserver<R>> call) {
        Responses<R> responses = start(call);
        assertThat(await(responses.ended)).isEmpty();
        return responses.received.get(0);
    }

    <R> Throwable failure(Consumer<StreamObserver<R>> call) {
        return await(start(call).ended).orElseThrow();
    }

    FabricGrpc.FabricStub fabric() {
        return FabricGrpc.newStub(channel);
    }

    List<Member> nodes() {
        ListNodesResponse nodes = call(response -> fabric().listNodes(ListNodesRequest.getDefaultInstance(), response));
        return nodes.getNodesList();
    }

    ListIncidentsResponse incidents(ListIncidentsRequest.Builder request) {
        return call(response -> fabric().listIncidents(request.build(), response));
    }

    List<IncidentRecord> incidents() {
        return incidents(ListIncidentsRequest.newBuilder()).getIncidentsList();
    }

    long counted(Cause cause) {
        return (long) fabricHost.meters().find("verbsim.incidents").tag("code", cause.name()).counters().stream()
                .mapToDouble(Counter::count)
                .sum();
    }

    static Refusal refusalOf(Throwable error) throws IOException {
        return StatusProto.fromThrowable(error).getDetails(0).unpack(Refusal.class);
    }

    @Override
    public void close() {
        hosts.forEach(Host::close);
    }
}
