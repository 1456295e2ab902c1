package io.verbsim.cli.options;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

final class ClientOptionsTest {
    @Test
    void tokenFileIsReadOnceSoThatItMayBeAPipe(@TempDir Path folder) throws IOException {
        Path file = Files.writeString(folder.resolve("token"), "s3cret");
        ClientOptions options = CommandLine.populateCommand(new ClientOptions(), "--token-file=" + file);
        options.builder();

        Files.writeString(file, "");

        assertThat(options.credentials.token().reveal()).isEqualTo("s3cret");
    }
}
