package io.verbsim.fabric.fault;

import com.google.common.base.Ascii;
import com.google.common.collect.Maps;
import com.google.common.primitives.Doubles;
import com.google.common.primitives.Longs;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Duration;
import io.verbsim.fabric.topology.Item;
import io.verbsim.fabric.topology.Units;
import io.verbsim.v1.FaultAction;
import io.verbsim.v1.FaultRule;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Reads one entry of a fabric file's {@code faults}, whose keys are the fields of a rule. */
final class FaultEntry {
    private static final Map<String, FieldDescriptor> FIELDS =
            Maps.uniqueIndex(FaultRule.getDescriptor().getFields(), FieldDescriptor::getName);

    private FaultEntry() {}

    /** Puts the entry's fault in force, or throws a {@link BadFileException}. */
    static void add(Item entry, ActiveFaults faults) {
        FaultRule.Builder rule = FaultRule.newBuilder();
        entry.only(FIELDS.keySet()).fields().forEach((key, item) -> {
            FieldDescriptor field = Objects.requireNonNull(FIELDS.get(key));
            rule.setField(field, field.isRepeated() ? names(key, item) : value(field, item));
        });
        try {
            faults.add(rule.build(), null);
        } catch (BadRule bad) {
            throw entry.find(bad.key)
                    .orElse(entry)
                    .place()
                    .error("%s", bad.refused.refusal().getSentence());
        }
    }

    private static List<String> names(String key, Item item) {
        List<Item> items = item.isList() ? item.list() : List.of(item);
        if (items.isEmpty()) {
            throw item.place().error("%s is an empty list", key);
        }
        return items.stream().map(Item::text).toList();
    }

    private static Object value(FieldDescriptor field, Item item) {
        String key = field.getName();
        return item.as(text -> switch (field.getJavaType()) {
            case ENUM -> action(text).getValueDescriptor();
            case INT -> (Object) (int) whole(key, text, 0, Integer.MAX_VALUE);
            case LONG ->
                (Object)
                        (key.equals("rate")
                                ? Units.bitsPerSecond(text)
                                : whole(key, text, Long.MIN_VALUE, Long.MAX_VALUE));
            case DOUBLE -> probability(text);
            case MESSAGE -> duration(Units.nanoseconds(text));
            default -> name(key, text);
        });
    }

    private static FaultAction action(String text) {
        return Rules.ACTIONS.stream()
                .filter(action -> Ascii.equalsIgnoreCase(Rules.name(action), text.replace('_', '-')))
                .findAny()
                .orElseThrow(() -> mustBe("action", "one of " + Rules.actionNames(), text));
    }

    /** QP numbers and PSNs are often copied in hexadecimal. */
    private static long whole(String key, String text, long least, long most) {
        boolean hex = Ascii.toLowerCase(text).startsWith("0x");
        Long value = hex ? Longs.tryParse(text.substring(2), 16) : Longs.tryParse(text);
        if (value == null || value > most || value < least) {
            throw mustBe(key, least == 0 ? "a whole number from 0 to " + most : "a whole number", text);
        }
        return value;
    }

    private static Double probability(String text) {
        Double value = Doubles.tryParse(text);
        if (value == null) {
            throw mustBe("probability", "a number such as 0.01", text);
        }
        return value;
    }

    private static Duration duration(long nanoseconds) {
        java.time.Duration time = java.time.Duration.ofNanos(nanoseconds);
        return Duration.newBuilder()
                .setSeconds(time.getSeconds())
                .setNanos(time.getNano())
                .build();
    }

    /** An empty selector would otherwise select everything. */
    private static String name(String key, String text) {
        if (text.isEmpty()) {
            throw mustBe(key, "a name", text);
        }
        return text;
    }

    private static IllegalArgumentException mustBe(String key, String what, String text) {
        return new IllegalArgumentException(
                key + " must be " + what + ", not '" + Ascii.truncate(text, 80, "...") + "'");
    }
}
