package io.verbsim.testkit.oracle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;

/** Verbs scenarios recorded on Linux Soft-RoCE, one a line. {@code -Dverbsim.cases=FILE} reads another file. */
final class Scenarios {
    private Scenarios() {}

    static Stream<DynamicTest> each(Consumer<JsonNode> test) throws IOException {
        String other = System.getProperty("verbsim.cases");
        try (InputStream in = other == null
                ? Scenarios.class.getResourceAsStream("/verbs-scenarios.jsonl")
                : Files.newInputStream(locate(other))) {
            List<JsonNode> scenarios = new ObjectMapper()
                    .readerFor(JsonNode.class)
                    .<JsonNode>readValues(in)
                    .readAll();
            assertThat(scenarios).isNotEmpty();
            return scenarios.stream()
                    .map(scenario -> DynamicTest.dynamicTest(scenario.get("id").asText(), () -> {
                        assumeFalse(
                                scenario.findValuesAsText("basis").stream()
                                        .anyMatch(basis -> basis.contains("SendWithTooSmallRecv")),
                                "it expects a datagram that is too long to be dropped, and our cards fail the receive");
                        test.accept(scenario);
                    }));
        }
    }

    /** Maven runs a test in its module, while a relative path is usually typed at the project's root. */
    private static Path locate(String file) {
        return Files.exists(Path.of(file)) ? Path.of(file) : Path.of("..").resolve(file);
    }

    /** The setup and then the steps. */
    static List<JsonNode> ops(JsonNode scenario) {
        return Stream.concat(
                        scenario.path("setup").valueStream(),
                        scenario.path("steps").valueStream())
                .toList();
    }

    /** The results that a step may have; none if it is not compared. */
    static List<JsonNode> accepted(JsonNode step) {
        if (step.has("hardware")) {
            return step.get("hardware").get("accept").valueStream().toList();
        }
        return step.has("observed") ? List.of(step.get("observed")) : List.of();
    }
}
