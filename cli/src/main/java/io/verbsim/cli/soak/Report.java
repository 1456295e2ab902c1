package io.verbsim.cli.soak;

import java.util.List;
import java.util.Map;

/**
 * The figures of a soak, as {@code --json} prints them.
 *
 * @param seconds of traffic, without the pauses between laps
 * @param clients those that came and went
 */
public record Report(
        boolean passed,
        List<String> failures,
        double seconds,
        long clients,
        long requests,
        Map<String, Long> requestsByOpcode,
        long frames,
        long droppedFrames,
        long checkedBytes,
        long wrongBytes,
        long leakedObjects,
        List<History> processes) {}
