package io.verbsim.agent.memory;

import org.jspecify.annotations.Nullable;

/**
 * How far one message has got in the memory that it comes from or goes to. {@link Dma} moves it on packet by packet, and
 * an {@link AddressSpace} asks it what may be read ahead or stored later. Instances are reused.
 */
public final class MessageCursor {
    private static final SgeList EMPTY = new SgeList();

    SgeList list = EMPTY;
    int right;

    /** The entry of the list that the position lies in, and how far into it. */
    int entry;

    long offset;

    long position;
    long end;
    long contiguous;
    private long entryLength = Long.MAX_VALUE;
    private long generation;
    private @Nullable SgeList range;

    /** Starts a message in a scatter or gather list, which must not change meanwhile. The right is one {@link Access}. */
    public MessageCursor open(SgeList list, int right) {
        this.list = list;
        this.right = right;
        rewind();
        return this;
    }

    /** Starts a message in the range that a peer has named. An empty range needs no key. */
    public MessageCursor open(int key, long address, long length, int right) {
        range = range == null ? new SgeList() : range;
        range.clear();
        range.add(address, length, key);
        return open(range, right);
    }

    /** Goes to another byte of the message, as a retransmission does. */
    public MessageCursor seek(long target) {
        if (target != position) {
            rewind();
            advance(target);
        }
        return this;
    }

    /** Ends the message before its list ends. A receive learns the length only from the last packet. */
    public void endAfter(long bytes) {
        end = position + bytes;
    }

    /** Whether it is the data of a send or a write, which the program must leave alone from its post on. */
    public boolean isGather() {
        return right == Access.LOCAL_READ;
    }

    public long position() {
        return position;
    }

    public long remaining() {
        return end - position;
    }

    /** During an access: how many bytes of the message lie side by side from its address on, its own included. */
    public long contiguous() {
        return contiguous;
    }

    /** Changes with each new message and each seek. Bytes read ahead are good only while it stays the same. */
    public long generation() {
        return generation;
    }

    void advance(long bytes) {
        position += bytes;
        offset += bytes;
        while (offset >= entryLength) {
            offset -= entryLength;
            enter(entry + 1);
        }
    }

    private void enter(int next) {
        entry = next;
        entryLength = next < list.count() ? list.length(next) : Long.MAX_VALUE;
    }

    private void rewind() {
        enter(0);
        offset = position = 0;
        end = list.totalLength();
        generation++;
    }
}
