package io.verbsim.agent.check;

import io.verbsim.agent.memory.Key;
import io.verbsim.agent.memory.KeyTable;
import io.verbsim.agent.memory.LkeyMark;
import io.verbsim.runtime.stack.CallStack;
import io.verbsim.v1.WrOpcode;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** The rules about a context's regions and keys, apart from the order of requests. */
final class Regions {
    /** Linux has given every user this much since 5.16. Hosts with a card nearly always raise it, so it says little about them. */
    private static final long USUAL_MEMLOCK = 8 << 20;

    private static final long PAGE = 4096;
    private static final int TAG_MASK = 0xff;

    /** Where a region was registered. Its key leads elsewhere once the program has unmapped or moved that memory. */
    private record Registration(long address, long lockedBytes, CallStack stack) {}

    private final KeyTable keys;
    private final Reports reports;
    private final LongSupplier lockable;
    private final Map<Key, Registration> registrations = new HashMap<>();
    private final Map<Key, BitSet> usedTags = new HashMap<>();
    private long lockedBytes;

    Regions(KeyTable keys, Reports reports, LongSupplier lockable) {
        this.keys = keys;
        this.reports = reports;
        this.lockable = lockable;
    }

    /** Linux counts every page of every region, even where regions overlap. */
    void add(Key region, CallStack stack) {
        long address = region.addressAt(0);
        long bytes = region.length() == 0 ? 0 : (address % PAGE + region.length() + PAGE - 1) / PAGE * PAGE;
        registrations.put(region, new Registration(address, bytes, stack));
        lockedBytes += bytes;
        long limit = lockable.getAsLong();
        if (lockedBytes > limit) {
            reports.add(
                    limit != USUAL_MEMLOCK,
                    CheckCause.MEMLOCK_EXCEEDED,
                    () -> "with the " + Ranges.text(address, address + region.length()) + " its regions lock "
                            + lockedBytes / 1024 + " KiB, and ulimit -l allows " + limit / 1024
                            + "; with a card, ibv_reg_mr fails with ENOMEM unless the process has CAP_IPC_LOCK",
                    new Finding.Call("registered", stack));
        }
    }

    void remove(Key key) {
        usedTags.remove(key);
        Registration gone = registrations.remove(key);
        lockedBytes -= gone == null ? 0 : gone.lockedBytes;
    }

    /** The entry through which the card will reach an SGE, or null if it would refuse the SGE now. */
    @Nullable
    Key resolve(Request request, Post.Sge sge) {
        Key key = keys.lookUp(request.queue.accessor, sge.lkey());
        if (key != null && keys.lkey(key) != sge.lkey()) {
            reports.error(
                    CheckCause.RKEY_AS_LKEY,
                    () -> request + " has the rkey 0x" + Integer.toHexString(sge.lkey())
                            + " of a region in place of its lkey, which works only on cards that make the two equal",
                    request.call("posted"));
        }
        return key != null && key.isMapped() && key.covers(sge.address(), sge.length()) ? key : null;
    }

    /** The entry of the key that a request names apart from its SGEs. */
    @Nullable
    Key lookUp(Request request) {
        return keys.lookUp(request.queue.accessor, request.post.key());
    }

    void checkKeys(Request request) {
        Post post = request.post;
        if ((post.isRead() || post.isWrite() || post.isAtomic()) && LkeyMark.isOn(post.key())) {
            reports.error(
                    CheckCause.LKEY_AS_RKEY,
                    () -> request + " has the lkey 0x" + Integer.toHexString(post.key())
                            + " of a region in place of its rkey, which works only on cards that make the two equal",
                    request.call("posted"));
        }
        boolean retags = post.opcode() == WrOpcode.WR_OPCODE_BIND_MW || post.opcode() == WrOpcode.WR_OPCODE_FAST_REG_MR;
        Key key = retags ? keys.atIndexOf(post.key()) : null;
        if (key != null
                && !key.isDestroyed()
                && key.pd() == request.queue.accessor.domain().number()) {
            BitSet used = usedTags.computeIfAbsent(key, unused -> new BitSet());
            if (used.get(post.key() & TAG_MASK)) {
                reports.note(
                        CheckCause.KEY_TAG_WRAPPED,
                        () -> request + " makes the key 0x" + Integer.toHexString(post.key())
                                + " valid again, so a peer that has kept it from its earlier use can reach the new memory",
                        request.call("posted"));
            }
            used.set(post.key() & TAG_MASK);
        }
    }

    /**
     * Reports a part of a region that no longer leads to the memory that was registered, and returns whether it is one.
     *
     * @param request null for an access by a peer
     */
    boolean checkStale(Key region, long offset, long length, @Nullable Request request) {
        Registration registered = registrations.get(region);
        if (registered == null || region.addressAt(offset) == registered.address + offset) {
            return false;
        }
        long start = registered.address + offset;
        reports.error(
                CheckCause.STALE_REGISTRATION,
                () -> (request == null ? "a peer reaches " : request + " uses ") + Ranges.text(start, start + length)
                        + " through a region whose memory the program has unmapped, freed or replaced since it was registered; a card still uses the old pages",
                request == null ? new Finding.Call("posted", CallStack.UNKNOWN) : request.call("posted"),
                new Finding.Call("registered", registered.stack));
        return true;
    }
}
