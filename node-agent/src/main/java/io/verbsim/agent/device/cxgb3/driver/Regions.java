package io.verbsim.agent.device.cxgb3.driver;

import io.verbsim.agent.device.cxgb3.format.Cxgb3Limits;
import io.verbsim.agent.device.cxgb3.format.PblSpace;
import io.verbsim.agent.device.cxgb3.format.TptEntry;
import io.verbsim.agent.device.format.DeviceCause;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.MemoryCause;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.ErrorNumber;
import org.jspecify.annotations.Nullable;

/** What the driver looks up in the card's TPT as it posts, and the PBLs that it keeps for receives by STag0. */
public final class Regions {
    /** The local DMA key, which has no TPT entry. */
    static final int STAG0 = 0;

    /** A STag0 SGE may straddle two of the largest pages. */
    static final int STAG0_ENTRIES_PER_SGE = 2;

    private static final int MAX_STAG0_RECEIVES = 65_536;
    private static final int STAG0_ENTRIES = STAG0_ENTRIES_PER_SGE * Cxgb3Limits.MAX_SGE;

    private final AddressSpace card;
    private final PblSpace space;
    private final TptEntry entry = new TptEntry();
    private int stag0Receives;

    public Regions(AddressSpace card, PblSpace space) {
        this.card = card;
        this.space = space;
    }

    /** The entry of the ordinary region that holds this range, or null. The copy is reused. */
    @Nullable
    TptEntry regionOver(int stag, long address, long length) {
        return entry.load(card, stag).isRegion() && !entry.isFastRegister() && entry.covers(address, length)
                ? entry
                : null;
    }

    /** Refuses a range that {@link #regionOver} did not find, unless it is too early to tell. */
    void refuseUnlessFastRegister(int stag, long address, long length) {
        if (!entry.load(card, stag).isRegion()) {
            throw Refused.of(
                    ErrorNumber.ERROR_NUMBER_EIO,
                    Reason.of(
                            MemoryCause.UNKNOWN_KEY,
                            "lkey 0x%x belongs to no memory region, which cxgb3 checks as it posts",
                            stag));
        }
        if (!entry.isFastRegister()) {
            throw Refused.invalid(
                    MemoryCause.OUT_OF_BOUNDS,
                    "%d bytes at 0x%x reach outside lkey 0x%x, which cxgb3 checks as it posts",
                    length,
                    address,
                    stag);
        }
    }

    public int allocateForStag0() {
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

    public void freeForStag0(int index) {
        stag0Receives--;
        space.free(index, STAG0_ENTRIES);
    }
}
