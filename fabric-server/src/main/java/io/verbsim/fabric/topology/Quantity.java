package io.verbsim.fabric.topology;

import com.google.common.base.Ascii;
import java.util.function.ToLongFunction;

/** A value with a unit, and the range that it must lie in. */
record Quantity(ToLongFunction<String> parser, String least, String most) {
    long of(Item item) {
        long value = item.as(parser::applyAsLong);
        if (value < parser.applyAsLong(least) || value > parser.applyAsLong(most)) {
            throw item.mustBe("from " + least + " to " + most);
        }
        return value;
    }

    long orUnlimited(Item item) {
        return Ascii.equalsIgnoreCase(item.text(), "unlimited") ? 0 : of(item);
    }
}
