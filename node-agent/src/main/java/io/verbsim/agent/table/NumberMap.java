package io.verbsim.agent.table;

import io.netty.util.collection.IntObjectHashMap;
import io.netty.util.collection.IntObjectMap;
import java.util.Collection;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Objects by number, found without boxing. Netty's map takes a key for its own hash, so numbers that are given out in
 * turn would form one run of slots, which every removal walks to its end. They are scattered first.
 */
public final class NumberMap<T> {
    /** 2^32 divided by the golden ratio, and the factor that undoes it. */
    private static final int GOLDEN = 0x9e37_79b9;

    private static final int GOLDEN_INVERSE = 0x144c_bc89;

    private final IntObjectMap<T> objects = new IntObjectHashMap<>(2);

    public @Nullable T find(int number) {
        return objects.get(scatter(number));
    }

    /** For a number that is known to be there. */
    public T get(int number) {
        return Objects.requireNonNull(find(number));
    }

    public void put(int number, T object) {
        objects.put(scatter(number), object);
    }

    public @Nullable T remove(int number) {
        return objects.remove(scatter(number));
    }

    public void clear() {
        objects.clear();
    }

    /** A copy, in ascending order. */
    public IntStream numbers() {
        return IntStream.of(objects.keySet().stream()
                .mapToInt(key -> Integer.reverseBytes(key) * GOLDEN_INVERSE)
                .sorted()
                .toArray());
    }

    /** A view, in no useful order. */
    public Collection<T> values() {
        return objects.values();
    }

    /** The product's high bits are its well-mixed ones, and the map goes by the low ones. */
    private static int scatter(int number) {
        return Integer.reverseBytes(number * GOLDEN);
    }
}
