package io.verbsim.agent.verbs;

import io.verbsim.agent.check.Checker;
import io.verbsim.agent.memory.Access;
import io.verbsim.agent.memory.Domain;
import io.verbsim.agent.memory.HeapShare;
import io.verbsim.agent.memory.Key;
import io.verbsim.agent.memory.Pinnable;
import io.verbsim.agent.memory.Registrar;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.AllocMrRequest;
import io.verbsim.v1.AllocMrResponse;
import io.verbsim.v1.AllocMwRequest;
import io.verbsim.v1.AllocMwResponse;
import io.verbsim.v1.AllocPdResponse;
import io.verbsim.v1.MwType;
import io.verbsim.v1.RegMrRequest;
import io.verbsim.v1.RegMrResponse;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Protection domains, memory regions and memory windows. */
public final class KeyVerbs {
    private static final class Owned {
        final String name;
        final Key key;
        Pd pd;

        Owned(String name, Pd pd, Key key) {
            this.name = name;
            this.pd = pd;
            this.key = key;
        }
    }

    private final Node node;
    private final Pinnable memory;
    private final @Nullable Checker checker;
    private final Handles<Pd> pds;
    private final Handles<Owned> regions;
    private final Handles<Owned> windows;

    KeyVerbs(Node node, Pinnable memory, HeapShare heap, @Nullable Checker checker) {
        this.checker = checker;
        this.node = node;
        this.memory = memory;
        this.pds = new Handles<>(node.pdNumbers, heap);
        this.regions = new Handles<>(node.mrNumbers, heap);
        this.windows = new Handles<>(node.mwNumbers, heap);
    }

    /** A local DMA key reaches all of the memory, registered or not, so Linux gives none to a program. */
    public AllocPdResponse allocPd(boolean localDma) {
        int pd = pds.create(HeapCost.PD, number -> {
            Domain domain = new Domain(number, memory);
            return new Pd(domain, localDma ? node.registrar.allocateLocalDma(domain) : null, new Users("PD " + number));
        });
        Key key = pds.get(pd).localDma();
        return AllocPdResponse.newBuilder()
                .setPd(pd)
                .setLocalDmaLkey(key == null ? 0 : key.value())
                .build();
    }

    public void deallocPd(int pd) {
        pds.destroy(pd, this::destroy);
    }

    public RegMrResponse register(RegMrRequest request) {
        Pd pd = pd(request.getPd());
        boolean zeroBased = (request.getAccess() & Access.ZERO_BASED) != 0;
        if (zeroBased && request.getIova() != 0) {
            throw Refused.invalid(
                    VerbsCause.BAD_VALUE, "a ZERO_BASED region cannot have the iova 0x%x", request.getIova());
        }
        if (Long.compareUnsigned(request.getLength(), node.attributes.getMaxMrSize()) > 0) {
            throw Refused.invalid(
                    VerbsCause.LIMIT_EXCEEDED,
                    "a region of %s holds at most %d bytes, not %s",
                    node.attributes.getDevice(),
                    node.attributes.getMaxMrSize(),
                    Long.toUnsignedString(request.getLength()));
        }
        long iova = request.hasIova() || zeroBased ? request.getIova() : request.getAddr();
        int mr = regions.create(
                HeapCost.KEY,
                number -> own(
                        "MR " + number,
                        pd,
                        node.registrar.register(
                                pd.domain(), request.getAddr(), request.getLength(), iova, request.getAccess())));
        Key key = regions.get(mr).key;
        if (checker != null) {
            checker.onRegistered(key);
        }
        return RegMrResponse.newBuilder()
                .setMr(mr)
                .setLkey(lkey(key))
                .setRkey(key.value())
                .build();
    }

    public AllocMrResponse allocMr(AllocMrRequest request) {
        Pd pd = pd(request.getPd());
        int maxPages =
                Checks.inRange("max_pages", request.getMaxPages(), 1, node.attributes.getMaxFastRegPageListLen());
        int mr = regions.create(
                HeapCost.KEY + (long) maxPages * Long.BYTES,
                number -> own("MR " + number, pd, node.registrar.allocateFastReg(pd.domain(), maxPages)));
        return AllocMrResponse.newBuilder()
                .setMr(mr)
                .setKey(regions.get(mr).key.value())
                .build();
    }

    /** The key of a region, which says what it maps. */
    public Key region(int mr) {
        return regions.get(mr).key;
    }

    public int lkey(Key region) {
        return node.keys.lkey(region);
    }

    /** Gives a region another PD and rights, and with a span other memory. Its key stays. */
    public void reregister(int mr, int pd, Registrar.@Nullable Span span, int access) {
        Owned region = regions.get(mr);
        Pd next = pd(pd);
        node.registrar.reregister(region.key, next.domain(), span, access);
        if (checker != null && span != null) {
            checker.onKeyDestroyed(region.key);
            checker.onRegistered(region.key);
        }
        region.pd.users().remove(region.name);
        region.pd = next;
        next.users().add(region.name);
    }

    public void deregister(int mr) {
        regions.destroy(mr, this::destroy);
    }

    public AllocMwResponse allocMw(AllocMwRequest request) {
        Pd pd = pd(request.getPd());
        node.requireAny(node.attributes.getMaxMw(), "memory windows");
        boolean type2 = Checks.inRange("the type of a window", request.getTypeValue(), 1, 2) == MwType.MW_TYPE_2_VALUE;
        int mw = windows.create(
                HeapCost.KEY,
                number -> own("memory window " + number, pd, node.registrar.allocateWindow(pd.domain(), type2)));
        return AllocMwResponse.newBuilder()
                .setMw(mw)
                .setRkey(windows.get(mw).key.value())
                .build();
    }

    public void deallocMw(int mw) {
        windows.destroy(mw, this::destroy);
    }

    /** Whether the key, whatever its tag, belongs to a type 2 window. */
    public boolean isType2Window(int rkey) {
        return node.keys.is(rkey, Key.Kind.WINDOW_2);
    }

    IntStream regionsAfter(int mr) {
        return regions.numbers().filter(number -> Integer.compareUnsigned(number, mr) > 0);
    }

    Pd pd(int number) {
        return pds.get(number);
    }

    void close() {
        windows.destroyAll(this::destroy);
        regions.destroyAll(this::destroy);
        pds.destroyAll(this::destroy);
    }

    private static Owned own(String name, Pd pd, Key key) {
        pd.users().add(name);
        return new Owned(name, pd, key);
    }

    private void destroy(Owned owned) {
        node.keys.destroy(owned.key);
        if (checker != null) {
            checker.onKeyDestroyed(owned.key);
        }
        owned.pd.users().remove(owned.name);
    }

    private void destroy(Pd pd) {
        pd.users().requireNone();
        if (pd.localDma() != null) {
            node.keys.destroy(pd.localDma());
        }
    }
}
