package io.verbsim.agent.hosted;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.check.Checker;
import io.verbsim.agent.memory.Arena;
import io.verbsim.agent.memory.HeapShare;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.agent.verbs.Checks;
import io.verbsim.agent.verbs.HeapCost;
import io.verbsim.agent.verbs.NumberPool;
import io.verbsim.agent.verbs.VerbsCause;
import io.verbsim.runtime.incident.Refused;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The application's memory, as its own CPU sees it. A range outside a buffer throws {@link MemoryFault}. */
public final class BufferVerbs {
    private static final int MAX_TRANSFER = 1 << 20;

    private record Charge(int number, long length, long heapBytes) {}

    private final Arena memory;
    private final NumberPool numbers;
    private final HeapShare heap;
    private final @Nullable Checker checker;
    private final Map<Long, Charge> byAddress = new HashMap<>();

    BufferVerbs(Arena memory, NumberPool numbers, HeapShare heap, @Nullable Checker checker) {
        this.checker = checker;
        this.heap = heap;
        this.memory = memory;
        this.numbers = numbers;
    }

    public long allocate(long length) {
        long address = memory.allocate(length);
        long heapBytes = HeapCost.BUFFER + length / HeapCost.BUFFER_BYTES_PER_BYTE;
        try {
            byAddress.put(address, new Charge(numbers.take(heap, heapBytes), length, heapBytes));
            return address;
        } catch (Refused refused) {
            memory.free(address);
            throw refused;
        }
    }

    public void free(long address) {
        memory.free(address);
        Charge charge = Objects.requireNonNull(byAddress.remove(address));
        release(charge);
        if (checker != null) {
            checker.onMemoryGone(address, address + charge.length, "freed", checker.call());
        }
    }

    public ByteString read(long address, int length) {
        ByteString data = watch(address, length);
        if (checker != null) {
            checker.onRead(address, address + length);
        }
        return data;
    }

    /** Reads for an application that waits for the memory to change, and so knows that the card may be at work there. */
    public ByteString watch(long address, int length) {
        byte[] data = new byte[Checks.atMost("the length of one read", length, MAX_TRANSFER)];
        memory.read(address, Unpooled.wrappedBuffer(data), 0, length);
        return UnsafeByteOperations.unsafeWrap(data);
    }

    public void write(long address, ByteString data) {
        Checks.atMost("the length of one write", data.size(), MAX_TRANSFER);
        if (checker != null) {
            byte[] before = watch(address, data.size()).toByteArray();
            int first = Arrays.mismatch(before, data.toByteArray());
            int end = before.length;
            while (end > 0 && before[end - 1] == data.byteAt(end - 1)) {
                end--;
            }
            checker.onWrite(address + Math.max(0, first), address + end);
        }
        memory.write(address, Unpooled.wrappedBuffer(data.asReadOnlyByteBuffer()), 0, data.size());
    }

    /** Returns the original value. */
    public long compareSwap(long address, long compare, long swap) {
        if (address % Long.BYTES != 0) {
            throw Refused.invalid(
                    VerbsCause.BAD_VALUE, "the address 0x%x of a compare-swap is not a multiple of 8", address);
        }
        ByteBuf word = Unpooled.wrappedBuffer(new byte[Long.BYTES]);
        memory.read(address, word, 0, Long.BYTES);
        long original = word.getLongLE(0);
        if (original == compare) {
            write(
                    address,
                    UnsafeByteOperations.unsafeWrap(word.setLongLE(0, swap).array()));
        }
        return original;
    }

    void close() {
        byAddress.values().forEach(this::release);
        byAddress.clear();
        memory.close();
    }

    private void release(Charge charge) {
        numbers.release(charge.number, heap, charge.heapBytes);
    }
}
