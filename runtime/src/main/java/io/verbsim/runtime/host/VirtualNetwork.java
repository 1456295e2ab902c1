package io.verbsim.runtime.host;

import com.google.common.base.Preconditions;
import com.google.common.net.HostAndPort;
import com.google.common.util.concurrent.MoreExecutors;
import io.grpc.ManagedChannel;
import io.verbsim.runtime.link.Tap;
import io.verbsim.runtime.link.VirtualCables;
import io.verbsim.runtime.time.VirtualClock;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * Hosts that share one virtual clock, with no socket and no thread. Nothing happens until the clock is driven, and the
 * seed fixes all that does. One thread at a time may use the network and what runs on it.
 */
public final class VirtualNetwork implements AutoCloseable {
    private final VirtualClock clock = new VirtualClock();
    private final VirtualCables cables = new VirtualCables(clock);
    private final VirtualGrpc grpc = new VirtualGrpc();
    private final Map<String, VirtualHost> hosts = new LinkedHashMap<>();
    private final SplittableRandom seeds;

    public VirtualNetwork(long seed) {
        seeds = new SplittableRandom(seed);
    }

    public VirtualClock clock() {
        return clock;
    }

    /** Starts a host whose ports are reached as {@code name:port}. The name is free again once the host is closed. */
    public Host host(String name) {
        Preconditions.checkArgument(!hosts.containsKey(name), "a host named %s is already running", name);
        VirtualHost host = new VirtualHost(this, name, clock.newScope(), seeds.split());
        hosts.put(name, host);
        return host;
    }

    /** Stops a running host for a time, as SIGSTOP would. */
    public void pause(String name, Duration time) {
        Objects.requireNonNull(hosts.get(name), name).pause(time.toNanos());
    }

    /** A channel for a client that is on no host. Its callbacks run directly, inside the task that causes them. */
    public ManagedChannel dial(HostAndPort address) {
        return grpc.dial(address, MoreExecutors.directExecutor());
    }

    /** Shows every frame on every cable to the tap, in place of any earlier one. Null removes it. */
    public void tap(@Nullable Tap tap) {
        cables.tap(tap);
    }

    /** Closes every host. */
    @Override
    public void close() {
        List.copyOf(hosts.values()).forEach(Host::close);
    }

    VirtualCables cables() {
        return cables;
    }

    VirtualGrpc grpc() {
        return grpc;
    }

    @Nullable
    VirtualHost find(String name) {
        return hosts.get(name);
    }

    void remove(VirtualHost host) {
        hosts.remove(host.name(), host);
    }
}
