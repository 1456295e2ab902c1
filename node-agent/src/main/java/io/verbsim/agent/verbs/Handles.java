package io.verbsim.agent.verbs;

import io.netty.util.collection.IntObjectHashMap;
import io.netty.util.collection.IntObjectMap;
import io.verbsim.runtime.incident.Refused;
import java.util.Collection;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntFunction;

/** The objects of one kind that a context owns, by number. */
final class Handles<T> {
    private final NumberPool numbers;
    private final IntObjectMap<T> objects = new IntObjectHashMap<>();

    Handles(NumberPool numbers) {
        this.numbers = numbers;
    }

    /** Makes an object under a new number, which it returns. */
    int create(IntFunction<T> factory) {
        int number = numbers.take();
        try {
            put(number, factory.apply(number));
            return number;
        } catch (RuntimeException refused) {
            numbers.release(number);
            throw refused;
        }
    }

    void put(int number, T object) {
        objects.put(number, object);
    }

    T get(int number) {
        T object = objects.get(number);
        if (object == null) {
            throw Refused.invalid(
                    VerbsCause.NO_SUCH_OBJECT,
                    "this context has no %s %s",
                    numbers.kind(),
                    Integer.toUnsignedString(number));
        }
        return object;
    }

    /** Removes the object unless its destructor throws. */
    void destroy(int number, Consumer<T> destructor) {
        destructor.accept(get(number));
        objects.remove(number);
        numbers.release(number);
    }

    void destroyAll(Consumer<T> destructor) {
        List.copyOf(objects.keySet()).forEach(number -> destroy(number, destructor));
    }

    Collection<T> all() {
        return objects.values();
    }
}
