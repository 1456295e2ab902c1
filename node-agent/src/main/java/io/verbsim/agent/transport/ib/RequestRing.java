package io.verbsim.agent.transport.ib;

import org.jspecify.annotations.Nullable;

/** The requests that an RC requester has fetched and not completed, oldest first. It grows to fit, and reuses them. */
final class RequestRing {
    private @Nullable Request[] slots = new Request[1];
    private int head;
    private int size;

    int size() {
        return size;
    }

    Request get(int position) {
        int slot = (head + position) & (slots.length - 1);
        Request request = slots[slot];
        if (request == null) {
            request = new Request();
            slots[slot] = request;
        }
        return request;
    }

    /** The instance that {@link #add} will put at the end. */
    Request spare() {
        if (size == slots.length) {
            @Nullable Request[] larger = new Request[2 * size];
            for (int position = 0; position < size; position++) {
                larger[position] = get(position);
            }
            slots = larger;
            head = 0;
        }
        return get(size);
    }

    void add() {
        size++;
    }

    /** The result stays valid until the next call of {@link #spare}. */
    Request remove() {
        Request oldest = get(0);
        head = (head + 1) & (slots.length - 1);
        size--;
        return oldest;
    }

    void clear() {
        size = 0;
    }
}
