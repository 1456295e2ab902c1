package io.verbsim.runtime.host;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Suppliers;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Hosts for a test that must hold both live and in virtual time. */
abstract class Stage implements AutoCloseable {
    enum Time {
        LIVE,
        LIVE_AS_NEIGHBOURS,
        VIRTUAL;

        Stage stage() {
            return this == VIRTUAL
                    ? new Virtual()
                    : new Live(this == LIVE ? Neighbours::new : Suppliers.ofInstance(new Neighbours()));
        }
    }

    abstract Host host(String name);

    abstract <T> T await(CompletableFuture<T> future);

    @Override
    public abstract void close();

    private static final class Live extends Stage {
        private final List<Host> hosts = new ArrayList<>();
        private final Supplier<Neighbours> neighbours;

        Live(Supplier<Neighbours> neighbours) {
            this.neighbours = neighbours;
        }

        @Override
        Host host(String name) {
            Host host = LiveHost.onLoopback(name, neighbours.get());
            hosts.add(host);
            return host;
        }

        @Override
        <T> T await(CompletableFuture<T> future) {
            return future.orTimeout(60, TimeUnit.SECONDS).join();
        }

        @Override
        public void close() {
            hosts.forEach(Host::close);
        }
    }

    private static final class Virtual extends Stage {
        private final VirtualNetwork network = new VirtualNetwork(1);

        @Override
        Host host(String name) {
            return network.host(name);
        }

        @Override
        <T> T await(CompletableFuture<T> future) {
            while (!future.isDone()) {
                assertThat(network.clock().runNext(Long.MAX_VALUE))
                        .as("something is left to run")
                        .isTrue();
            }
            return future.join();
        }

        @Override
        public void close() {
            network.close();
        }
    }
}
