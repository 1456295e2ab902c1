package io.verbsim.cli.flows;

import com.google.common.base.Ascii;
import com.google.common.base.Enums;
import com.google.common.math.LongMath;
import com.google.common.primitives.Ints;
import java.math.RoundingMode;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** The patterns that make flows. All start at time 0, except the later steps of a ring. */
enum Shape {
    /** All other hosts write to the first. */
    INCAST,

    /** Each host writes to one other, and is written to by one. */
    PERMUTATION,

    ALL_TO_ALL,

    /** The size is that of the whole vector, which goes round the ring twice in one piece for each host. */
    RING_ALLREDUCE;

    static final class Converter implements ITypeConverter<Shape> {
        @Override
        public Shape convert(String text) {
            return Enums.getIfPresent(Shape.class, Ascii.toUpperCase(text).replace('-', '_'))
                    .toJavaUtil()
                    .orElseThrow(() -> new TypeConversionException(
                            "'" + text + "' is not incast, permutation, all-to-all or ring-allreduce"));
        }
    }

    long count(long hosts) {
        return switch (this) {
            case INCAST -> hosts - 1;
            case PERMUTATION -> hosts;
            case ALL_TO_ALL -> hosts * (hosts - 1);
            case RING_ALLREDUCE -> 2 * hosts * (hosts - 1);
        };
    }

    Workload make(int hosts, long bytes, long seed) {
        int[] others = this == PERMUTATION ? derangement(hosts, new Random(seed)) : new int[0];
        List<Flow> flows = IntStream.range(0, Math.toIntExact(count(hosts)))
                .mapToObj(index -> {
                    int host = index % hosts;
                    return switch (this) {
                        case INCAST -> flow(index + 1, 0, bytes);
                        case PERMUTATION -> flow(host, others[host], bytes);
                        case ALL_TO_ALL -> flow(host, (host + 1 + index / hosts) % hosts, bytes);
                        case RING_ALLREDUCE ->
                            flow(host, (host + 1) % hosts, LongMath.divide(bytes, hosts, RoundingMode.CEILING));
                    };
                })
                .toList();
        return new Workload(flows, this == RING_ALLREDUCE ? hosts : 0);
    }

    private static Flow flow(int from, int to, long bytes) {
        return new Flow(from, to, bytes, 0, Flow.USUAL_PRIORITY, Flow.USUAL_LABEL);
    }

    /** About every third shuffle leaves no host in its place. */
    private static int[] derangement(int hosts, Random random) {
        int[] order = IntStream.range(0, hosts).toArray();
        while (IntStream.range(0, hosts).anyMatch(host -> order[host] == host)) {
            Collections.shuffle(Ints.asList(order), random);
        }
        return order;
    }
}
