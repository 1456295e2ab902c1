package io.verbsim.agent.memory;

import static io.verbsim.agent.memory.MemoryCause.KEY_IN_USE;
import static io.verbsim.agent.memory.MemoryCause.MISSING_RIGHT;
import static io.verbsim.agent.memory.MemoryCause.OUT_OF_BOUNDS;
import static io.verbsim.agent.memory.MemoryCause.STALE_KEY;
import static io.verbsim.agent.memory.MemoryCause.UNKNOWN_KEY;
import static io.verbsim.agent.memory.MemoryCause.UNMAPPED_KEY;
import static io.verbsim.agent.memory.MemoryCause.WRONG_KEY_KIND;
import static io.verbsim.agent.memory.MemoryCause.WRONG_PD;
import static io.verbsim.agent.memory.MemoryCause.WRONG_QP;

import io.verbsim.agent.table.NumberMap;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.incident.Words;
import io.verbsim.runtime.metrics.Tally;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.function.LongSupplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * All the keys of a node. A key is an index and a one-byte tag. Every access to data comes through here, and one that
 * fails a check throws {@link MemoryFault} before it has touched memory.
 */
public final class KeyTable {
    /** Index 0 stays unused, and index 1 is the invalid key that ends a short receive list. */
    private static final int FIRST_INDEX = 2;

    /** How many destroyed keys are remembered before their indexes are used again. */
    private static final int TOMBSTONES = 1024;

    private static final int TAG_MASK = (1 << Key.TAG_BITS) - 1;

    /** What work requests do to keys. */
    public enum Change {
        FAST_REGISTER,
        LOCAL_INVALIDATE,
        REMOTE_INVALIDATE
    }

    public final Tally<Change> changes = new Tally<>(Change.class);

    private final List<Key> entries = new ArrayList<>();
    private final Deque<Key> tombstones = new ArrayDeque<>();
    private final LongSupplier nowNs;
    private final RandomGenerator random;
    private final KeyScheme scheme;
    private boolean marksLkeys;

    /** The local DMA keys that are 0, by PD. */
    private final NumberMap<Key> zeroKeys = new NumberMap<>();

    public KeyTable(LongSupplier nowNs, RandomGenerator random, KeyScheme scheme) {
        this.scheme = scheme;
        this.nowNs = nowNs;
        this.random = random;
    }

    /** From now on an ordinary region has an lkey with the {@link LkeyMark}. */
    public void markLkeys() {
        marksLkeys = true;
    }

    public int lkey(Key entry) {
        return marksLkeys && entry.kind == Key.Kind.REGION ? LkeyMark.add(entry.value) : entry.value;
    }

    /** The entry that has this key now, if it is in the accessor's PD. */
    public @Nullable Key lookUp(Accessor accessor, int key) {
        Key entry = find(accessor, key);
        return entry != null
                        && !entry.destroyed
                        && entry.value == unmarked(key)
                        && entry.pd() == accessor.domain().number()
                ? entry
                : null;
    }

    /** The entry with this key's index, whatever its tag. */
    public @Nullable Key atIndexOf(int key) {
        return find(key);
    }

    /** Checks a range without touching it, and returns the key's entry. The right is one {@link Access} value. */
    public Key check(Accessor accessor, int key, long address, long length, int right) {
        boolean remote = (right & Access.REMOTE) != 0;
        String role = remote ? "rkey" : "lkey";
        Key entry = current(find(accessor, key), key, role);
        if (!entry.isMapped()) {
            throw unusable(entry, key, role);
        }
        requireDomain(entry, accessor, role);
        if (remote ? entry.kind == Key.Kind.LOCAL_DMA : entry.kind.isWindow()) {
            throw MemoryFault.of(WRONG_KEY_KIND, "%s 0x%x is %s, which is no %s", role, key, entry.kind, role);
        }
        requireBinder(entry, accessor);
        if ((entry.access & right) != right) {
            throw MemoryFault.of(MISSING_RIGHT, "%s 0x%x lacks %s", role, key, Access.name(right));
        }
        if (!entry.covers(address, length)) {
            throw MemoryFault.of(
                    OUT_OF_BOUNDS,
                    "%s reach outside %s 0x%x, which maps %s",
                    Key.range(address, length),
                    role,
                    key,
                    Key.range(entry.iova, entry.length));
        }
        if (entry.kind == Key.Kind.LOCAL_DMA) {
            entry.memory().require(address, length);
        }
        if (remote) {
            accessor.onRemoteAccess(entry, address, length, right);
        }
        return entry;
    }

    /** Whether the key, whatever its tag, is of this kind. */
    public boolean is(int key, Key.Kind kind) {
        Key entry = find(key);
        return entry != null && entry.kind == kind;
    }

