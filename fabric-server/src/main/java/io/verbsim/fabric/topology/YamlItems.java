package io.verbsim.fabric.topology;

import com.google.common.base.Ascii;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.events.AliasEvent;
import org.yaml.snakeyaml.events.Event;
import org.yaml.snakeyaml.events.NodeEvent;
import org.yaml.snakeyaml.events.ScalarEvent;
import org.yaml.snakeyaml.parser.Parser;
import org.yaml.snakeyaml.parser.ParserImpl;
import org.yaml.snakeyaml.reader.ReaderException;
import org.yaml.snakeyaml.reader.StreamReader;

/**
 * Turns YAML into {@link Item}s, with keys in lower case. It reads events rather than a finished tree, so that a limit
 * is met before the memory is spent, and an alias shares what it names.
 */
final class YamlItems {
    private static final int MAX_DEPTH = 16;
    private static final int MAX_VALUES = 1_000_000;
    private static final String MERGE_KEY = "<<";
    private static final Set<String> NULLS = Set.of("", "~", "null");
    private static final Pattern MISPLACED_NO_BREAK_SPACE = Pattern.compile("(?m)(?:^ *+-?|:)\u00a0");

    private final String file;
    private final Parser parser;
    private final Map<String, Item> anchors = new HashMap<>();
    private int values;

    private YamlItems(String file, StreamReader reader) {
        this.file = file;
        LoaderOptions options = new LoaderOptions();
        options.setCodePointLimit(FabricReader.MAX_BYTES);
        parser = new ParserImpl(reader, options);
    }

    static Item parse(String file, String text) {
        StreamReader reader = new StreamReader(new StringReader(text));
        try {
            return new YamlItems(file, reader).document();
        } catch (MarkedYAMLException e) {
            Mark start = e.getContextMark();
            throw new Place(file, e.getProblemMark().getLine() + 1)
                    .error(
                            "this is not valid YAML: %.200s%s%s",
                            e.getProblem(),
                            start == null ? "" : ", " + e.getContext() + " from line " + (start.getLine() + 1),
                            invisibleCause(text));
        } catch (ReaderException e) {
            int line = lineOf(text, text.indexOf(e.getCodePoint()));
            throw new Place(file, line).error("YAML does not allow the character U+%04X", e.getCodePoint());
        } catch (YAMLException e) {
            throw new Place(file, reader.getLine() + 1)
                    .error("this is not valid YAML: %.200s", String.valueOf(e.getMessage()));
        } catch (NumberFormatException e) {
            // The scanner lets this through for an escape that is cut short or too large.
            throw new Place(file, reader.getLine() + 1)
                    .error("this is not valid YAML: an escape such as \\x41 or \\U0001F600 names no character");
        }
    }

    /** Text copied from a web page has spaces that only look like those of YAML. */
    private static String invisibleCause(String text) {
        Matcher space = MISPLACED_NO_BREAK_SPACE.matcher(text);
        return space.find()
                ? "; line " + lineOf(text, space.end() - 1) + " has a no-break space (U+00A0) in place of a space"
                : "";
    }

    private static int lineOf(String text, int index) {
        return (int) text.substring(0, index + 1).lines().count();
    }

    private Item document() {
        parser.getEvent();
        if (parser.getEvent().is(Event.ID.StreamEnd)) {
            throw new Place(file, 1).error("the file is empty; a fabric file starts with 'version: 1'");
        }
        Item root = value(here(), "the file", 0);
        parser.getEvent();
        if (!parser.checkEvent(Event.ID.StreamEnd)) {
            throw here().error("a second YAML document starts here, and a fabric file has one");
        }
        return root;
    }

    private Item value(Place place, String name, int depth) {
        if (depth > MAX_DEPTH) {
            throw place.error("values may be nested at most %d deep", MAX_DEPTH);
        }
        count(place, 1);
        NodeEvent event = (NodeEvent) parser.getEvent();
        if (event instanceof AliasEvent) {
            Item named = anchors.get(event.getAnchor());
            if (named == null) {
                throw place.error("no complete value before this has the anchor '&%.80s'", event.getAnchor());
            }
            return named.at(place, name);
        }
        Item item;
        if (event instanceof ScalarEvent scalar) {
            boolean empty = scalar.isPlain() && NULLS.contains(Ascii.toLowerCase(scalar.getValue()));
            item = new Item(place, name, empty ? null : scalar.getValue(), null, null);
        } else if (event.is(Event.ID.SequenceStart)) {
            item = new Item(place, name, null, entries("an entry of " + name, depth + 1), null);
        } else {
            item = new Item(place, name, null, null, fields(depth + 1));
        }
        if (event.getAnchor() != null) {
            anchors.put(event.getAnchor(), item);
        }
        return item;
    }

    private List<Item> entries(String name, int depth) {
        List<Item> entries = new ArrayList<>();
        while (!parser.checkEvent(Event.ID.SequenceEnd)) {
            entries.add(value(here(), name, depth));
        }
        parser.getEvent();
        return entries;
    }

    private Map<String, Item> fields(int depth) {
        Map<String, Item> fields = new LinkedHashMap<>();
        while (!parser.checkEvent(Event.ID.MappingEnd)) {
            Place place = here();
            String key = Ascii.toLowerCase(value(place, "a key", depth).text());
            Item earlier = fields.put(key, value(place, "'" + Ascii.truncate(key, 80, "...") + "'", depth));
            if (earlier != null) {
                throw place.error(
                        "duplicate key '%.80s', first used on line %d",
                        key, earlier.place().line());
            }
        }
        parser.getEvent();
        Item merged = fields.remove(MERGE_KEY);
        if (merged != null) {
            for (Item source : merged.isList() ? merged.list() : List.of(merged)) {
                count(merged.place(), 1 + source.fields().size());
                source.fields().forEach(fields::putIfAbsent);
            }
        }
        return fields;
    }

    private void count(Place place, int more) {
        values += more;
        if (values > MAX_VALUES) {
            throw place.error("a file may have at most %d keys and values", MAX_VALUES);
        }
    }

    private Place here() {
        return new Place(file, parser.peekEvent().getStartMark().getLine() + 1);
    }
}
