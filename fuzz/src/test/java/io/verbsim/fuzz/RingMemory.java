package io.verbsim.fuzz;

import static org.junit.jupiter.api.Assertions.assertTrue;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.memory.Heap;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.IntUnaryOperator;

/** The memory of work queues, doorbell records and page lists, which a script can change behind the driver's back. */
final class RingMemory implements Heap {
    private final NavigableMap<Long, Long> lengths = new TreeMap<>();

    /** Where each write began. A change near one is likelier to be read than a change anywhere. */
    private final List<Long> writes = new ArrayList<>();

    private Heap heap;

    Heap watch(Heap heap) {
        this.heap = heap;
        return this;
    }

    boolean holds(long address, long length) {
        var block = lengths.floorEntry(address);
        return block != null && address + length <= block.getKey() + block.getValue();
    }

    /** Changes the byte at an offset from the start of a write, which is counted back from the latest. */
    void change(int writesAgo, int offset, IntUnaryOperator change) {
        long near = writes.isEmpty() ? lengths.firstKey() : writes.get(Math.floorMod(~writesAgo, writes.size()));
        var block = lengths.floorEntry(near);
        long address = block.getKey() + Math.floorMod(near - block.getKey() + offset, block.getValue());
        ByteBuf one = Unpooled.buffer(1);
        heap.read(address, one, 0, 1);
        heap.write(address, one.setByte(0, change.applyAsInt(one.getUnsignedByte(0))), 0, 1);
    }

    @Override
    public long allocate(long length) {
        long address = heap.allocate(length);
        lengths.put(address, length);
        return address;
    }

    @Override
    public void free(long address) {
        long end = address + lengths.remove(address);
        writes.removeIf(at -> at >= address && at < end);
        heap.free(address);
    }

    @Override
    public void read(long address, ByteBuf into, int index, int length) {
        heap.read(address, into, index, length);
    }

    @Override
    public void write(long address, ByteBuf from, int index, int length) {
        note(address, length);
        heap.write(address, from, index, length);
    }

    @Override
    public int readInt(long address) {
        return heap.readInt(address);
    }

    @Override
    public void writeInt(long address, int value) {
        note(address, Integer.BYTES);
        heap.writeInt(address, value);
    }

    private void note(long address, int length) {
        assertTrue(holds(address, length), "the device writes outside its work queues");
        writes.add(address);
    }
}
