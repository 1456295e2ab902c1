package io.verbsim.agent.memory;

import static io.verbsim.agent.memory.MemoryCause.BAD_MAPPING;
import static io.verbsim.agent.memory.MemoryCause.BAD_RIGHTS;
import static io.verbsim.agent.memory.MemoryCause.KEY_IN_USE;
import static io.verbsim.agent.memory.MemoryCause.WRONG_KEY_KIND;

import io.verbsim.runtime.incident.Refused;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The ways in which a key comes to map memory. One that throws {@link MemoryFault} has changed nothing. */
public final class Registrar {
    private final KeyTable keys;

    public Registrar(KeyTable keys) {
        this.keys = keys;
    }

    public Key register(Domain domain, long address, long length, long iova, int access) {
        requireSoundRights(access);
        requireNoWrap(iova, length);
        Translation range = domain.memory().hold(address, length);
        Key region = keys.add(Key.Kind.REGION, domain);
        region.map(range, iova, length, access);
        return keys.changed(region);
    }

    /** What a region is to map. */
    public record Span(long address, long length, long iova) {}

    /** Changes a region under its key. With no span it keeps its memory. */
    public void reregister(Key region, Domain domain, @Nullable Span span, int access) {
        requireSoundRights(access);
        if (region.windows > 0) {
            throw Refused.busy(
                    KEY_IN_USE, "the region with key 0x%x has %d windows bound", region.value, region.windows);
        }
        if (span != null) {
            requireNoWrap(span.iova, span.length);
            Translation range = domain.memory().hold(span.address, span.length);
            Objects.requireNonNull(region.translation).release();
            region.map(range, span.iova, span.length, access);
        }
        region.access = access;
        region.pd = domain.number();
        keys.changed(region);
    }

    public Key allocateLocalDma(Domain domain) {
        Key key = keys.add(Key.Kind.LOCAL_DMA, domain);
        key.map(Translation.Range.IDENTITY, 0, -1, Access.LOCAL_WRITE);
        return key;
    }

    public Key allocateFastReg(Domain domain, int maxPages) {
        Key region = keys.add(Key.Kind.FAST_REG, domain);
        region.maxPages = maxPages;
        return keys.changed(region);
    }

    public Key allocateWindow(Domain domain, boolean type2) {
        return keys.changed(keys.add(type2 ? Key.Kind.WINDOW_2 : Key.Kind.WINDOW_1, domain));
    }

    public void fastRegister(Accessor qp, Mapping mapping) {
        Key region = retagged(qp, mapping, Key.Kind.FAST_REG);
        requireSoundRights(mapping.access);
        if (mapping.length == 0) {
            throw MemoryFault.of(BAD_MAPPING, "a fast-register cannot be empty");
        }
        requireNoWrap(mapping.address, mapping.length);
        // A window could outlive an invalidation of its region, so none may be bound to one of these.
        int access = mapping.access & ~Access.MW_BIND;
        region.map(
                new Translation.Pages(region.memory(), mapping, region.maxPages),
                mapping.address,
                mapping.length,
                access);
        region.value = mapping.key;
        keys.changes.add(KeyTable.Change.FAST_REGISTER, 1);
        keys.changed(region);
    }

    public void bind(Accessor qp, Mapping mapping) {
        Key window = retagged(qp, mapping, mapping.type2 ? Key.Kind.WINDOW_2 : Key.Kind.WINDOW_1);
        boolean zeroBased = (mapping.access & Access.ZERO_BASED) != 0;
        if (!mapping.type2 && mapping.length == 0) {
            window.revoke("unbound", keys.nowNs());
            window.value = mapping.key;
            keys.changed(window);
            return;
        }
        if (mapping.length == 0) {
            throw MemoryFault.of(
                    BAD_MAPPING, "a type 2 window cannot be bound to no bytes; invalidate its key instead");
        }
        if (!mapping.type2 && zeroBased) {
            throw MemoryFault.of(BAD_RIGHTS, "a type 1 window cannot be ZERO_BASED");
        }
        Key region = keys.check(qp, mapping.regionKey, mapping.address, mapping.length, Access.MW_BIND);
        if (Access.modifiesRemotely(mapping.access)) {
            keys.check(qp, mapping.regionKey, mapping.address, mapping.length, Access.LOCAL_WRITE);
        }
        region.windows++;
        window.revoke("replaced by a later bind", keys.nowNs());
        window.map(
                new Translation.Window(region, mapping.address - region.iova),
                zeroBased ? 0 : mapping.address,
                mapping.length,
                mapping.access & Access.REMOTE);
        window.value = mapping.key;
        window.boundBy = mapping.type2 ? qp : null;
        keys.changed(window);
    }

    private Key retagged(Accessor qp, Mapping mapping, Key.Kind kind) {
        Key entry = keys.retagged(qp, mapping.key);
        if (entry.kind != kind) {
            throw MemoryFault.of(WRONG_KEY_KIND, "key 0x%x belongs to %s, not %s", mapping.key, entry.kind, kind);
        }
        if (entry.translation != null && kind != Key.Kind.WINDOW_1) {
            throw MemoryFault.of(
                    KEY_IN_USE, "key 0x%x, %s, is still valid and must be invalidated first", entry.value, kind);
        }
        return entry;
    }

    private static void requireSoundRights(int access) {
        if ((access & ~Access.ALL) != 0) {
            throw MemoryFault.of(BAD_RIGHTS, "the access flags 0x%x are unknown", access & ~Access.ALL);
        }
        if (Access.modifiesRemotely(access) && (access & Access.LOCAL_WRITE) == 0) {
            throw MemoryFault.of(BAD_RIGHTS, "REMOTE_WRITE and REMOTE_ATOMIC need LOCAL_WRITE too");
        }
    }

    private static void requireNoWrap(long iova, long length) {
        if (length != 0 && Long.compareUnsigned(iova + length - 1, iova) < 0) {
            throw MemoryFault.of(BAD_MAPPING, "%s wrap round the end of the address space", Key.range(iova, length));
        }
    }
}
