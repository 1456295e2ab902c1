package io.verbsim.agent.verbs;

import io.verbsim.agent.device.adapter.DeviceTraits;
import io.verbsim.agent.memory.HeapShare;
import io.verbsim.runtime.incident.Refused;
import java.util.HashSet;
import java.util.Set;

/** The numbers of one kind of object on a node. They come round again only after a long time. */
public final class NumberPool {
    private final String kind;
    private final int first;
    private final int last;
    private final int limit;
    private final Set<Integer> taken = new HashSet<>();
    private int next;
    private volatile int used;

    NumberPool(String kind, int first, int limit) {
        this(kind, first, DeviceTraits.LAST_NUMBER, limit);
    }

    NumberPool(String kind, int first, int last, int limit) {
        this.last = last;
        this.kind = kind;
        this.first = first;
        this.limit = Math.min(limit, last - first);
        this.next = first;
    }

    String kind() {
        return kind;
    }

    /** Any thread may ask. */
    int used() {
        return used;
    }

    /** Takes a number, and the heap for its object. */
    public int take(HeapShare heap, long heapBytes) {
        if (taken.size() >= limit) {
            throw Refused.noMemory(
                    VerbsCause.LIMIT_EXCEEDED, "the node already has the %d %ss that it may have", limit, kind);
        }
        heap.take(heapBytes, kind);
        while (true) {
            int number = next;
            next = next == last ? first : next + 1;
            if (taken.add(number)) {
                used = taken.size();
                return number;
            }
        }
    }

    public void release(int number, HeapShare heap, long heapBytes) {
        heap.give(heapBytes);
        taken.remove(number);
        used = taken.size();
    }
}