    /**
     * Makes a fast-register region or a type 2 window map nothing. One that already maps nothing is left so.
     *
     * @param how completes the sentence "the key was ..."
     */
    public void invalidate(Accessor accessor, int key, boolean remote, String how) {
        String role = remote ? "rkey" : "key";
        Key entry = current(find(accessor, key), key, role);
        requireDomain(entry, accessor, role);
        if (entry.kind != Key.Kind.FAST_REG && entry.kind != Key.Kind.WINDOW_2) {
            throw MemoryFault.of(WRONG_KEY_KIND, "%s 0x%x is %s, which cannot be invalidated", role, key, entry.kind);
        }
        requireBinder(entry, accessor);
        entry.revoke(how, nowNs.getAsLong());
        changes.add(remote ? Change.REMOTE_INVALIDATE : Change.LOCAL_INVALIDATE, 1);
        changed(entry);
    }

    /** Takes a key out of the table for good. */
    public void destroy(Key entry) {
        if (entry.windows > 0) {
            throw Refused.busy(
                    KEY_IN_USE, "the region with key 0x%x still has %d windows bound", entry.value, entry.windows);
        }
        if (entry.value == 0) {
            zeroKeys.remove(entry.pd());
            return;
        }
        entry.destroy(
                entry.kind == Key.Kind.REGION || entry.kind == Key.Kind.FAST_REG ? "deregistered" : "deallocated",
                nowNs.getAsLong());
        tombstones.add(entry);
        changed(entry);
    }

    /** Adds an entry that maps nothing. A random tag makes one node's key seldom valid on the next. */
    Key add(Key.Kind kind, Domain domain) {
        if (kind == Key.Kind.LOCAL_DMA && scheme.localDmaIsZero()) {
            Key entry = new Key(kind, domain, 0);
            zeroKeys.put(domain.number(), entry);
            return entry;
        }
        if (tombstones.size() < TOMBSTONES) {
            Key entry = new Key(
                    kind,
                    domain,
                    (FIRST_INDEX + entries.size()) << Key.TAG_BITS | scheme.newTag(random.nextInt(TAG_MASK + 1)));
            entries.add(entry);
            return entry;
        }
        Key old = tombstones.remove();
        Key entry = new Key(kind, domain, (old.value & ~TAG_MASK) | scheme.newTag((old.value + 1) & TAG_MASK));
        entry.revocation = old.revocation;
        entries.set(position(old.value), entry);
        return entry;
    }

    /** The entry that a fast-register or a bind gives a new tag. */
    Key retagged(Accessor accessor, int newKey) {
        Key entry = find(accessor, newKey);
        current(entry, entry == null || entry.destroyed ? newKey : entry.value, "key");
        requireDomain(Objects.requireNonNull(entry), accessor, "key");
        return entry;
    }

    /** Tells the device of an entry's new state, and returns the entry. */
    Key changed(Key entry) {
        scheme.onChanged(entry);
        return entry;
    }

    long nowNs() {
        return nowNs.getAsLong();
    }

    private @Nullable Key find(Accessor accessor, int key) {
        return key == 0 ? zeroKeys.find(accessor.domain().number()) : find(key);
    }

    private int unmarked(int key) {
        return marksLkeys ? LkeyMark.remove(key) : key;
    }

    private @Nullable Key find(int key) {
        int position = position(unmarked(key));
        return position >= 0 && position < entries.size() ? entries.get(position) : null;
    }

    private Key current(@Nullable Key entry, int key, String role) {
        if (entry == null) {
            throw MemoryFault.of(UNKNOWN_KEY, "%s 0x%x was never issued on this node", role, key);
        }
        if (entry.destroyed || entry.value != unmarked(key)) {
            throw unusable(entry, key, role);
        }
        return entry;
    }

    private MemoryFault unusable(Key entry, int key, String role) {
        Key.Revocation revocation = entry.revocation;
        if (revocation != null && revocation.key() == unmarked(key)) {
            return MemoryFault.of(
                    STALE_KEY,
                    "%s 0x%x was %s %s earlier",
                    role,
                    key,
                    revocation.how(),
                    Words.duration(nowNs() - revocation.timeNs()));
        }
        if (entry.destroyed) {
            return MemoryFault.of(STALE_KEY, "%s 0x%x belongs to %s that no longer exists", role, key, entry.kind);
        }
        if (entry.translation == null) {
            return MemoryFault.of(UNMAPPED_KEY, "%s 0x%x belongs to %s that maps nothing now", role, key, entry.kind);
        }
        return MemoryFault.of(
                STALE_KEY, "%s 0x%x has a stale tag: the key of its entry is now 0x%x", role, key, entry.value);
    }

    private static void requireDomain(Key entry, Accessor accessor, String role) {
        if (entry.pd() != accessor.domain().number()) {
            throw MemoryFault.of(
                    WRONG_PD,
                    "%s 0x%x belongs to PD %d, but %s is in PD %d",
                    role,
                    entry.value,
                    entry.pd(),
                    accessor,
                    accessor.domain().number());
        }
    }

    private static void requireBinder(Key entry, Accessor accessor) {
        if (entry.boundBy != null && !entry.boundBy.equals(accessor)) {
            throw MemoryFault.of(
                    WRONG_QP,
                    "rkey 0x%x is a type 2 window that %s bound, so %s cannot use it",
                    entry.value,
                    entry.boundBy,
                    accessor);
        }
    }

    private static int position(int key) {
        return (key >>> Key.TAG_BITS) - FIRST_INDEX;
    }
}
