package io.verbsim.agent.device.cxgb3.adapter;

import io.netty.buffer.Unpooled;
import io.verbsim.agent.device.cxgb3.format.PblSpace;
import io.verbsim.agent.device.cxgb3.format.Rights;
import io.verbsim.agent.device.cxgb3.format.TptEntry;
import io.verbsim.agent.memory.Access;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.Key;
import io.verbsim.agent.table.NumberMap;

/** Writes the TPT entries and the PBLs of a node's STags into the card's memory. */
public final class Stags {
    /** The tag of every new STag. */
    static final int FIRST_TAG = 0xff;

    private record Pbl(int index, int entries, boolean fastRegister) {}

    private final AddressSpace card;
    private final PblSpace space;
    private final TptEntry entry = new TptEntry();
    private final NumberMap<Pbl> regions = new NumberMap<>();

    public Stags(AddressSpace card, PblSpace space) {
        this.card = card;
        this.space = space;
    }

    /** Makes a region's entry valid but not usable. It keeps the PBL that it has, or gets one of this size. */
    public void defineRegion(int stag, int pd, int pblEntries, boolean fastRegister) {
        Pbl pbl = regions.find(TptEntry.indexOf(stag));
        if (pbl == null) {
            pbl = new Pbl(space.allocate(pblEntries), pblEntries, fastRegister);
            regions.put(TptEntry.indexOf(stag), pbl);
        }
        entry.define(stag, TptEntry.REGION, pd, pbl.index(), pbl.entries());
        entry.store(card, stag);
    }

    public void mapRegion(int stag, int access, int pageShift, long iova, long length, long[] pages) {
        Pbl pbl = regions.get(TptEntry.indexOf(stag));
        card.write(
                CardMemory.PBLS + pbl.index() * (long) Long.BYTES,
                Unpooled.copyLong(pages),
                0,
                pages.length * Long.BYTES);
        entry.load(card, stag).map(Rights.ofRegion(access), (access & Access.ZERO_BASED) == 0, pageShift, iova, length);
        entry.fastRegistered(pbl.fastRegister());
        entry.store(card, stag);
    }

    public void defineWindow(int stag, int pd, boolean type2) {
        entry.define(stag, typeOf(type2), pd, 0, 0);
        entry.store(card, stag);
    }

    /** Points a window into the PBL of its region, from the page of an address on. */
    void bindWindow(Key window, int regionStag, long address) {
        int pblIndex = entry.load(card, regionStag).pblIndexOf(address);
        int pageShift = entry.pageShift();
        entry.define(window.value(), typeOf(window.kind() == Key.Kind.WINDOW_2), window.pd(), pblIndex, 0);
        entry.map(
                Rights.ofWindow(window.access()), window.iova() == address, pageShift, window.iova(), window.length());
        entry.store(card, window.value());
    }

    void remove(int stag) {
        entry.clear();
        entry.store(card, stag);
        Pbl pbl = regions.remove(TptEntry.indexOf(stag));
        if (pbl != null) {
            space.free(pbl.index(), pbl.entries());
        }
    }

    private static int typeOf(boolean type2) {
        return type2 ? TptEntry.WINDOW : TptEntry.RELAXED_WINDOW;
    }
}
