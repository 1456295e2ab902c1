package io.verbsim.agent.verbs;

import io.verbsim.runtime.incident.Refused;
import java.util.HashSet;
import java.util.Set;

/** The numbers of one kind of object on a node. They come round again only after a long time. */
final class NumberPool {
    /** QP numbers have 24 bits, and devices give the top one a meaning. */
    private static final int LAST = (1 << 23) - 1;

    private final String kind;
    private final int first;
    private final int limit;
    private final Set<Integer> taken = new HashSet<>();
    private int next;

    NumberPool(String kind, int first, int limit) {
        this.kind = kind;
        this.first = first;
        this.limit = Math.min(limit, LAST - first);
        this.next = first;
    }

    String kind() {
        return kind;
    }

    int take() {
        if (limit == 0) {
            throw Refused.unsupported(VerbsCause.NOT_SUPPORTED, "this device has no %ss", kind);
        }
        if (taken.size() >= limit) {
            throw Refused.noMemory(
                    VerbsCause.LIMIT_EXCEEDED, "the node already has the %d %ss that it may have", limit, kind);
        }
        while (true) {
            int number = next;
            next = next == LAST ? first : next + 1;
            if (taken.add(number)) {
                return number;
            }
        }
    }

    void release(int number) {
        taken.remove(number);
    }
}
