package io.verbsim.cli.flows;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.dataformat.csv.CsvMapper;
import com.fasterxml.jackson.dataformat.csv.CsvParser;
import com.fasterxml.jackson.dataformat.csv.CsvSchema;
import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.Lists;
import com.google.common.primitives.Longs;
import io.verbsim.fabric.topology.BadFileException;
import io.verbsim.fabric.topology.FabricReader;
import io.verbsim.fabric.topology.Place;
import io.verbsim.runtime.incident.Words;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Reads a list of flows: a CSV file with a header, or a file of HPCC. Whatever is wrong with it is a {@link BadFileException}. */
final class FlowFile {
    private static final int MAX_BYTES = 256 << 20;
    private static final int MAX_TITLE_LINES = 20;
    private static final String SEPARATORS = ",;\t|";
    private static final Splitter WORDS = Splitter.on(CharMatcher.whitespace()).omitEmptyStrings();
    private static final Pattern NUMBERS = Pattern.compile("\\h*+\\d++(?:(?:\\h++[-+\\d.eE]++){4,5})?\\h*+");

    private final String file;
    private final Hosts hosts;
    private final Consumer<String> notes;
    private final List<Flow> flows = new ArrayList<>();

    private FlowFile(String file, Hosts hosts, Consumer<String> notes) {
        this.file = file;
        this.hosts = hosts;
        this.notes = notes;
    }

    /** @param notes takes a clause for each part of the file that is left out */
    static Workload read(Path path, Hosts hosts, Consumer<String> notes) {
        FlowFile reader = new FlowFile(path.toString(), hosts, notes);
        reader.read(FabricReader.text(path, MAX_BYTES, "a file of flows"));
        if (reader.flows.isEmpty()) {
            throw new BadFileException(path + " has no flows");
        }
        return new Workload(reader.flows, 0);
    }

    private void read(String text) {
        int number = 0;
        int titles = 0;
        for (Iterator<String> lines = text.lines().iterator(); lines.hasNext() && titles <= MAX_TITLE_LINES; ) {
            String line = lines.next();
            number++;
            if (isComment(line)) {
                continue;
            }
            if (NUMBERS.matcher(line).matches()) {
                readHpcc(text, number);
                return;
            }
            for (char separator : Lists.charactersOf(SEPARATORS)) {
                if (FlowRow.isHeader(Splitter.on(separator).splitToList(line))) {
                    readCsv(text, number, separator);
                    return;
                }
            }
            titles++;
        }
        if (titles > 0) {
            throw new BadFileException(
                    file
                            + " is neither a file of HPCC, which begins with the number of flows, nor a CSV file with a header such as from,to,bytes,start_us");
        }
    }

    /** As in HPCC, the declared count ends the list, and its own samples go on with more rows and with prose. */
    private void readHpcc(String text, int firstLine) {
        Iterator<String> lines = text.lines().skip(firstLine - 1).iterator();
        Place top = new Place(file, firstLine);
        Long declared = null;
        for (int number = firstLine; lines.hasNext(); number++) {
            String line = lines.next();
            if (isComment(line)) {
                continue;
            }
            List<String> words = WORDS.splitToList(line);
            if (number == firstLine && words.size() == 1) {
                declared = Objects.requireNonNullElse(Longs.tryParse(words.get(0)), Long.MAX_VALUE);
                if (declared > Flow.MAX_FLOWS) {
                    throw tooMany(top);
                }
            } else if (declared != null && flows.size() == declared) {
                notes.accept(
                        "left out: the text after the last flow that the first line declares (line " + number + ")");
                return;
            } else {
                add(FlowRow.ofHpcc(new Place(file, number), words));
            }
        }
        if (declared != null && flows.size() < declared) {
            throw top.error("the file declares %s, but has %d", Words.count(declared, "flow"), flows.size());
        }
    }

    private void readCsv(String text, int firstLine, char separator) {
        String table = text.lines()
                .skip(firstLine - 1)
                .map(line -> isComment(line) ? "" : line)
                .collect(Collectors.joining("\n"));
        ObjectReader reader = new CsvMapper()
                .readerForListOf(String.class)
                .with(CsvSchema.emptySchema().withColumnSeparator(separator))
                .withFeatures(CsvParser.Feature.WRAP_AS_ARRAY, CsvParser.Feature.TRIM_SPACES);
        Place place = new Place(file, firstLine);
        try (MappingIterator<List<String>> rows = reader.readValues(table)) {
            List<String> header = rows.nextValue();
            FlowRow.Layout layout = FlowRow.Layout.of(place, header, notes);
            for (int line = firstLine + linesOf(header); ; ) {
                place = new Place(file, line);
                if (!rows.hasNextValue()) {
                    return;
                }
                List<String> cells = rows.nextValue();
                line += linesOf(cells);
                if (!cells.stream().allMatch(String::isBlank)) {
                    add(new FlowRow(place, layout, cells));
                }
            }
        } catch (IOException e) {
            throw place.error("%s", e instanceof JacksonException bad ? bad.getOriginalMessage() : e);
        }
    }

    private void add(FlowRow row) {
        if (flows.size() == Flow.MAX_FLOWS) {
            throw tooMany(row.place());
        }
        flows.add(row.toFlow(hosts));
    }

    private static int linesOf(List<String> cells) {
        return 1 + cells.stream().mapToInt(CharMatcher.is('\n')::countIn).sum();
    }

    private static BadFileException tooMany(Place place) {
        return place.error("a run may have at most %d flows", Flow.MAX_FLOWS);
    }

    private static boolean isComment(String line) {
        return line.isBlank() || line.stripLeading().startsWith("#");
    }
}
