package io.verbsim.cli.run;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** One of several hunts that share their seeds. Kubernetes counts them from 0 and most CI systems from 1, and both work. */
record Shard(int index, int count) {
    private static final int MAX_COUNT = 100_000;

    static final class Reader implements ITypeConverter<Shard> {
        @Override
        public Shard convert(String text) {
            Matcher parts = Pattern.compile("(\\d{1,6}) */ *(\\d{1,6})").matcher(text.strip());
            Shard shard = parts.matches()
                    ? new Shard(Integer.parseInt(parts.group(1)), Integer.parseInt(parts.group(2)))
                    : null;
            if (shard == null || shard.count < 1 || shard.count > MAX_COUNT || shard.index > shard.count) {
                throw new TypeConversionException("'" + text + "' is not a shard such as 2/8, of at most " + MAX_COUNT);
            }
            return shard;
        }
    }

    /** Which of all the runs, counted from 0, is its first. */
    int first() {
        return Math.floorMod(index - 1, count);
    }

    int share(int runs) {
        return (runs - first() + count - 1) / count;
    }
}
