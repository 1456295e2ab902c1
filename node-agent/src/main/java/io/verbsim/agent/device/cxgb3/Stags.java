package io.verbsim.agent.device.cxgb3;

import io.verbsim.agent.device.DeviceCause;
import io.verbsim.agent.memory.Access;
import io.verbsim.agent.memory.Key;
import io.verbsim.agent.memory.MemoryCause;
import io.verbsim.agent.table.NumberMap;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.ErrorNumber;
import org.jspecify.annotations.Nullable;

/** The driver's account of the STags and PBLs of a node. It writes their bytes into the card's memory. */
final class Stags {
    /** The tag of every new STag. */
    static final int FIRST_TAG = 0xff;

    /** The local DMA key, which has no TPT entry. */
    static final int STAG0 = 0;

    /** A STag0 SGE may straddle two of the largest pages. */
    static final int STAG0_ENTRIES_PER_SGE = 2;

    private static final int MAX_STAG0_RECEIVES = 65_536;

    private static final int STAG0_ENTRIES = STAG0_ENTRIES_PER_SGE * Cxgb3Limits.MAX_SGE;

    /** The PBL of a region. That of a fast-register region changes without the driver knowing when. */
    private record Pbl(int index, int entries, boolean fastRegister) {}

    private final CardMemory memory;
    private final PblSpace space;
    private final NumberMap<Pbl> regions = new NumberMap<>();
    private int stag0Receives;

    Stags(CardMemory memory, PblSpace space) {
        this.memory = memory;
        this.space = space;
    }

    /** Makes a region's entry valid but not usable. It keeps the PBL that it has, or gets one of this size. */
    void defineRegion(int stag, int pd, int pblEntries, boolean fastRegister) {
        Pbl pbl = regions.find(CardMemory.indexOf(stag));
        if (pbl == null) {
            pbl = new Pbl(space.allocate(pblEntries), pblEntries, fastRegister);
            regions.put(CardMemory.indexOf(stag), pbl);
        }
        memory.entryToWrite(stag).define(stag, TptEntry.REGION, pd, pbl.index(), pbl.entries());
    }

    void mapRegion(int stag, int access, int pageShift, long iova, long length) {
        memory.entryToWrite(stag)
                .map(Rights.ofRegion(access), (access & Access.ZERO_BASED) == 0, pageShift, iova, length);
    }

    void writePage(int stag, int page, long address) {
        memory.writePage(regions.get(CardMemory.indexOf(stag)).index() + page, address);
    }

    void defineWindow(int stag, int pd, boolean type2) {
        memory.entryToWrite(stag).define(stag, typeOf(type2), pd, 0, 0);
    }

    /** Points a window into the PBL of its region, from the page of an address on. */
    void bindWindow(Key window, int regionStag, long address) {
        TptEntry region = memory.entry(regionStag);
        int pblIndex = region.pblIndexOf(address);
        int pageShift = region.pageShift();
        TptEntry entry = memory.entryToWrite(window.value());
        entry.define(window.value(), typeOf(window.kind() == Key.Kind.WINDOW_2), window.pd(), pblIndex, 0);
        entry.map(
                Rights.ofWindow(window.access()), window.iova() == address, pageShift, window.iova(), window.length());
    }

    void remove(int stag) {
        memory.entryToWrite(stag).clear();
        Pbl pbl = regions.remove(CardMemory.indexOf(stag));
        if (pbl != null) {
            space.free(pbl.index(), pbl.entries());
        }
    }

    /** The entry of the ordinary region that holds this range, or null. The view is reused. */
    @Nullable
    TptEntry regionOver(int stag, long address, long length) {
        Pbl pbl = regions.find(CardMemory.indexOf(stag));
        return pbl != null && !pbl.fastRegister() && memory.entry(stag).covers(address, length)
                ? memory.entry(stag)
                : null;
    }

    /** Refuses a range that {@link #regionOver} did not find, unless it is too early to tell. */
    void refuseUnlessFastRegister(int stag, long address, long length) {
        Pbl pbl = regions.find(CardMemory.indexOf(stag));
        if (pbl == null) {
            throw Refused.of(
                    ErrorNumber.ERROR_NUMBER_EIO,
                    Reason.of(
                            MemoryCause.UNKNOWN_KEY,
                            "lkey 0x%x belongs to no memory region, which cxgb3 checks as it posts",
                            stag));
        }
        if (!pbl.fastRegister()) {
            throw Refused.invalid(
                    MemoryCause.OUT_OF_BOUNDS,
                    "%d bytes at 0x%x reach outside lkey 0x%x, which cxgb3 checks as it posts",
                    length,
                    address,
                    stag);
        }
    }

    int allocateForStag0() {
        int index = stag0Receives < MAX_STAG0_RECEIVES ? space.allocate(STAG0_ENTRIES) : PblSpace.NONE;
        if (index == PblSpace.NONE) {
            throw Refused.noMemory(
                    DeviceCause.RECEIVE_QUEUE_FULL,
                    "cxgb3 has no page list left for a receive by the local DMA key: %d are outstanding on the node",
                    stag0Receives);
        }
        stag0Receives++;
        return index;
    }

    void freeForStag0(int index) {
        stag0Receives--;
        space.free(index, STAG0_ENTRIES);
    }

    private static int typeOf(boolean type2) {
        return type2 ? TptEntry.WINDOW : TptEntry.RELAXED_WINDOW;
    }
}
