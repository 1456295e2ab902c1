package io.verbsim.examples;

import static io.verbsim.sdk.Access.LOCAL_WRITE;
import static io.verbsim.sdk.Access.REMOTE_ATOMIC;
import static io.verbsim.sdk.QueuePair.Type.RC;

import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.QueuePair;

/** node-a adds 42 to a counter in the memory of node-b. */
public final class FetchAdd {
    private FetchAdd() {}

    public static void main(String[] args) {
        String address = System.getenv().getOrDefault("VERBSIM_FABRIC", "127.0.0.1:7470");
        try (Cluster cluster = Cluster.connect(address)) {
            MemoryRegion counter = cluster.open("node-b").allocPd().allocRegion(8, LOCAL_WRITE, REMOTE_ATOMIC);
            QueuePair qp = cluster.open("node-a").allocPd().createQp(RC);
            QueuePair.connect(qp, counter.pd().createQp(RC));
            qp.fetchAdd(counter.remote(0), 42);
            System.out.println(counter.buffer().readLong(0));
        }
    }
}
