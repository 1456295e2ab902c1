package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The checker on stock programs. {@code races.c} has each mistake beside its correct twin. */
@Tag("slow")
final class CheckIT {
    @RegisterExtension
    static final RunRig RIG = new RunRig("cc", "addr2line");

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            unsignaled-source | mlx4 | SOURCE_CHANGED | bytes among the 100 at 0x\\w+2bc, in the source of the RDMA_WRITE with wr_id 77
            unsignaled-source | hns | SOURCE_CHANGED | in races \\(pid
            source-before-answer | mlx4 | SOURCE_CHANGED | the card may send the new bytes
            source-before-poll   | mlx4 | SOURCE_CHANGED | the card may send the new bytes
            source-never-polled  | mlx4 | SOURCE_CHANGED | the card may send the new bytes
            batch-source | hns | SOURCE_CHANGED | wr_id 77
            extended-poll | mlx4 | SOURCE_CHANGED | 3 times
            write-over-read | mlx4 | MISSING_FENCE | changes the peer's 32 bytes
            fence-on-another-qp | mlx4 | MISSING_FENCE | two QPs keep no order
            inline-result | mlx4 | TARGET_READ_EARLY | copies 64 bytes
            freed-source | mlx4 | REGION_IN_USE | 200 bytes .* were freed
            unmapped-target | mlx4 | REGION_IN_USE | were unmapped
            freed-receive | mlx4 | REGION_IN_USE | a message came for the RECV with wr_id 77
            stale-target | mlx4 | STALE_REGISTRATION | a peer reaches 64 bytes
            swapped-keys | mlx4 | LKEY_AS_RKEY | RKEY_AS_LKEY
            swapped-keys | hns | RKEY_AS_LKEY | LKEY_AS_RKEY
            small-cq | mlx4 | CQ_TOO_SMALL | 8 signaled sends .* which holds 7
            locked-memory | mlx4 | MEMLOCK_EXCEEDED | lock 528 KiB, and ulimit -l allows 524
            """)
    void mistakeIsNamedWithItsLineAndItsTwinPasses(String name, String device, String code, String words)
            throws Exception {
        String options = "--check --devices " + device + " --on node-a";
        int line = Iterables.indexOf(
                        Files.readAllLines(Path.of("src/test/c/races.c")), text -> text.endsWith("/* " + name + " */"))
                + 1;

        assertThat(RIG.run(options, races(name + " bug")).failedWith(code))
                .containsPattern(words)
                .contains("races.c:" + line + ")");
        RIG.run(options, races(name + " fixed")).passed();
    }

    @Test
    void findingIsSuppressedByItsCodeAndAFunctionInItsStack() throws Exception {
        String program = races("write-over-read bug");

        RIG.run("--check --suppress missing_fence:write_over_read --on node-a", program)
                .passed();
        RIG.run("--check --suppress MISSING_FENCE:write,SOURCE_CHANGED --on node-a", program)
                .failedWith("MISSING_FENCE");
    }

    @Test
    void exampleOfTheReadmeIsCaughtAtTheLineThatItShows() throws Exception {
        Path source =
                Files.copy(Path.of("../examples/c/reuse.c"), RIG.guest().home.resolve("reuse.c"));
        String place = Files.readString(Path.of("../README.md"))
                .replaceAll("(?s).*posted at main \\(\\S+(/reuse.c:\\d+\\)).*", "$1");

        assertThat(RIG.run("--check --on node-a", "cc -g -o reuse " + source + " -libverbs && ./reuse")
                        .failedWith("SOURCE_CHANGED"))
                .contains(place);
    }

    @Test
    void withoutTheCheckerNothingIsSaidAndTheKeysAreEqual() throws Exception {
        assertThat(RIG.run("--on node-a", races("swapped-keys bug"))
                        .passed()
                        .json()
                        .get("notes"))
                .isEmpty();
    }

    @Test
    void binaryWithoutDebugInformationIsNamedWithAnOffset() throws Exception {
        String stripped = RIG.guest().compile("cc", "races", "-s -libverbs");

        assertThat(RIG.run("--check --on node-a", stripped + " write-over-read bug")
                        .failedWith("MISSING_FENCE"))
                .containsPattern("posted at /\\S+/races\\+0x");
    }

    @Test
    void clusterThatIsUpExplainsItsFindings() throws Exception {
        String script = """
                (verbsim up --check >/dev/null 2>&1) &
                verbsim nodes --await 3 >/dev/null
                verbsim exec --node node-b -- %s
                until verbsim explain | grep 'Error SOURCE_CHANGED on node-b.*, 3 times' -A 1; do :; done
                kill $(cat /proc/[0-9]*/stat 2>/dev/null | awk -v up=$! '$1 == up || $4 == up {print $1}')""".formatted(races("extended-poll bug"));

        assertThat(RIG.script("true", script).succeeded()).contains("posted at extended_poll (");
    }

    private static String races(String arguments) throws Exception {
        return RIG.guest().compile("cc", "races", "-g -libverbs") + " " + arguments;
    }
}
