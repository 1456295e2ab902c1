package io.verbsim.agent.memory;

import io.netty.buffer.ByteBuf;

/**
 * Copies between a QP's packets and the memory at a {@link MessageCursor}. Every packet passes the key table again, since
 * a key may go in the middle of a message. A failed check throws {@link MemoryFault}.
 *
 * @param rings where inline data lies
 */
public record Dma(KeyTable keys, Accessor accessor, AddressSpace rings) {
    /** Checks all the memory of a message, so that a bad key stops it before its first byte. */
    public void check(MessageCursor message) {
        SgeList list = message.list;
        for (int entry = 0; entry < list.count(); entry++) {
            if (!list.isInline(entry)) {
                keys.check(accessor, list.lkey(entry), list.address(entry), list.length(entry), message.right);
            }
        }
    }

    /** Whether so many bytes may be scattered, and would land at the very addresses in the list. */
    public boolean isWritableWithoutKeys(SgeList list, long length) {
        long left = length;
        try {
            for (int entry = 0; entry < list.count() && left > 0; entry++) {
                long address = list.address(entry);
                long step = Math.min(left, list.length(entry));
                Key key = keys.check(accessor, list.lkey(entry), address, step, Access.LOCAL_WRITE);
                if (key.addressAt(address - key.iova) != address || key.contiguousAt(address - key.iova) < step) {
                    return false;
                }
                left -= step;
            }
        } catch (MemoryFault refused) {
            return false;
        }
        return left == 0;
    }

    public void read(MessageCursor message, ByteBuf into, int index, int length) {
        if (rings.holdsBytes()) {
            copy(message, into, index, length, false);
        } else {
            message.advance(length);
        }
    }

    /** Bytes that are not the last of their message may land, or fault, with later ones. */
    public void write(MessageCursor message, ByteBuf from, int index, int length) {
        if (rings.holdsBytes()) {
            copy(message, from, index, length, true);
        } else {
            message.advance(length);
        }
    }

    /** Invalidates the key that a peer's SEND_WITH_INV names. */
    public void invalidateFor(String peer, int rkey) {
        keys.invalidate(accessor, rkey, true, "invalidated by a SEND_WITH_INV from " + peer);
    }

    private void copy(MessageCursor message, ByteBuf packet, int index, int length, boolean store) {
        SgeList list = message.list;
        for (int done = 0; done < length; ) {
            long address = list.address(message.entry) + message.offset;
            long inEntry = Math.min(list.length(message.entry) - message.offset, message.remaining());
            if (inEntry <= 0) {
                throw new IllegalStateException("a copy runs past the end of its message");
            }
            int step = (int) Math.min(length - done, inEntry);
            if (!store && list.isInline(message.entry)) {
                rings.read(address, packet, index + done, step);
            } else {
                Key key = keys.check(accessor, list.lkey(message.entry), address, step, message.right);
                // Nothing outside the key may be read ahead, and no store may wait for a packet that will be refused.
                long reach = key.covers(address, inEntry) ? inEntry : step;
                for (int copied = 0; copied < step; ) {
                    long offset = address - key.iova + copied;
                    message.contiguous = Math.min(reach - copied, key.contiguousAt(offset));
                    int part = (int) Math.min(step - copied, message.contiguous);
                    if (store) {
                        key.memory().write(key.addressAt(offset), packet, index + done + copied, part, message);
                    } else {
                        key.memory().read(key.addressAt(offset), packet, index + done + copied, part, message);
                    }
                    copied += part;
                }
            }
            message.advance(step);
            done += step;
        }
    }
}
