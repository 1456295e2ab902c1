package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Flow control under real programs, in real time. */
@Tag("slow")
@Timeout(value = 5, unit = TimeUnit.MINUTES)
final class CongestionIT {
    @RegisterExtension
    static final RunRig RIG = new RunRig("ib_write_bw");

    private static final String WRITE = "ib_write_bw -F -t 8 --report_gbits";

    @Test
    void victimSlowsDownOnlyOnThePausedPriorityAndIsNamed() throws Exception {
        RunRig.Report paused = victim(0);
        RunRig.Report beside = victim(106);

        assertThat(paused.failedWith("CONGESTION_SPREAD")).contains("right > hot", "from victim to idle");
        assertThat(beside.failedWith("PROGRAM_FAILED")).doesNotContain("from victim to idle");
        assertThat(gigabits(paused.output())).isLessThan(0.75 * gigabits(beside.output()));
    }

    @Test
    void stormHangsItsVictimAndIsNamed() throws Exception {
        RunRig.Report report = RIG.run(
                "--time-limit 12s --devices mlx4 --config " + fabric(),
                "--fault",
                "pause-storm --node hot --start 4s",
                "--server",
                "hot",
                WRITE + " -n 99999",
                "--on",
                "far",
                WRITE + " -n 99999 hot",
                "--server",
                "idle",
                WRITE + " -n 99999",
                "--on",
                "victim",
                WRITE + " -n 99999 idle");

        assertThat(report.failedWith("PAUSE_STORM")).contains("hot the source of a pause storm", "from victim to idle");
    }

    /** The victim fails at its end, so that the run says what it knows. */
    private static RunRig.Report victim(int trafficClass) throws Exception {
        List<String> programs = new ArrayList<>();
        int port = 20_000;
        for (String sender : List.of("far", "near-1", "near-2")) {
            String both = WRITE + " -D 8 -p " + port++;
            Collections.addAll(programs, "--server", "hot", both, "--on", sender, both + " hot");
        }
        String both = WRITE + " -D 6 --tclass=" + trafficClass;
        Collections.addAll(programs, "--server", "idle", both, "--on", "victim", both + " idle; exit 1");
        return RIG.run("--devices mlx4 --config " + fabric(), programs.toArray(String[]::new));
    }

    private static Path fabric() throws IOException {
        return Files.writeString(
                RIG.guest().home.resolve("victim.yaml"), Files.readString(Path.of("../examples/fabrics/victim.yaml")));
    }

    private static double gigabits(String output) {
        Matcher row =
                Pattern.compile("victim \\| +65536\\s+\\d+\\s+\\S+\\s+(\\S+)").matcher(output);
        assertThat(row.find()).as(output).isTrue();
        return Double.parseDouble(row.group(1));
    }
}
