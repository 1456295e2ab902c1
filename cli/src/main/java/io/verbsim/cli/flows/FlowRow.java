package io.verbsim.cli.flows;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.collect.Lists;
import io.verbsim.fabric.topology.BadFileException;
import io.verbsim.fabric.topology.Place;
import io.verbsim.fabric.topology.Units;
import io.verbsim.runtime.incident.Words;
import io.verbsim.wire.Priorities;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The cells of one flow, and what they mean. */
record FlowRow(Place place, Layout layout, List<String> cells) {
    private static final Pattern NUMBER =
            Pattern.compile("\\+?(?:\\d{1,20}(?:[.,]\\d{0,30})?|[.,]\\d{1,30})(?:[eE][-+]?\\d{1,2})?");
    private static final Pattern THOUSANDS = Pattern.compile("[1-9]\\d{0,2},\\d{3}");
    private static final Pattern WHOLE_THOUSANDS = Pattern.compile("[1-9]\\d{0,2}[.,]\\d{3}");
    private static final CharMatcher LETTERS = CharMatcher.inRange('a', 'z');
    private static final int SECONDS = 9;

    /** The power of ten that turns a start under each heading into nanoseconds. */
    private static final Map<String, Integer> SCALES =
            Map.of("ns", 0, "us", 3, "ms", 6, "s", SECONDS, "sec", SECONDS, "seconds", SECONDS);

    private static final Layout HPCC = new Layout(
            List.of(Column.FROM, Column.TO, Column.PRIORITY, Column.LABEL, Column.BYTES, Column.START), SECONDS);
    private static final Layout CONWEAVE =
            new Layout(List.of(Column.FROM, Column.TO, Column.PRIORITY, Column.BYTES, Column.START), SECONDS);

    enum Column {
        FROM("from|src|source|sender"),
        TO("to|dst|dest|destination|receiver"),
        BYTES("bytes|size|sizebytes"),
        START("(?:start|starttime|time)(?:[num]?s|sec|seconds)?"),
        PRIORITY("priority|prio"),
        LABEL("dport|label"),
        OTHER(".*");

        private final String headings;

        Column(String headings) {
            this.headings = headings;
        }

        static Column of(String heading) {
            return Arrays.stream(values())
                    .filter(column -> letters(heading).matches(column.headings))
                    .findFirst()
                    .orElse(OTHER);
        }
    }

    /** @param startScale null if each start has to bring its unit */
    record Layout(List<Column> columns, @Nullable Integer startScale) {
        static Layout of(Place place, List<String> header, Consumer<String> notes) {
            List<Column> columns = header.stream().map(Column::of).toList();
            for (int index = 0; index < columns.size(); index++) {
                if (columns.get(index) != Column.OTHER && columns.indexOf(columns.get(index)) < index) {
                    throw place.error(
                            "the columns '%.80s' and '%.80s' mean the same",
                            header.get(columns.indexOf(columns.get(index))), header.get(index));
                }
            }
            List<String> others = header.stream()
                    .filter(heading -> Column.of(heading) == Column.OTHER && !heading.isBlank())
                    .map(heading -> CharMatcher.javaIsoControl().replaceFrom(Ascii.truncate(heading, 80, "..."), ' '))
                    .toList();
            if (!columns.contains(Column.BYTES)) {
                throw place.error("the header has no column bytes");
            }
            if (!others.isEmpty()) {
                notes.accept("left out, as not one of from, to, bytes, start_us, priority and dport: the columns "
                        + Words.some(others));
            }
            int start = columns.indexOf(Column.START);
            return new Layout(
                    columns,
                    start < 0
                            ? null
                            : SCALES.get(letters(header.get(start)).replaceFirst("^(?:starttime|start|time)", "")));
        }
    }

    static boolean isHeader(List<String> cells) {
        return Lists.transform(cells, Column::of).containsAll(List.of(Column.FROM, Column.TO));
    }

    static FlowRow ofHpcc(Place place, List<String> words) {
        if (words.size() == CONWEAVE.columns.size()) {
            return new FlowRow(place, CONWEAVE, words);
        }
        if (words.size() != HPCC.columns.size()) {
            throw place.error(
                    "a flow of HPCC is SRC DST PRIORITY DPORT BYTES START_SECONDS, but the line has %s",
                    Words.count(words.size(), "word"));
        }
        if (words.get(HPCC.columns.indexOf(Column.BYTES)).contains(".")) {
            throw place.error(
                    "the fifth word is the bytes of the flow, but looks like a time; a file of ns3-rdma, which has PACKETS START STOP there, must be converted");
        }
        return new FlowRow(place, HPCC, words);
    }

