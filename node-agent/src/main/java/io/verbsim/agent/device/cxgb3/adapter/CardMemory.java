package io.verbsim.agent.device.cxgb3.adapter;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.device.dump.EntryDump;
import io.verbsim.agent.memory.AddressSpace;

/** The card's own memory: the TPT from address 0, and the PBLs. It grows as far as it is written, and reads as zeros. */
public final class CardMemory implements AddressSpace {
    public static final long PBLS = 1L << 32;

    private final ByteBuf tpt = Unpooled.buffer(0);
    private final ByteBuf pbls = Unpooled.buffer(0);

    @Override
    public void read(long address, ByteBuf into, int index, int length) {
        ByteBuf part = address < PBLS ? tpt : pbls;
        if ((int) address + length <= part.writerIndex()) {
            part.getBytes((int) address, into, index, length);
        } else {
            into.setZero(index, length);
        }
    }

    @Override
    public void write(long address, ByteBuf from, int index, int length) {
        ByteBuf part = address < PBLS ? tpt : pbls;
        part.writeZero(Math.max(0, (int) address + length - part.writerIndex()))
                .setBytes((int) address, from, index, length);
    }

    @Override
    public int readInt(long address) {
        return EntryDump.read(this, address, Integer.BYTES).getInt(0);
    }

    @Override
    public void writeInt(long address, int value) {
        write(address, Unpooled.copyInt(value), 0, Integer.BYTES);
    }
}
