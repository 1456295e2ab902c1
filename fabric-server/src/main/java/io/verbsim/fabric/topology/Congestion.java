package io.verbsim.fabric.topology;

import io.verbsim.internal.DcqcnParameters;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a fabric file says about congestion, apart from its links.
 *
 * @param usual the settings of a switch that has none of its own
 * @param dcqcn null unless the hosts run it
 */
public record Congestion(
        Switch usual,
        Map<String, Switch> switches,
        @Nullable DcqcnParameters dcqcn) {
    public static final Congestion NONE = new Congestion(new Switch(0, 0, 0), Map.of(), null);

    /**
     * Zero stands for the default.
     *
     * @param alpha the share of the free buffer that one queue may take
     * @param watchdogNs by default there is no watchdog
     */
    public record Switch(long bufferBytes, double alpha, long watchdogNs) {}

    public Switch of(String name) {
        return switches.getOrDefault(name, usual);
    }

    /** Reads the parameters of DCQCN from a flag, or throws a {@link BadFileException} that begins with its name. */
    public static DcqcnParameters parameters(String flag, Map<String, String> values) {
        return CongestionKeys.parameters(Item.of(new Place(flag, 0), values));
    }
}
