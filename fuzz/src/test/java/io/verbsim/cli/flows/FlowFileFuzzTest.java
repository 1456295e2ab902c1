package io.verbsim.cli.flows;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.code_intelligence.jazzer.junit.DictionaryEntries;
import com.code_intelligence.jazzer.junit.FuzzTest;
import io.verbsim.fabric.topology.BadFileException;
import io.verbsim.testkit.internal.LocalCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The reader of files of flows. A file is refused in one line, or else its flows can be written out and read again. */
final class FlowFileFuzzTest {
    private static final Hosts HOSTS = new Hosts(
            LocalCluster.reader().parse("f", "{version: 1, hosts: [a, b, c]}").topology());

    @TempDir
    static Path folder;

    static Stream<byte[]> files() {
        return Stream.of(
                        "from,to,bytes,start_us,priority\na,b,10MB,1.5,3\n# later\n\"c\",A,4096,7,0\n",
                        "A title\nsrc;dst;size;start;dport;note\n0;1.0;1e3;5 us;200;\"two\nlines\"\n",
                        "\ufefffrom\tto\tbytes\r\nb\tc\t64KiB\r\n",
                        "2\n0 1 3 100 200000 2.0\n2 1 3 100 1 2.000001\nsome prose\n",
                        "0 2 3 5000 0.5\n")
                .map(text -> text.getBytes(UTF_8));
    }

    @MethodSource("files")
    @DictionaryEntries({"start_ns", "start_s", "TiB", "e99", "e-99", "1,000", "\"\"", "|", "\u00b5s"})
    @FuzzTest
    void flows(byte[] input) throws IOException {
        List<Flow> flows;
        try {
            flows = read(input);
        } catch (BadFileException refusal) {
            assertTrue(refusal.getMessage().matches("[^\\p{Cc}]{10,900}"), refusal.getMessage());
            return;
        }
        assertEquals(flows, read(write(flows)));
    }

    @ParameterizedTest
    @MethodSource("files")
    void everySeedHasFlows(byte[] seed) throws IOException {
        assertTrue(read(seed).get(0).bytes() > 0);
    }

    private static List<Flow> read(byte[] content) throws IOException {
        return FlowFile.read(Files.write(folder.resolve("flows"), content), HOSTS, note -> {})
                .flows();
    }

    private static byte[] write(List<Flow> flows) {
        return flows.stream()
                .map(flow -> "%d,%d,%d,%d,%d,%d"
                        .formatted(flow.from(), flow.to(), flow.bytes(), flow.startNs(), flow.priority(), flow.label()))
                .collect(Collectors.joining("\n", "from,to,bytes,start_ns,priority,dport\n", "\n"))
                .getBytes(UTF_8);
    }
}
