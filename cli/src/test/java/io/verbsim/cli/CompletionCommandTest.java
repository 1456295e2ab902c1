package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class CompletionCommandTest {
    /** Calls the registered function as bash does for a tab at the end of the line. */
    private static final String PRESS_TAB = """
            source "$1"
            COMP_LINE=$2
            read -ra COMP_WORDS <<<"$COMP_LINE"
            COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
            $(complete -p verbsim | sed 's/.*-F \\([^ ]*\\).*/\\1/')
            echo "${COMPREPLY[@]}"
            """;

    @RegisterExtension
    final Processes processes = new Processes();

    @ParameterizedTest
    @CsvSource({
        "verbsim devi, devinfo",
        "verbsim fabric --link-p, --link-port",
        "verbsim fault add --prob, --probability"
    })
    void bashCompletesCommandsAndFlags(String typed, String offered, @TempDir Path folder) throws Exception {
        processes.require("bash", "--version");
        Path script = Files.writeString(
                folder.resolve("completion"), Outcome.of("completion").succeeded());

        Outcome tab = processes
                .start(List.of("bash", "-c", PRESS_TAB, "bash", script.toString(), typed))
                .finish();

        assertThat(tab.out().strip()).as(tab.err()).isEqualTo(offered);
    }
}
