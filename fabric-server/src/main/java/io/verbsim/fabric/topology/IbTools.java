package io.verbsim.fabric.topology;

import com.google.common.base.Ascii;
import java.util.Map;
import java.util.regex.Pattern;

/** What the outputs of the InfiniBand diagnostics have in common. */
final class IbTools {
    static final String WARNING =
            "a warning of the tool that wrote the file, which may have missed a part of the fabric";
    static final String LOOP = "a cable from a switch to itself";

    private static final Pattern WARNING_LINE =
            Pattern.compile("(?i)\\h*+(?:ib(?:warn|panic|error)\\b|[\\w./-]{1,200}\\.c:\\d++[;:])");

    /** What one lane carries once its encoding is taken off. */
    private static final Map<String, Long> LANE_BITS_PER_SECOND = Map.of(
            "SDR",
            2_000_000_000L,
            "DDR",
            4_000_000_000L,
            "QDR",
            8_000_000_000L,
            "FDR10",
            10_000_000_000L,
            "FDR",
            13_640_000_000L,
            "EDR",
            25_000_000_000L,
            "HDR",
            50_000_000_000L,
            "NDR",
            100_000_000_000L,
            "XDR",
            200_000_000_000L);

    /** By the whole Gb/s at which a lane signals, as iblinkinfo gives it. */
    private static final Map<String, String> SPEEDS = Map.of(
            "2", "SDR", "5", "DDR", "10", "QDR", "14", "FDR", "25", "EDR", "53", "HDR", "106", "NDR", "212", "XDR");

    private IbTools() {}

    /** The tools write these to standard error, so they are in a file that was saved with 2>&1 or from a terminal. */
    static boolean isWarning(String line) {
        return WARNING_LINE.matcher(line).lookingAt();
    }

    /** The speed is a name such as EDR, or a lane's whole Gb/s. */
    static long rate(Place place, String width, String speed) {
        Long lane = LANE_BITS_PER_SECOND.get(SPEEDS.getOrDefault(speed, Ascii.toUpperCase(speed)));
        if (lane == null) {
            throw place.error("the speed %sx%s is none of those from SDR to XDR", width, speed);
        }
        return Integer.parseInt(width) * lane;
    }
}
