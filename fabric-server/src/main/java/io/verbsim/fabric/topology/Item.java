package io.verbsim.fabric.topology;

import com.google.common.collect.ImmutableMap;
import com.google.common.primitives.Ints;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A value of a YAML file, which knows its line. Each accessor throws a {@link BadFileException} if it does not fit. */
public final class Item {
    private final Place place;
    private final String name;
    private final @Nullable String text;
    private final @Nullable List<Item> entries;
    private final @Nullable Map<String, Item> fields;

    /** At most one of the last three is present, and none if the value was left empty. */
    Item(
            Place place,
            String name,
            @Nullable String text,
            @Nullable List<Item> entries,
            @Nullable Map<String, Item> fields) {
        this.place = place;
        this.name = name;
        this.text = text;
        this.entries = entries;
        this.fields = fields;
    }

    /** The line of its key, or where an entry of a list begins. */
    public Place place() {
        return place;
    }

    boolean isMapping() {
        return fields != null;
    }

    public boolean isList() {
        return entries != null;
    }

    /** A single value as it was written, so that {@code 010} and {@code no} stay what they look like. */
    public String text() {
        if (text == null) {
            throw mustBe("a single value");
        }
        return text;
    }

    /** Parses {@link #text}, and adds the line to the message of an {@link IllegalArgumentException}. */
    public <T> T as(Function<String, T> parser) {
        String value = text();
        try {
            return parser.apply(value);
        } catch (IllegalArgumentException e) {
            throw place.error("%s", String.valueOf(e.getMessage()));
        }
    }

    public int integer(int least, int most) {
        Integer value = Ints.tryParse(text());
        if (value == null || value < least || value > most) {
            throw mustBe("a whole number from " + least + " to " + most);
        }
        return value;
    }

    /** A key with nothing after it is an empty list. */
    public List<Item> list() {
        if (text != null || fields != null) {
            throw mustBe("a list");
        }
        return entries == null ? List.of() : entries;
    }

    /** The keys and values of a mapping, in order. A key with nothing after it is an empty mapping. */
    public Map<String, Item> fields() {
        if (text != null || entries != null) {
            throw mustBe("keys with values");
        }
        return fields == null ? Map.of() : fields;
    }

    /** Checks that this is a mapping with no other keys. */
    public Item only(Collection<String> keys) {
        fields().forEach((key, value) -> {
            if (!keys.contains(key)) {
                throw value.place.error(
                        "unknown key '%.80s' in %s, which may have %s", key, name, String.join(", ", keys));
            }
        });
        return this;
    }

    public Optional<Item> find(String key) {
        return Optional.ofNullable(fields().get(key));
    }

    public Item get(String key) {
        return find(key).orElseThrow(() -> place.error("%s needs the key '%s'", name, key));
    }

    /** The same value, where an alias names it. */
    Item at(Place alias, String key) {
        return new Item(alias, key, text, entries, fields);
    }

    /** A mapping of single values, for a format that is not YAML. */
    static Item of(Place place, Map<String, String> values) {
        return new Item(
                place,
                "the line",
                null,
                null,
                values.entrySet().stream()
                        .collect(ImmutableMap.toImmutableMap(
                                Map.Entry::getKey,
                                entry -> new Item(place, entry.getKey(), entry.getValue(), null, null))));
    }

    BadFileException mustBe(String what) {
        if (text != null) {
            return place.error("%s must be %s, not '%.80s'", name, what, text);
        }
        return place.error(
                "%s must be %s, but is %s", name, what, isList() ? "a list" : isMapping() ? "a mapping" : "empty");
    }
}
