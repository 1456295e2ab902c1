package io.verbsim.examples;

import io.verbsim.sdk.Access;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.RemoteAddress;
import io.verbsim.sdk.SendRequest;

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
        local = client.allocPd().allocRegion(8, Access.LOCAL_WRITE);
        qp = local.pd().createQp(QueuePair.Type.RC);
        QueuePair.connect(qp, shared.pd().createQp(QueuePair.Type.RC));
        word = shared.remote(0);
        total = shared.remote(8);
    }

    public static void main(String[] args) throws InterruptedException {
        try (Cluster cluster = Cluster.connect(System.getenv().getOrDefault("VERBSIM_FABRIC", "127.0.0.1:7470"))) {
            MemoryRegion shared = cluster.open("node-c")
                    .allocPd()
                    .allocRegion(16, Access.LOCAL_WRITE, Access.REMOTE_READ, Access.REMOTE_WRITE, Access.REMOTE_ATOMIC);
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
            qp.execute(SendRequest.read(local.sge(), total));
            local.buffer().writeLong(0, local.buffer().readLong(0) + 1);
            qp.execute(SendRequest.write(local.sge(), total));
            unlock();
        }
    }

    /** Writes the id into the owner field if that is zero, whatever the version. */
    private void lock() {
        long seen;
        do {
            seen = qp.maskedCompareSwap(word, 0, OWNER_MASK, id, OWNER_MASK);
        } while ((seen & OWNER_MASK) != 0);
    }

    /** Takes the id off the owner field and adds one to the version, in one step. */
    private void unlock() {
        qp.maskedFetchAdd(word, ONE_VERSION | (-id & OWNER_MASK), FIELD_TOPS);
    }
}
