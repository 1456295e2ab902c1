package io.verbsim.runtime.local;

import com.google.common.base.Splitter;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import java.util.List;

/** What a process had mapped at one moment. */
public final class MemoryMap {

    private static final Splitter FIELDS = Splitter.onPattern("[- ]").limit(3);

    public static final MemoryMap EMPTY = new MemoryMap(List.of());

    private final RangeSet<Long> readable = TreeRangeSet.create();
    private final RangeSet<Long> writable = TreeRangeSet.create();

    /** Takes the lines of {@code /proc/PID/maps}. */
    MemoryMap(List<String> lines) {
        for (String line : lines) {
            List<String> fields = FIELDS.splitToList(line);
            long start = Long.parseUnsignedLong(fields.get(0), 16);
            long end = Long.parseUnsignedLong(fields.get(1), 16);
            if (end > 0 && fields.get(2).startsWith("r")) {
                readable.add(Range.closedOpen(start, end));
            }
            if (end > 0 && fields.get(2).startsWith("rw")) {
                writable.add(Range.closedOpen(start, end));
            }
        }
    }

    /** Whether the process itself may read the whole range, and if asked, write it. */
    public boolean allows(long address, long length, boolean write) {
        if (address < 0 || length < 0 || address + length < 0) {
            return false;
        }
        return length == 0 || (write ? writable : readable).encloses(Range.closedOpen(address, address + length));
    }
}
