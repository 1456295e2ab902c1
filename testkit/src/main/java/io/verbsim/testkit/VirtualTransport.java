package io.verbsim.testkit;

import com.google.common.net.HostAndPort;
import io.grpc.Channel;
import io.verbsim.runtime.host.VirtualNetwork;
import io.verbsim.sdk.internal.TimeBase;
import io.verbsim.sdk.internal.Transport;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;

/** Leads the SDK into a virtual network, under an address of its own that works anywhere in this JVM. */
final class VirtualTransport implements Transport {
    private static final AtomicLong CLUSTERS = new AtomicLong();

    final String address = "virtual-" + CLUSTERS.incrementAndGet() + ".invalid:7470";

    private final VirtualNetwork network;
    private final TimeBase time;
    private final HostAndPort fabric;

    VirtualTransport(VirtualNetwork network, TimeBase time, HostAndPort fabric) {
        this.network = network;
        this.time = time;
        this.fabric = fabric;
    }

    @Override
    public Channel channel(String target) {
        return network.dial(target.equals(address) ? fabric : HostAndPort.fromString(target));
    }

    @Override
    public Executor executor() {
        return network.clock();
    }

    @Override
    public TimeBase time() {
        return time;
    }

    /** A virtual channel holds nothing but its calls, which ended with the client's contexts. */
    @Override
    public void close() {}
}
