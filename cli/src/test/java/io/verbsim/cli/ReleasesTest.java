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
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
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
        String upgrading = upgradeSteps();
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

    /** An exclusion is how japicmp is told to allow a break. A new element of an annotation is none. */
    @Test
    void whatJapicmpPassesOverHasAnUpgradeStep() throws IOException {
        String upgrading = upgradeSteps();
        Stream<String> excluded = Pattern.compile("<exclude>io\\.verbsim\\.(?:sdk|testkit)\\.([\\w#$.]+)")
                .matcher(Files.readString(Path.of("../pom.xml")))
                .results()
                .map(found -> found.group(1).replaceAll("[#$]", "."));

        assertThat(excluded)
                .contains("internal")
                .filteredOn(name -> !upgrading.contains("`" + name))
                .isSubsetOf("internal", "WithCluster.check", "WithCluster.suppress");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Upgrading | `Wc.slid` is gone.                 | 0
            Upgrading | The `slid` of `Wc` is gone.        | 0
            Upgrading | `Wc.sl` is gone.                   | 1
            Upgrading | The slid of `Wc` is gone.          | 1
            SDK       | `Wc.slid` is gone.                 | 1
            """)
    @DisabledOnOs(OS.WINDOWS)
    void breakOfTheProtosPassesOnlyWithAnUpgradeStep(String heading, String entry, int status, @TempDir Path folder)
            throws Exception {
        Path changelog =
                Files.writeString(folder.resolve("log"), "### " + heading + "\n\n- Other `things`.\n- " + entry + "\n");
        Path findings = Files.writeString(
                folder.resolve("findings"),
                "work.proto:9:1:Previously present field \"9\" with name \"slid\" on message \"Wc\" was deleted.\n");

        assertThat(new ProcessBuilder(
                                "awk", "-f", "../.ci/unlisted-breaks.awk", changelog.toString(), findings.toString())
                        .start()
                        .waitFor())
                .isEqualTo(status);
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

    private static String upgradeSteps() throws IOException {
        return Pattern.compile("(?ms)^### Upgrading$.*?(?=^#)")
                .matcher(Files.readString(Path.of("../CHANGELOG.md")))
                .results()
                .map(MatchResult::group)
                .collect(Collectors.joining());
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
