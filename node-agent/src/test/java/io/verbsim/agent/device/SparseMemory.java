package io.verbsim.agent.device;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.memory.Heap;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;

/** Memory in which every address is mapped, so that a recording's addresses can be used as they are. */
public class SparseMemory implements Heap {
    private static final int PAGE = 4096;

    private final Map<Long, byte[]> pages = new HashMap<>();
    private long next = 1L << 60;
    private long bytesWritten;

    public long bytesWritten() {
        return bytesWritten;
    }

    @Override
    public long allocate(long length) {
        long address = next;
        next += (length + PAGE) & -PAGE;
        return address;
    }

    @Override
    public void free(long address) {}

    @Override
    public void read(long address, ByteBuf into, int index, int length) {
        for (int done = 0, piece; done < length; done += piece) {
            piece = Math.min(length - done, PAGE - within(address + done));
            into.setBytes(index + done, page(address + done), within(address + done), piece);
        }
    }

    @Override
    public void write(long address, ByteBuf from, int index, int length) {
        bytesWritten += length;
        for (int done = 0, piece; done < length; done += piece) {
            piece = Math.min(length - done, PAGE - within(address + done));
            from.getBytes(index + done, page(address + done), within(address + done), piece);
        }
    }

    @Override
    public int readInt(long address) {
        return ByteBuffer.wrap(page(address)).getInt(within(address));
    }

    @Override
    public void writeInt(long address, int value) {
        ByteBuffer.wrap(page(address)).putInt(within(address), value);
    }

    private byte[] page(long address) {
        return pages.computeIfAbsent(address & -PAGE, start -> new byte[PAGE]);
    }

    private static int within(long address) {
        return (int) address & (PAGE - 1);
    }
}
