package io.verbsim.agent.transport;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.memory.Access;
import io.verbsim.agent.memory.Accessor;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.KeyTable;
import io.verbsim.agent.memory.SgeList;

/** Copies between packets and the memory that a scatter or gather list names. Failed checks throw {@link MemoryFault}. */
public record Dma(KeyTable keys, Accessor accessor, AddressSpace rings) {
    /** Checks every entry of a gather list, so that a bad one stops the message before its first packet. */
    public void checkReadable(SgeList list) {
        for (int entry = 0; entry < list.count(); entry++) {
            if (!list.isInline(entry)) {
                keys.check(accessor, list.lkey(entry), list.address(entry), list.length(entry), Access.LOCAL_READ);
            }
        }
    }

    /** Whether so many bytes may be scattered, and would land at the very addresses in the list. */
    boolean isWritableWithoutKeys(SgeList list, long length) {
        long left = length;
        for (int entry = 0; entry < list.count() && left > 0; entry++) {
            long step = Math.min(left, list.length(entry));
            if (!keys.mapsToItself(accessor, list.lkey(entry), list.address(entry), step, Access.LOCAL_WRITE)) {
                return false;
            }
            left -= step;
        }
        return left == 0;
    }

    public void gather(SgeList list, long offset, ByteBuf into, int index, int length) {
        copy(list, offset, into, index, length, false, false);
    }

    /** Bytes that are not the last of their message may land with later ones. */
    public void scatter(SgeList list, long offset, ByteBuf from, int index, int length, boolean last) {
        copy(list, offset, from, index, length, true, last);
    }

    private void copy(SgeList list, long offset, ByteBuf packet, int index, int length, boolean store, boolean last) {
        long skip = offset;
        for (int entry = 0, done = 0; done < length; entry++) {
            if (skip >= list.length(entry)) {
                skip -= list.length(entry);
                continue;
            }
            int step = (int) Math.min(length - done, list.length(entry) - skip);
            long address = list.address(entry) + skip;
            long following = last ? 0 : list.length(entry) - skip - step;
            if (store) {
                keys.writePart(
                        accessor, list.lkey(entry), address, Access.LOCAL_WRITE, packet, index + done, step, following);
            } else if (list.isInline(entry)) {
                rings.read(address, packet, index + done, step);
            } else {
                keys.readPart(
                        accessor,
                        list.lkey(entry),
                        address,
                        Access.LOCAL_READ,
                        packet,
                        index + done,
                        step,
                        skip == 0,
                        following);
            }
            done += step;
            skip = 0;
        }
    }
}
