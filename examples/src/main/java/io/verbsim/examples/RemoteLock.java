package io.verbsim.examples;

import io.verbsim.sdk.Access;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.ProtectionDomain;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.RemoteAddress;
import io.verbsim.sdk.SendRequest;
import java.time.Duration;

/**
 * A lock in another node's memory, whose CPU takes no part. One word holds the owner in its low half and a version in
 * its high half, and masked atomics change either without knowing the other.
 */
public final class RemoteLock {
    private static final long OWNER_MASK = 0xffff_ffffL;
    private static final long ONE_VERSION = 1L << 32;

    /** The top bit of each half, out of which a masked fetch-add carries nothing. */
    private static final long FIELD_TOPS = 1L << 63 | 1L << 31;

    private static final int ROUNDS = 25;

    private final long id;
    private final QueuePair qp;
    private final MemoryRegion local;
    private final RemoteAddress word;
    private final RemoteAddress total;

    private RemoteLock(long id, Context client, MemoryRegion shared) {
        this.id = id;
        ProtectionDomain pd = client.allocPd();
        local = pd.register(client.allocate(8), Access.LOCAL_WRITE);
        qp = pd.createQp(QueuePair.Type.RC, client.createCq(1));
        QueuePair.connect(
                qp,
                shared.pd().createQp(QueuePair.Type.RC, shared.pd().context().createCq(1)));
        word = shared.remote(0);
        total = shared.remote(8);
    }

    public static void main(String[] args) throws InterruptedException {
        try (Cluster cluster = Cluster.connect(System.getenv().getOrDefault("VERBSIM_FABRIC", "127.0.0.1:7470"))) {
            Context home = cluster.open("node-c");
            MemoryRegion shared = home.allocPd()
                    .register(
                            home.allocate(16),
                            Access.LOCAL_WRITE,
                            Access.REMOTE_READ,
                            Access.REMOTE_WRITE,
                            Access.REMOTE_ATOMIC);
            RemoteLock a = new RemoteLock(1, cluster.open("node-a"), shared);
            RemoteLock b = new RemoteLock(2, cluster.open("node-b"), shared);

            Thread rival = new Thread(b::count);
            rival.start();
            a.count();
            rival.join();

            long word = shared.buffer().readLong(0);
            System.out.println("total " + shared.buffer().readLong(8) + ", version " + (word >>> 32) + ", owner "
                    + (word & OWNER_MASK));
        }
    }

    /** A read and a write are not atomic together, so without the lock some updates would be lost. */
    private void count() {
        for (int round = 0; round < ROUNDS; round++) {
            lock();
            local.buffer().writeLong(0, run(SendRequest.read(local.sge(), total)) + 1);
            run(SendRequest.write(local.sge(), total));
            unlock();
        }
    }

    /** Writes the id into the owner field if that is zero, whatever the version. */
    private void lock() {
        long seen;
        do {
            seen = run(SendRequest.maskedCompareSwap(local.sge(), word, 0, OWNER_MASK, id, OWNER_MASK));
        } while ((seen & OWNER_MASK) != 0);
    }

    /** Takes the id off the owner field and adds one to the version, in one step. */
    private void unlock() {
        run(SendRequest.maskedFetchAdd(local.sge(), word, ONE_VERSION | (-id & OWNER_MASK), FIELD_TOPS));
    }

    /** Returns the local word once the request has completed. */
    private long run(SendRequest request) {
        qp.post(request);
        qp.sendCq().await(Duration.ofSeconds(10)).orThrow();
        return local.buffer().readLong(0);
    }
}
