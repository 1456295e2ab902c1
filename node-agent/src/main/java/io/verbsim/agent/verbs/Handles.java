package io.verbsim.agent.verbs;

import io.verbsim.agent.memory.HeapShare;
import io.verbsim.agent.table.NumberMap;
import io.verbsim.runtime.incident.Refused;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The objects of one kind that a context owns, by number. */
final class Handles<T> {
    private record Entry<T>(T object, long heapBytes) {}

    private final NumberPool numbers;
    private final HeapShare heap;
    private final NumberMap<Entry<T>> entries = new NumberMap<>();

    Handles(NumberPool numbers, HeapShare heap) {
        this.numbers = numbers;
        this.heap = heap;
    }

    /** Makes an object under a new number, which it returns. */
    int create(long heapBytes, IntFunction<T> factory) {
        int number = numbers.take(heap, heapBytes);
        try {
            entries.put(number, new Entry<>(factory.apply(number), heapBytes));
            return number;
        } catch (RuntimeException refused) {
            numbers.release(number, heap, heapBytes);
            throw refused;
        }
    }

    T get(int number) {
        T object = find(number);
        if (object == null) {
            throw Refused.invalid(
                    VerbsCause.NO_SUCH_OBJECT,
                    "this context has no %s %s",
                    numbers.kind(),
                    Integer.toUnsignedString(number));
        }
        return object;
    }

    @Nullable
    T find(int number) {
        Entry<T> entry = entries.find(number);
        return entry == null ? null : entry.object;
    }

    /** Removes the object unless its destructor throws. */
    void destroy(int number, Consumer<T> destructor) {
        destructor.accept(get(number));
        numbers.release(number, heap, Objects.requireNonNull(entries.remove(number)).heapBytes);
    }

    void destroyAll(Consumer<T> destructor) {
        entries.numbers().forEach(number -> destroy(number, destructor));
    }

    /** In order. */
    IntStream numbers() {
        return entries.numbers();
    }

    /** By number. */
    Stream<T> all() {
        return entries.numbers().mapToObj(this::get);
    }
}
