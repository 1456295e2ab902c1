package io.verbsim.sdk;

import io.verbsim.v1.ScatterGather;

/**
 * A range of local memory, as {@code ibv_sge}. The device checks it when it runs the request.
 *
 * @param address where it starts, as the key reaches it
 * @param length from 0 to 2<sup>32</sup> - 1 bytes
 * @param lkey the key of the region, or {@link ProtectionDomain#localDmaKey}
 */
public record Sge(long address, long length, int lkey) {
    public Sge {
        Values.uint32("length of an SGE", length);
    }

    ScatterGather toWire() {
        return ScatterGather.newBuilder()
                .setAddr(address)
                .setLength((int) length)
                .setLkey(lkey)
                .build();
    }
}