    Flow toFlow(Hosts hosts) {
        if (cells.stream().skip(layout.columns.size()).anyMatch(cell -> !cell.isBlank())) {
            throw place.error("the row has %d cells, but the header has %d", cells.size(), layout.columns.size());
        }
        int from = hosts.find(place, required(Column.FROM));
        int to = hosts.find(place, required(Column.TO));
        if (from == to) {
            throw place.error("the flow leads from %s to itself, and so crosses no link", hosts.name(from));
        }
        return new Flow(
                from,
                to,
                bytes(),
                startNs(),
                whole(Column.PRIORITY, Flow.USUAL_PRIORITY, Priorities.COUNT - 1),
                whole(Column.LABEL, Flow.USUAL_LABEL, Character.MAX_VALUE));
    }

    private long bytes() {
        String text = required(Column.BYTES);
        if (WHOLE_THOUSANDS.matcher(text).matches()) {
            throw ambiguous(text);
        }
        BigDecimal bytes = number(text).orElseGet(() -> withUnit(text, Units::bytes));
        if (bytes.stripTrailingZeros().scale() > 0 || bytes.compareTo(BigDecimal.valueOf(Flow.MAX_BYTES)) > 0) {
            throw place.error("the size must be a whole number of bytes, up to 1TiB, not '%.80s'", text);
        }
        return bytes.longValue();
    }

    private long startNs() {
        String text = cell(Column.START);
        Optional<BigDecimal> bare = text.isEmpty() ? Optional.of(BigDecimal.ZERO) : number(text);
        if (bare.isPresent() && bare.get().signum() != 0 && layout.startScale == null) {
            throw place.error(
                    "the start '%s' has no unit; write it like 5us, or call the column start_ns, start_us, start_ms or start_s",
                    text);
        }
        BigDecimal ns = bare.map(value -> value.movePointRight(Objects.requireNonNullElse(layout.startScale, 0)))
                .orElseGet(() -> withUnit(text, Units::nanoseconds));
        if (ns.compareTo(BigDecimal.valueOf(Flow.LATEST_START_NS)) > 0) {
            throw place.error("a flow must start within the first hour, not at '%.80s'", text);
        }
        return ns.setScale(0, RoundingMode.HALF_EVEN).longValue();
    }

    private int whole(Column column, int usual, int most) {
        Integer value = cell(column).isEmpty() ? Integer.valueOf(usual) : Hosts.wholeNumber(cell(column));
        if (value == null || value < 0 || value > most) {
            throw place.error(
                    "the %s must be from 0 to %d, not '%.80s'", Ascii.toLowerCase(column.name()), most, cell(column));
        }
        return value;
    }

    /** A comma is a decimal mark, unless it may as well group thousands. */
    private Optional<BigDecimal> number(String text) {
        if (THOUSANDS.matcher(text).matches()) {
            throw ambiguous(text);
        }
        return NUMBER.matcher(text).matches() ? Optional.of(new BigDecimal(text.replace(',', '.'))) : Optional.empty();
    }

    private BadFileException ambiguous(String text) {
        return place.error("'%s' may be a fraction or may be thousands; write it with no separator of thousands", text);
    }

    private BigDecimal withUnit(String text, ToLongFunction<String> parser) {
        try {
            return BigDecimal.valueOf(parser.applyAsLong(text));
        } catch (IllegalArgumentException e) {
            throw place.error("%s", String.valueOf(e.getMessage()));
        }
    }

    private String required(Column column) {
        String text = cell(column);
        if (text.isEmpty()) {
            throw place.error("the flow has nothing under '%s'", Ascii.toLowerCase(column.name()));
        }
        return text;
    }

    private String cell(Column column) {
        int index = layout.columns.indexOf(column);
        return index < 0 || index >= cells.size()
                ? ""
                : CharMatcher.whitespace().trimFrom(cells.get(index));
    }

    private static String letters(String heading) {
        return LETTERS.retainFrom(
                Ascii.toLowerCase(heading).replace('\u00b5', 'u').replace('\u03bc', 'u'));
    }
}
