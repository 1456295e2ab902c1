package io.verbsim.sdk;

import io.verbsim.v1.RegionRecord;
import java.util.Optional;
import java.util.OptionalInt;

/** A memory region of any client, as {@link Cluster#regions} saw it. */
public final class RegionInfo {
    private final RegionRecord region;

    RegionInfo(RegionRecord region) {
        this.region = region;
    }

    /** The number by which explanations name it. */
    public int number() {
        return region.getMr();
    }

    /** The number of its protection domain. */
    public int pdNumber() {
        return region.getPd();
    }

    /** As {@link MemoryRegion#lkey}. */
    public int lkey() {
        return region.getLkey();
    }

    /** As {@link MemoryRegion#rkey}. */
    public int rkey() {
        return region.getRkey();
    }

    /** The address by which requests name its first byte. */
    public long address() {
        return region.getIova();
    }

    /** In bytes. It is zero for a fast-register region that maps nothing. */
    public long length() {
        return region.getLength();
    }

    /** Its rights, as the bits of {@code ibv_access_flags}. */
    public int accessFlags() {
        return region.getAccess();
    }

    /** As {@link QueuePairInfo#program}. */
    public Optional<String> program() {
        return Values.optional(region.getProgram());
    }

    /** As {@link QueuePairInfo#pid}. */
    public OptionalInt pid() {
        return Values.optional(region.getPid() != 0, region.getPid());
    }

    @Override
    public String toString() {
        return "MR " + number() + " of " + Long.toUnsignedString(length()) + " bytes";
    }
}
