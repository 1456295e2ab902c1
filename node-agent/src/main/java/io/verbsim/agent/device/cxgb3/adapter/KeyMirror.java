package io.verbsim.agent.device.cxgb3.adapter;

import io.verbsim.agent.device.cxgb3.format.Cxgb3Limits;
import io.verbsim.agent.device.cxgb3.format.PblPool;
import io.verbsim.agent.memory.Key;
import io.verbsim.agent.memory.KeyScheme;
import java.util.Arrays;

/** Keeps the TPT and the PBLs in step with the key table, which alone judges every access. */
public final class KeyMirror implements KeyScheme {
    private final Stags stags;

    public KeyMirror(Stags stags) {
        this.stags = stags;
    }

    @Override
    public int newTag(int proposed) {
        return Stags.FIRST_TAG;
    }

    @Override
    public boolean localDmaIsZero() {
        return true;
    }

    @Override
    public void onChanged(Key key) {
        if (key.isDestroyed()) {
            stags.remove(key.value());
        } else if (key.kind().isWindow()) {
            onWindow(key);
        } else {
            onRegion(key);
        }
    }

    private void onWindow(Key window) {
        if (window.isMapped()) {
            stags.bindWindow(window, window.regionKey(), window.addressInRegion());
        } else {
            stags.defineWindow(window.value(), window.pd(), window.kind() == Key.Kind.WINDOW_2);
        }
    }

    private void onRegion(Key region) {
        boolean fastRegister = region.kind() == Key.Kind.FAST_REG;
        int pageShift = fastRegister ? region.pageShift() : pageShiftFor(region);
        int pages = region.isMapped() ? pages(region, pageShift) : 0;
        stags.defineRegion(region.value(), region.pd(), fastRegister ? region.maxPages() : pages, fastRegister);
        if (region.isMapped()) {
            long[] list = new long[pages];
            Arrays.setAll(list, page -> region.addressAt(((long) page << pageShift) - firstOffset(region, pageShift)));
            stags.mapRegion(region.value(), region.access(), pageShift, region.iova(), region.length(), list);
        }
    }

    /** An ordinary region is contiguous here, so it takes the smallest pages of which one PBL unit is enough. */
    private static int pageShiftFor(Key region) {
        int shift = Cxgb3Limits.MIN_PAGE_SHIFT;
        while (shift < Cxgb3Limits.MAX_PAGE_SHIFT && pages(region, shift) > PblPool.ENTRIES_PER_UNIT) {
            shift++;
        }
        return shift;
    }

    private static int pages(Key region, int pageShift) {
        return (int) ((firstOffset(region, pageShift) + region.length() - 1) >>> pageShift) + 1;
    }

    private static long firstOffset(Key region, int pageShift) {
        return region.iova() & ((1L << pageShift) - 1);
    }
}
