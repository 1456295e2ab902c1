package io.verbsim.cli.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.Streams;
import io.verbsim.cli.Outcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.yaml.snakeyaml.Yaml;

/** The checkout, and the JSON and YAML that tools print about it. */
final class Project {
    static final Path ROOT = Path.of("..").toAbsolutePath().normalize();
    private static final ObjectMapper MAPPER = new ObjectMapper();

    private Project() {}

    static String version() {
        return System.getProperty("verbsim.version");
    }

    static String read(String path) throws IOException {
        return Files.readString(ROOT.resolve(path));
    }

    static JsonNode json(String text) throws IOException {
        return MAPPER.readTree(text);
    }

    /** The documents that are not empty. */
    static List<JsonNode> yaml(String text) {
        return Streams.stream(new Yaml().loadAll(text))
                .filter(Objects::nonNull)
                .<JsonNode>map(MAPPER::valueToTree)
                .toList();
    }

    static List<String> texts(JsonNode array) {
        return array.valueStream().map(JsonNode::asText).toList();
    }

    /** The output of a program that has succeeded, and may have logged. */
    static String output(Outcome outcome) {
        assertThat(outcome.status()).as("%s%s", outcome.out(), outcome.err()).isZero();
        return outcome.out();
    }
}
