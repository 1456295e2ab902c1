package io.verbsim.examples.manual;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/**
 * Each Java or XML block of the manual must be an unbroken stretch of a file under examples/, where the tests run
 * everything. White space and line comments do not count.
 */
final class QuotationsTest {
    private static final Pattern BLOCK = Pattern.compile("(?ms)^ *```(?:java|xml)\n(.*?)^ *```$");

    @TestFactory
    List<DynamicTest> everyBlockIsQuotedFromCodeThatRuns() throws IOException {
        List<String> sources = sources();
        List<Path> pages = new ArrayList<>(files("../docs", ".md"));
        pages.addAll(List.of(Path.of("../README.md"), Path.of("README.md")));
        List<DynamicTest> blocks = new ArrayList<>();
        for (Path page : pages) {
            BLOCK.matcher(Files.readString(page))
                    .results()
                    .map(found -> found.group(1))
                    .forEach(block -> blocks.add(dynamicTest(
                            page + ": " + block.lines().findFirst().orElse(""),
                            () -> assertThat(isQuoted(block, sources))
                                    .withFailMessage("No file under examples/ has this block of %s:%n%s", page, block)
                                    .isTrue())));
        }
        assertThat(blocks).isNotEmpty();
        return blocks;
    }

    @Test
    void layoutMayDifferButNoLineMayBeChangedOrLeftOut() {
        List<String> sources = List.of(code("a(1);\nb(2,\n    3); // why\nc();\n"));

        assertThat(isQuoted("a(1); // one\nb(2, 3);", sources)).isTrue();
        assertThat(isQuoted("a(1);\nb(2, 4);", sources)).isFalse();
        assertThat(isQuoted("a(1);\nc();", sources)).isFalse();
    }

    private static boolean isQuoted(String block, List<String> sources) {
        String code = code(block);
        return sources.stream().anyMatch(source -> source.contains(code));
    }

    private static List<String> sources() throws IOException {
        List<Path> files = new ArrayList<>(files("src", ".java"));
        files.addAll(files("kv-store/src", ".java"));
        files.add(Path.of("kv-store/pom.xml"));
        List<String> sources = new ArrayList<>();
        for (Path file : files) {
            sources.add(code(Files.readString(file)));
        }
        return sources;
    }

    private static List<Path> files(String folder, String suffix) throws IOException {
        try (Stream<Path> all = Files.walk(Path.of(folder))) {
            return all.filter(file -> file.toString().endsWith(suffix)).sorted().toList();
        }
    }

    private static String code(String text) {
        return text.lines().map(line -> line.replaceAll("(^|\\s)//.*|\\s", "")).collect(Collectors.joining());
    }
}
