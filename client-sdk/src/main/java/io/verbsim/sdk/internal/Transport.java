package io.verbsim.sdk.internal;

import io.grpc.Channel;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.Executor;

/** How one client reaches the servers of a cluster. */
public interface Transport extends AutoCloseable {
    /** Addresses that lead to a cluster inside this JVM, so that code which takes an address runs there unchanged. */
    ConcurrentMap<String, Transport> IN_PROCESS = new ConcurrentHashMap<>();

    /** Its callbacks run directly, and it tries the address afresh even if it has just failed. */
    Channel channel(String address);

    /** Runs tasks one at a time, and never inside the call that submits them. */
    Executor executor();

    TimeBase time();

    /** Called by each client after it has closed its contexts. */
    @Override
    void close();
}
