package io.verbsim.agent.bare;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.memory.Pinnable;

/** An address space that is all zeroes and keeps nothing. */
final class NoMemory implements Pinnable {
    private final boolean fills;

    /** @param fills false if nobody will look at what is read */
    NoMemory(boolean fills) {
        this.fills = fills;
    }

    @Override
    public boolean holdsBytes() {
        return fills;
    }

    @Override
    public void read(long address, ByteBuf into, int index, int length) {
        into.setZero(index, length);
    }

    @Override
    public void write(long address, ByteBuf from, int index, int length) {}

    @Override
    public int readInt(long address) {
        return 0;
    }

    @Override
    public void writeInt(long address, int value) {}

    @Override
    public void require(long address, long length) {}

    @Override
    public void pin(long address) {}

    @Override
    public void unpin(long address) {}
}
