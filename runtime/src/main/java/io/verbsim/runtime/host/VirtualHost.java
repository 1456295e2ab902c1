package io.verbsim.runtime.host;

import com.google.common.net.HostAndPort;
import com.google.protobuf.ByteString;
import io.grpc.ManagedChannel;
import io.grpc.ServerServiceDefinition;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.verbsim.runtime.link.LinkAcceptor;
import io.verbsim.runtime.link.LinkDialer;
import io.verbsim.runtime.link.VirtualCables;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.runtime.time.VirtualClock;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;

/** A host on a {@link VirtualNetwork}. Its thread is whichever drives the clock. */
final class VirtualHost implements Host, VirtualCables.Socket {
    private static final int FIRST_EPHEMERAL_PORT = 49152;

    private final VirtualNetwork network;
    private final String name;
    private final VirtualClock.Scope scheduler;
    private final RandomGenerator random;
    private final MeterRegistry meters = new SimpleMeterRegistry();
    private final Set<Integer> ports = new HashSet<>();
    private final Map<Integer, LinkAcceptor> acceptors = new HashMap<>();
    private final List<HostAndPort> grpcAddresses = new ArrayList<>();
    private final List<ManagedChannel> channels = new ArrayList<>();

    VirtualHost(VirtualNetwork network, String name, VirtualClock.Scope scheduler, RandomGenerator random) {
        this.network = network;
        this.name = name;
        this.scheduler = scheduler;
        this.random = random;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public Scheduler scheduler() {
        return scheduler;
    }

    @Override
    public RandomGenerator random() {
        return random;
    }

    @Override
    public MeterRegistry meters() {
        return meters;
    }

    @Override
    public HostAndPort serveGrpc(int port, List<ServerServiceDefinition> services) {
        HostAndPort address = bind(port);
        network.grpc().serve(address, services, scheduler);
        grpcAddresses.add(address);
        return address;
    }

    @Override
    public HostAndPort serveLinks(int port, LinkAcceptor acceptor) {
        HostAndPort address = bind(port);
        acceptors.put(address.getPort(), acceptor);
        return address;
    }

    @Override
    public HostAndPort serveHttp(int port) {
        return bind(port);
    }

    @Override
    public void ready(boolean ready) {}

    @Override
    public ManagedChannel dialGrpc(HostAndPort address) {
        ManagedChannel channel = network.grpc().dial(address, scheduler);
        channels.removeIf(ManagedChannel::isTerminated);
        channels.add(channel);
        return channel;
    }

    @Override
    public void dialLink(HostAndPort address, ByteString ticket, LinkDialer dialer) {
        scheduler.schedule(VirtualCables.LATENCY_NS, () -> {
            VirtualHost listener = network.find(address.getHost());
            LinkAcceptor acceptor = listener == null ? null : listener.acceptors.get(address.getPort());
            if (listener == null || acceptor == null) {
                dialer.onFailure("Connection refused");
            } else {
                network.cables().connect(this, dialer, ticket, listener, acceptor);
            }
        });
    }

    @Override
    public <T> T call(Supplier<T> task) {
        return task.get();
    }

    @Override
    public void close() {
        scheduler.close();
        network.remove(this);
        network.cables().unplug(this);
        channels.forEach(ManagedChannel::shutdownNow);
        grpcAddresses.forEach(network.grpc()::stop);
        grpcAddresses.clear();
    }

    void pause(long durationNs) {
        scheduler.pause(durationNs);
    }

    private HostAndPort bind(int port) {
        HostAndPort address = HostAndPort.fromParts(name, port != 0 ? port : FIRST_EPHEMERAL_PORT + ports.size());
        if (!ports.add(address.getPort())) {
            BindException cause = new BindException("Address already in use");
            throw new UncheckedIOException("cannot listen on " + address + ": " + cause.getMessage(), cause);
        }
        return address;
    }
}
