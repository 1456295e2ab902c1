package io.verbsim.agent.verbs;

import io.verbsim.agent.table.NumberMap;
import io.verbsim.runtime.incident.Refused;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The objects of one kind that a context owns, by number. */
final class Handles<T> {
    private final NumberPool numbers;
    private final NumberMap<T> objects = new NumberMap<>();

    Handles(NumberPool numbers) {
        this.numbers = numbers;
    }

    /** Makes an object under a new number, which it returns. */
    int create(IntFunction<T> factory) {
        int number = numbers.take();
        try {
            objects.put(number, factory.apply(number));
            return number;
        } catch (RuntimeException refused) {
            numbers.release(number);
            throw refused;
        }
    }

    T get(int number) {
        T object = objects.find(number);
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
        return objects.find(number);
    }

    /** Removes the object unless its destructor throws. */
    void destroy(int number, Consumer<T> destructor) {
        destructor.accept(get(number));
        objects.remove(number);
        numbers.release(number);
    }

    void destroyAll(Consumer<T> destructor) {
        objects.numbers().forEach(number -> destroy(number, destructor));
    }

    /** By number. */
    Stream<T> all() {
        return objects.numbers().mapToObj(objects::get);
    }
}
