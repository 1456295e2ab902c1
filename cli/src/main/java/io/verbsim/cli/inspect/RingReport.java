package io.verbsim.cli.inspect;

import static io.verbsim.cli.output.Json.orNull;

import com.google.common.base.Splitter;
import io.verbsim.sdk.Ring;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** One ring as {@code rings} prints it. The components of these records are the keys of its JSON. */
record RingReport(
        String kind,
        @Nullable Integer number,
        int slots,
        int stride,
        long producer,
        @Nullable Long consumer,
        List<String> notes,
        List<EntryReport> entries) {

    static RingReport of(Ring ring) {
        return new RingReport(
                ring.kind(),
                orNull(ring.number()),
                ring.slots(),
                ring.stride(),
                ring.producer(),
                orNull(ring.consumer()),
                ring.notes(),
                ring.entries().stream().map(EntryReport::of).toList());
    }

    void print(PrintWriter out) {
        out.println();
        out.println(kind + (number == null ? "" : " " + number) + ": " + slots + " slots of " + stride
                + " bytes, producer " + producer + (consumer == null ? "" : ", consumer " + consumer));
        notes.forEach(note -> out.println("  ! " + note));
        if (entries.isEmpty()) {
            out.println("  no entries");
        }
        entries.forEach(entry -> entry.print(out));
    }

    /** A wr_id is a string, since not every reader of JSON has 64 bits. */
    record EntryReport(
            @Nullable Long index,
            int slot,
            String summary,
            boolean outstanding,
            @Nullable String wrId,
            @Nullable String note,
            List<SegmentReport> segments) {

        static EntryReport of(Ring.Entry entry) {
            OptionalLong id = entry.requestId();
            return new EntryReport(
                    orNull(entry.index()),
                    entry.slot(),
                    entry.summary(),
                    entry.outstanding(),
                    id.isPresent() ? Long.toUnsignedString(id.getAsLong()) : null,
                    entry.note().orElse(null),
                    entry.segments().stream().map(SegmentReport::of).toList());
        }

        void print(PrintWriter out) {
            out.println("  " + (index == null ? "" : "#" + index + "  ") + "slot " + slot + "  " + summary
                    + (wrId == null ? "" : "  wr_id " + wrId) + (outstanding ? "  outstanding" : "  consumed"));
            if (note != null) {
                out.println("    ! " + note);
            }
            segments.forEach(segment -> segment.print(out));
        }
    }

    record SegmentReport(String name, @Nullable Integer offset, String hex, Map<String, String> fields) {
        private static final int ROW_BYTES = 16;
        private static final int WORD_DIGITS = 8;
        private static final int FIELDS_WIDTH = 64;

        static SegmentReport of(Ring.Segment segment) {
            return new SegmentReport(
                    segment.name(),
                    orNull(segment.offset()),
                    HexFormat.of().formatHex(segment.bytes()),
                    segment.fields());
        }

        /** The bytes run down one column and the fields down another. */
        void print(PrintWriter out) {
            List<String> rows = Splitter.fixedLength(2 * ROW_BYTES).splitToList(hex);
            List<String> lines = fieldLines();
            for (int row = 0; row < Math.max(rows.size(), lines.size()); row++) {
                boolean hasBytes = row < rows.size();
                out.println(String.format(
                                Locale.ROOT,
                                "    %4s  %-35s  %-7s  %s",
                                hasBytes && offset != null ? String.format("+%02x", offset + row * ROW_BYTES) : "",
                                hasBytes
                                        ? String.join(
                                                " ",
                                                Splitter.fixedLength(WORD_DIGITS)
                                                        .split(rows.get(row)))
                                        : "",
                                row == 0 ? name : "",
                                row < lines.size() ? lines.get(row) : "")
                        .stripTrailing());
            }
        }

        private List<String> fieldLines() {
            List<String> lines = new ArrayList<>();
            fields.forEach((key, value) -> {
                String field = key + "=" + value;
                int last = lines.size() - 1;
                if (last < 0 || lines.get(last).length() + field.length() >= FIELDS_WIDTH) {
                    lines.add(field);
                } else {
                    lines.set(last, lines.get(last) + " " + field);
                }
            });
            return lines;
        }
    }
}
