package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.verbsim.testkit.TestCluster;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Holds the product to what each release had. Today's names go to {@code target/surface}, for the next release. */
public final class ReleasesTest {
    private static final Path TODAY = Path.of("target/surface");

    /** The folder of each release. */
    public static List<Path> releases() {
        return Stream.of(new File("src/test/releases").listFiles())
                .map(File::toPath)
                .sorted()
                .toList();
    }

    @BeforeAll
    static void listNames() throws IOException {
        Files.createDirectories(TODAY);
        Files.write(TODAY.resolve("flags.txt"), Surface.flags());
        Files.write(TODAY.resolve("codes.txt"), Surface.codes());
        Files.write(TODAY.resolve("json.txt"), Surface.jsonKeys());
    }

    @ParameterizedTest
    @MethodSource("releases")
    void everyFlagCodeAndJsonKeyIsStillThereOrHasAnUpgradeStep(Path release) throws IOException {
        String upgrading = Pattern.compile("(?ms)^### Upgrading$.*?(?=^#)")
                .matcher(Files.readString(Path.of("../CHANGELOG.md")))
                .results()
                .map(MatchResult::group)
                .collect(Collectors.joining());
        for (String list : List.of("flags.txt", "codes.txt", "json.txt")) {
            assertThat(Files.readAllLines(release.resolve(list)))
                    .as(list)
                    .isNotEmpty()
                    .filteredOn(line -> !upgrading.contains("`" + line.replaceFirst(" \\[.*", "") + "`"))
                    .isSubsetOf(Files.readAllLines(TODAY.resolve(list)));
        }
    }

    @ParameterizedTest
    @MethodSource("releases")
    void fabricFileHasTheSameMeaning(Path release) throws IOException {
        Path file = release.resolve("fabric.yaml");

        assertHolds(
                new ObjectMapper().readTree(release.resolve("topology.json").toFile()), json("topology " + file), "");
        try (TestCluster cluster =
                TestCluster.builder().fabricFile(file).virtualTime(true).start()) {
            assertThat(cluster.client().faults().list())
                    .zipSatisfy(
                            Files.readAllLines(release.resolve("faults.txt")),
                            (fault, rule) -> assertThat(fault.spec().toString()).endsWith(rule + "}"));
        }
    }

    @Test
    void manualHasEveryJsonKey() throws IOException {
        String manual = Files.readString(Path.of("../docs/json.md"));
        Collection<String> keys = Files.readAllLines(TODAY.resolve("json.txt"));

        assertThat(keys)
                .filteredOn(key -> !key.startsWith("devinfo "))
                .filteredOn(key -> !manual.contains("`" + key.substring(key.lastIndexOf('.') + 1) + "`"))
                .isEmpty();
    }

    private static JsonNode json(String commandLine) throws IOException {
        return new ObjectMapper().readTree(Outcome.of(commandLine + " --json").succeeded());
    }

    /** Keys may have been added since. */
    private static void assertHolds(JsonNode expected, JsonNode actual, String path) {
        if (expected.isObject()) {
            expected.forEachEntry((key, value) -> assertHolds(value, actual.path(key), path + "." + key));
        } else if (expected.isArray()) {
            assertThat(actual.size()).as(path).isEqualTo(expected.size());
            for (int i = 0; i < expected.size(); i++) {
                assertHolds(expected.get(i), actual.get(i), path + "[" + i + "]");
            }
        } else {
            assertThat(actual).as(path).isEqualTo(expected);
        }
    }
}
