package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

final class ErrorsManualTest {
    @Test
    void tablesListExactlyTheCodesOfEveryCause() throws IOException {
        List<String> codes = Surface.codes();
        List<String> listed = Pattern.compile("^\\| `([A-Z_0-9]+)` \\| .+ \\|$", Pattern.MULTILINE)
                .matcher(tablesOfCodes())
                .results()
                .map(row -> row.group(1))
                .toList();

        assertThat(codes)
                .as("codes that have no row in the manual")
                .isNotEmpty()
                .isSubsetOf(listed);
        assertThat(codes).as("a code has one meaning").doesNotHaveDuplicates();
        assertThat(listed).as("rows of the manual that are no code").isSubsetOf(codes);
    }

    /** A page may list the codes of its own topic. */
    private static String tablesOfCodes() throws IOException {
        Pattern table = Pattern.compile("^\\| Code \\| Meaning \\|\n(\\|.*\n)+", Pattern.MULTILINE);
        StringBuilder tables = new StringBuilder();
        try (DirectoryStream<Path> pages = Files.newDirectoryStream(Path.of("../docs"), "*.md")) {
            for (Path page : pages) {
                table.matcher(Files.readString(page)).results().forEach(found -> tables.append(found.group()));
            }
        }
        return tables.toString();
    }
}
