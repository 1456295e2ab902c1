package io.verbsim.cli.demo;

import io.verbsim.sdk.Access;
import io.verbsim.sdk.Buffer;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.SendRequest;
import java.util.List;

/** Nodes guard a read-modify-write with a lock that is one bit of a word whose other bits are in use. */
final class MaskedLock {
    private static final int MOST_TRIES = 500_000;
    private static final int ROUNDS = 25;
    private static final long LOCK_BIT = 1L << 32;
    private static final long OTHER_BITS = 0xc0ffee00_decafbadL;
    private static final long WORD = 0;
    private static final long TOTAL = Long.BYTES;

    private final Peer peer;
    private final MemoryRegion shared;
    private int foundTaken;
    private boolean otherBitsKept = true;
    private boolean heldAtEachRelease = true;

    private MaskedLock(Peer peer, MemoryRegion shared) {
        this.peer = peer;
        this.shared = shared;
    }

    static void run(List<Context> rivals, Context home, Account account) {
        account.scene(
                "They lock one bit on %s by masked compare-swap, %d times each, to read, raise and write a total",
                home.node(), ROUNDS);
        MemoryRegion shared = home.allocPd()
                .register(
                        home.allocate(TOTAL + Long.BYTES),
                        Access.LOCAL_WRITE,
                        Access.REMOTE_READ,
                        Access.REMOTE_WRITE,
                        Access.REMOTE_ATOMIC);
        shared.buffer().writeLong(WORD, OTHER_BITS);

        List<MaskedLock> holders =
                Peer.race(rivals, shared.pd(), Long.BYTES, peer -> new MaskedLock(peer, shared).work());

        int updates = ROUNDS * rivals.size();
        account.check(
                shared.buffer().readLong(TOTAL) == updates
                        && holders.stream().allMatch(holder -> holder.heldAtEachRelease),
                "no update was lost: the total is %d, and the lock was found taken %,d times",
                updates,
                holders.stream().mapToInt(holder -> holder.foundTaken).sum());
        account.check(
                shared.buffer().readLong(WORD) == OTHER_BITS
                        && holders.stream().allMatch(holder -> holder.otherBitsKept),
                "the lock is free, and the other 63 bits of its word stayed 0x%x throughout",
                OTHER_BITS);
    }

    private MaskedLock work() {
        Buffer local = peer.memory().buffer();
        for (int round = 0; round < ROUNDS; round++) {
            acquire();
            peer.run(SendRequest.read(peer.memory().sge(), shared.remote(TOTAL)));
            local.writeLong(0, local.readLong(0) + 1);
            peer.run(SendRequest.write(peer.memory().sge(), shared.remote(TOTAL)));
            heldAtEachRelease &= swapLockBit(-1, 0);
        }
        return this;
    }

    /** It counts tries and not time, which would run on while the demo is paused. */
    private void acquire() {
        for (int tries = 1; swapLockBit(0, -1); tries++) {
            foundTaken++;
            if (tries == MOST_TRIES) {
                throw new IllegalStateException(peer.node() + " never found the lock free.");
            }
        }
    }

    /** Returns whether the bit was set. The operands are all zeros or all ones, so only the masks spare the rest. */
    private boolean swapLockBit(long from, long to) {
        peer.run(SendRequest.maskedCompareSwap(peer.memory().sge(), shared.remote(WORD), from, LOCK_BIT, to, LOCK_BIT));
        long word = peer.memory().buffer().readLong(0);
        otherBitsKept &= (word & ~LOCK_BIT) == OTHER_BITS;
        return (word & LOCK_BIT) != 0;
    }
}
