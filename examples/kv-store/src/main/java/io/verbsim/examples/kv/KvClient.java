package io.verbsim.examples.kv;

import io.verbsim.examples.kv.Slot.Entry;
import io.verbsim.sdk.Access;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.RemoteAddress;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.Sge;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Function;

/**
 * One thread's way to the store. A get only reads, and never waits for a lock. If the server cannot be reached, a call
 * throws {@link io.verbsim.sdk.RequestFailedException}, and the client is of no further use.
 */
public final class KvClient {
    private final MemoryRegion local;
    private final Sge word;
    private final Sge copy;
    private final QueuePair qp;
    private final RemoteAddress table;
    private final long id;
    private final Duration patience;

    /** Connects. An update gives up once a lock has had the same owner and version for as long as the patience. */
    public KvClient(Context context, String server, Duration patience) {
        this.patience = patience;
        local = context.allocPd().allocRegion(Long.BYTES + Slot.COPY_BYTES, Access.LOCAL_WRITE);
        word = local.sge(0, Long.BYTES);
        copy = local.sge(Long.BYTES, Slot.COPY_BYTES);
        qp = local.pd().createQp(QueuePair.Type.RC);
        byte[] welcome = qp.connect(server, KvServer.PORT).privateData();
        table = RemoteAddress.fromBytes(welcome);
        id = ByteBuffer.wrap(welcome).getInt(RemoteAddress.BYTES);
    }

    public Optional<String> get(String key) {
        for (int probe = 0; probe < Slot.COUNT; probe++) {
            Optional<Entry> entry = snapshot(slotOf(key, probe));
            if (isFor(key, entry)) {
                return entry.map(Entry::value);
            }
        }
        return Optional.empty();
    }

    public void put(String key, String value) {
        update(key, old -> value);
    }

    /**
     * Replaces the value by what the function makes of it, with no other update in between.
     *
     * @throws LockedException if another client does not let go of a slot
     */
    public void update(String key, Function<Optional<String>, String> change) {
        for (int probe = 0; probe < Slot.COUNT; probe++) {
            int slot = slotOf(key, probe);
            if (isFor(key, snapshot(slot)) && updateLocked(slot, key, change)) {
                return;
            }
        }
        throw new IllegalStateException("The store is full.");
    }

    /** Returns false if another key has taken the slot since it was seen to be free. */
    private boolean updateLocked(int slot, String key, Function<Optional<String>, String> change) {
        int version = lock(slot);
        Optional<Entry> entry = Entry.decode(readCopy(slot, version));
        if (!isFor(key, entry)) {
            unlock(slot, 0);
            return false;
        }
        byte[] changed;
        try {
            changed = new Entry(key, change.apply(entry.map(Entry::value))).encode();
        } catch (RuntimeException e) {
            unlock(slot, 0);
            throw e;
        }
        local.buffer().write(Long.BYTES, changed);
        qp.execute(SendRequest.write(copy, table.plus(Slot.copyOffset(slot, version + 1))));
        unlock(slot, Slot.ONE_VERSION);
        return true;
    }

    /** A read is not atomic, and one that is repeated after a loss sees later writes. The version shows either. */
    private Optional<Entry> snapshot(int slot) {
        int version = readVersion(slot);
        while (true) {
            byte[] bytes = readCopy(slot, version);
            int after = readVersion(slot);
            if (after == version) {
                return Entry.decode(bytes);
            }
            version = after;
        }
    }

    /** Writes the id into the owner field if that is zero, whatever the version, and returns the version. */
    private int lock(int slot) {
        SendRequest take = SendRequest.maskedCompareSwap(word, wordOf(slot), 0, Slot.OWNER_MASK, id, Slot.OWNER_MASK);
        long held = 0;
        Instant deadline = Instant.MAX;
        while (true) {
            // The device's clock, unlike the JVM's, is right in virtual time too.
            Instant now = qp.execute(take).timestamp();
            long seen = local.buffer().readLong(0);
            if (Slot.owner(seen) == 0) {
                return Slot.version(seen);
            } else if (seen != held) {
                held = seen;
                deadline = now.plus(patience);
            } else if (now.isAfter(deadline)) {
                throw new LockedException(slot, Slot.owner(seen));
            }
        }
    }

    /** Takes the id off the owner field and adds to the version, in one step. */
    private void unlock(int slot, long versions) {
        qp.maskedFetchAdd(wordOf(slot), versions | (-id & Slot.OWNER_MASK), Slot.FIELD_TOPS);
    }

    private int readVersion(int slot) {
        qp.execute(SendRequest.read(word, wordOf(slot)));
        return Slot.version(local.buffer().readLong(0));
    }

    private byte[] readCopy(int slot, int version) {
        qp.execute(SendRequest.read(copy, table.plus(Slot.copyOffset(slot, version))));
        return local.buffer().read(Long.BYTES, Slot.COPY_BYTES);
    }

    private RemoteAddress wordOf(int slot) {
        return table.plus(Slot.wordOffset(slot));
    }

    /** A key keeps its slot for ever, so a free slot ends the search. */
    private static boolean isFor(String key, Optional<Entry> entry) {
        return entry.isEmpty() || entry.get().key().equals(key);
    }

    private static int slotOf(String key, int probe) {
        return Math.floorMod(key.hashCode() + probe, Slot.COUNT);
    }
}
