package io.verbsim.fabric.topology;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import com.google.common.collect.Lists;
import com.google.common.collect.Range;
import com.google.common.primitives.Doubles;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import io.verbsim.internal.DcqcnParameters;
import io.verbsim.wire.Priorities;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The keys of a fabric file that are about flow control and congestion control. */
final class CongestionKeys {
    static final List<String> OF_LINK = List.of("flow_control", "pfc_priorities", "headroom", "ecn", "trust");
    static final List<String> OF_SWITCH = List.of("switch_buffer", "alpha", "watchdog");
    static final List<String> OF_ECN = List.of("kmin", "kmax", "pmax");

    private static final Quantity BYTES = new Quantity(Units::bytes, "1KB", "256MiB");
    private static final Quantity SWITCH_BUFFER = new Quantity(Units::bytes, "64KiB", "1GiB");
    private static final Quantity WATCHDOG = new Quantity(Units::nanoseconds, "1us", "100s");
    private static final long USUAL_WATCHDOG_NS = TimeUnit.MILLISECONDS.toNanos(200);
    private static final double GREATEST_ALPHA = 64;

    /** Times are in microseconds, and rates in Mb/s. */
    private static final Range<Integer> USUAL_RANGE = Range.closed(1, 10_000_000);

    private static final Map<String, Range<Integer>> DCQCN_RANGES = Map.of(
            "min_time_between_cnps", Range.closed(0, 4095),
            "cnp_dscp", Range.closed(0, 63),
            "cnp_802p_prio", Range.closed(0, 7),
            "dce_tcp_g", Range.closed(1, 1023),
            "initial_alpha_value", Range.closed(1, 1024),
            "rpg_threshold", Range.closed(0, 31),
            "rpg_gd", Range.closed(10, 20),
            "rpg_min_dec_fac", Range.closed(0, 100),
            "clamp_tgt_rate", Range.closed(0, 1),
            "rate_to_set_on_first_cnp", Range.closed(0, 10_000_000));

    private CongestionKeys() {}

    static Queueing ofLink(Item link, Queueing usual) {
        return new Queueing(
                link.find("flow_control").map(CongestionKeys::flowControl).orElse(usual.flowControl()),
                link.find("pfc_priorities").map(CongestionKeys::priorities).orElse(usual.lossless()),
                link.find("headroom").map(BYTES::of).orElse(usual.headroomBytes()),
                link.find("ecn").map(CongestionKeys::ecn).orElse(usual.ecn()),
                link.find("trust")
                        .map(trust -> oneOf(trust, "dscp", "pcp").equals("pcp"))
                        .orElse(usual.trustsVlan()));
    }

    static Congestion.Switch ofSwitch(Item settings, Congestion.Switch usual) {
        return new Congestion.Switch(
                settings.find("switch_buffer").map(SWITCH_BUFFER::of).orElse(usual.bufferBytes()),
                settings.find("alpha")
                        .map(alpha -> fraction(alpha, GREATEST_ALPHA))
                        .orElse(usual.alpha()),
                settings.find("watchdog")
                        .map(time -> truth(time)
                                .map(on -> on ? USUAL_WATCHDOG_NS : 0)
                                .orElseGet(() -> WATCHDOG.of(time)))
                        .orElse(usual.watchdogNs()));
    }

    /** Parameters turn DCQCN on, unless the file says otherwise. */
    static @Nullable DcqcnParameters dcqcn(Item file) {
        DcqcnParameters parameters =
                file.find("dcqcn").map(CongestionKeys::parameters).orElse(DcqcnParameters.getDefaultInstance());
        boolean on = file.find("congestion")
                .map(control -> oneOf(control, "dcqcn", "none").equals("dcqcn"))
                .orElse(file.find("dcqcn").isPresent());
        return on ? parameters : null;
    }

    static DcqcnParameters parameters(Item given) {
        DcqcnParameters.Builder parameters = DcqcnParameters.newBuilder();
        Descriptor fields = DcqcnParameters.getDescriptor();
        given.only(Lists.transform(fields.getFields(), FieldDescriptor::getName))
                .fields()
                .forEach((key, value) -> {
                    Range<Integer> range = DCQCN_RANGES.getOrDefault(key, USUAL_RANGE);
                    parameters.setField(
                            fields.findFieldByName(key), value.integer(range.lowerEndpoint(), range.upperEndpoint()));
                });
        return parameters.build();
    }

    private static Queueing.FlowControl flowControl(Item item) {
        return Queueing.FlowControl.valueOf(Ascii.toUpperCase(oneOf(item, "pfc", "credits", "none")));
    }

    private static int priorities(Item item) {
        return (item.isList() ? item.list() : List.of(item))
                .stream()
                        .mapToInt(priority -> 1 << priority.integer(0, Priorities.COUNT - 1))
                        .reduce(0, (one, other) -> one | other);
    }

    private static Queueing.Ecn ecn(Item item) {
        if (!item.isMapping()) {
            return truth(item).orElseThrow(() -> item.mustBe("true, false, or kmin, kmax and pmax"))
                    ? Queueing.Ecn.USUAL
                    : Queueing.Ecn.OFF;
        }
        Queueing.Ecn ecn = new Queueing.Ecn(
                item.only(OF_ECN).find("kmin").map(BYTES::of).orElse(0L),
                item.find("kmax").map(BYTES::of).orElse(0L),
                item.find("pmax").map(pmax -> fraction(pmax, 1)).orElse(Queueing.Ecn.USUAL.pmax()));
        if (ecn.kmaxBytes() != 0 && ecn.kmaxBytes() < ecn.kminBytes()) {
            throw item.get("kmax").mustBe("at least kmin");
        }
        return ecn;
    }

    /** Such as {@code 0.125}, {@code 1/8} or {@code 20%}. */
    private static double fraction(Item item, double most) {
        List<String> parts =
                Splitter.on('/').limit(2).trimResults().splitToList(item.text().replace("%", "/100"));
        Double above = Doubles.tryParse(parts.get(0));
        Double below = parts.size() == 1 ? Double.valueOf(1) : Doubles.tryParse(parts.get(1));
        if (above == null || below == null || !(above / below > 0 && above / below <= most)) {
            throw item.mustBe("a number such as 0.125 or 1/8, above 0 and at most " + (int) most);
        }
        return above / below;
    }

    private static Optional<Boolean> truth(Item item) {
        return switch (Ascii.toLowerCase(item.text())) {
            case "true", "on", "yes" -> Optional.of(true);
            case "false", "off", "no" -> Optional.of(false);
            default -> Optional.empty();
        };
    }

    private static String oneOf(Item item, String... words) {
        String word = Ascii.toLowerCase(item.text());
        if (!List.of(words).contains(word)) {
            throw item.mustBe("one of " + String.join(", ", words));
        }
        return word;
    }
}
