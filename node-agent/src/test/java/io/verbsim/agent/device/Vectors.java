package io.verbsim.agent.device;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.Streams;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;

/** Reads files of recorded cases, one JSON object per line. */
public final class Vectors {
    private static final HexFormat HEX = HexFormat.of();

    private Vectors() {}

    /** One test per case of a resource, or of the file that the property verbsim.cases names. */
    public static Stream<DynamicTest> tests(String resource, Consumer<JsonNode> replay) throws IOException {
        String file = System.getProperty("verbsim.cases");
        try (InputStream in =
                file == null ? Vectors.class.getResourceAsStream(resource) : Files.newInputStream(locate(file))) {
            List<JsonNode> cases = new ObjectMapper()
                    .readerFor(JsonNode.class)
                    .<JsonNode>readValues(in)
                    .readAll();
            assertThat(cases).isNotEmpty();
            return cases.stream()
                    .map(each -> DynamicTest.dynamicTest(each.get("name").asText(), () -> replay.accept(each)));
        }
    }

    /** Maven runs a test in its module, while a relative path is usually typed at the project's root. */
    private static Path locate(String file) {
        return Files.exists(Path.of(file)) ? Path.of(file) : Path.of("..").resolve(file);
    }

    /** A JSON number or a "0x" string; zero if absent. */
    public static long number(JsonNode node) {
        return node.isTextual() ? Long.parseUnsignedLong(node.asText().substring(2), 16) : node.asLong();
    }

    public static int word(JsonNode node) {
        return (int) number(node);
    }

    public static byte[] bytes(JsonNode hex) {
        return HEX.parseHex(hex.asText());
    }

    public static Stream<JsonNode> each(JsonNode array) {
        return Streams.stream(array.elements());
    }

    /** The sum of the values of an enum's constants, named without their prefix. */
    public static int flags(JsonNode names, ToIntFunction<String> value) {
        return each(names).map(JsonNode::asText).mapToInt(value).sum();
    }

    public static void assertMatches(byte[] actual, byte[] expected, byte[] mask) {
        assertThat(masked(actual, mask)).isEqualTo(masked(expected, mask));
    }

    /** The recorded bytes, with garbage wherever the mask says that they do not matter. */
    public static byte[] withGarbage(JsonNode recorded) {
        byte[] bytes = bytes(recorded.get("hex"));
        byte[] mask = bytes(recorded.get("mask"));
        for (int at = 0; at < bytes.length; at++) {
            bytes[at] = mask[at] == 0 ? (byte) 0xa5 : bytes[at];
        }
        return bytes;
    }

    private static String masked(byte[] bytes, byte[] mask) {
        byte[] masked = bytes.clone();
        for (int at = 0; at < masked.length; at++) {
            masked[at] &= mask[at];
        }
        return HEX.formatHex(masked);
    }
}
