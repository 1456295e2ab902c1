package io.verbsim.sdk.internal;

import io.grpc.ManagedChannel;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.Executor;

/** How one client reaches the servers of a cluster. */
public interface Transport extends AutoCloseable {
    /** Addresses that lead to a cluster inside this JVM, so that code which takes an address runs there unchanged. */
    ConcurrentMap<String, Transport> IN_PROCESS = new ConcurrentHashMap<>();

    /** A new channel, which the caller shuts down. Its callbacks run directly. */
    ManagedChannel channel(String address);

    /** Runs tasks one at a time, and never inside the call that submits them. */
    Executor executor();

    TimeBase time();

    /** Called by each client after it has shut its channels down. */
    @Override
    void close();
}
