package io.verbsim.runtime.host;

import com.google.common.net.HostAndPort;
import com.google.protobuf.ByteString;
import io.grpc.ManagedChannel;
import io.grpc.ServerServiceDefinition;
import io.micrometer.core.instrument.MeterRegistry;
import io.verbsim.runtime.incident.IncidentSink;
import io.verbsim.runtime.link.LinkAcceptor;
import io.verbsim.runtime.link.LinkDialer;
import io.verbsim.runtime.local.LocalPeer;
import io.verbsim.runtime.metrics.Exporter;
import io.verbsim.runtime.time.Scheduler;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;

/**
 * One server's thread, clock and sockets. Every service, receiver and callback runs on that thread.
 *
 * <p>The {@code serve} methods wait for their port, so start-up code calls them from <em>outside</em> the host's
 * thread. Port 0 picks a free port. They return the address bound, and throw {@link UncheckedIOException} with one
 * sentence if the port cannot be had.
 */
public interface Host extends AutoCloseable {
    Scheduler scheduler();

    /** Unguessable on a live host, and fixed by the seed on a virtual one. */
    RandomGenerator random();

    MeterRegistry meters();

    /** What {@code /metrics} shows. A host without one spares its server the making of meters. */
    default Optional<Exporter> exporter() {
        return Optional.empty();
    }

    /** Says where the host records the clients that it gives up. A virtual host gives up none. */
    default void reportTo(IncidentSink incidents) {}

    HostAndPort serveGrpc(int port, List<ServerServiceDefinition> services);

    HostAndPort serveLinks(int port, LinkAcceptor acceptor);

    /** Serves {@code /healthz}, {@code /readyz} and {@code /metrics}. A virtual host only reserves the port. */
    HostAndPort serveHttp(int port);

    /** Listens for processes on this machine, and returns the socket's name. Only a live host on Linux can. */
    default Optional<String> serveLocal(Function<LocalPeer, LocalPeer.Receiver> acceptor) {
        return Optional.empty();
    }

    /** Holds a name until the host is closed, unless another host on this machine does. Only a live host on Linux can tell. */
    default boolean claim(String name) {
        return true;
    }

    /** Sets what {@code /readyz} and gRPC health answer. A host starts out not ready. */
    void ready(boolean ready);

    /**
     * Connects on first use. Callbacks run as tasks of the scheduler. Use its timers too, and not gRPC's deadlines,
     * which virtual time does not drive. Called on the host's thread.
     */
    ManagedChannel dialGrpc(HostAndPort address);

    /** Called on the host's thread. */
    void dialLink(HostAndPort address, ByteString ticket, LinkDialer dialer);

    /**
     * Runs the task on the host's thread, waits, and returns or throws what it does. Once the host is closed it runs on
     * the caller's thread, so that memory can still be freed.
     */
    <T> T call(Supplier<T> task);

    /** As {@link #call}, with no result. */
    default void run(Runnable task) {
        call(() -> {
            task.run();
            return true;
        });
    }

    /**
     * Stops as a killed process does: no pending task runs, links close, and calls fail with UNAVAILABLE. Called from
     * outside the host's thread, and waits for it to end.
     */
    @Override
    void close();
}
