package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Makes NAME.crt and NAME.key in a folder with openssl, as an operator would. */
final class Certificates {
    static final String EC = "ec -pkeyopt ec_paramgen_curve:P-256";

    private final Processes processes = new Processes();
    private final Path folder;

    /** Starts with the authority "ca". */
    Certificates(Path folder) throws IOException, InterruptedException {
        this.folder = folder;
        processes.require("openssl", "version");
        authority("ca");
    }

    void authority(String name) throws IOException, InterruptedException {
        openssl("req -x509 -nodes -newkey %s -subj /CN=%s -keyout %2$s.key -out %2$s.crt".formatted(EC, name));
    }

    /** Signed by "ca", for names such as DNS:verbsim. */
    void server(String name, String keyType, String names, int days) throws IOException, InterruptedException {
        Files.writeString(folder.resolve(name + ".ext"), "subjectAltName=" + names);
        openssl("req -new -nodes -newkey %s -subj /CN=%s -keyout %2$s.key -out %2$s.csr".formatted(keyType, name));
        openssl("x509 -req -in %s.csr -extfile %1$s.ext -CA ca.crt -CAkey ca.key -days %d -out %1$s.crt"
                .formatted(name, days));
    }

    void openssl(String arguments) throws IOException, InterruptedException {
        List<String> command = Splitter.on(' ').splitToList("openssl " + arguments);
        Process process = new ProcessBuilder(command).directory(folder.toFile()).start();
        process.getOutputStream().close();
        Outcome outcome = new Running(process).finish();
        assertThat(outcome.status()).as(outcome.err()).isZero();
    }

    /** Puts the folder in place of each @ in a command line. */
    String expand(String text) {
        return text.replace("@", folder + "/");
    }
}
