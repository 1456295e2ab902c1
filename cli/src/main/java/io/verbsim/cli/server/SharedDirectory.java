package io.verbsim.cli.server;

import com.google.common.net.HostAndPort;
import io.verbsim.cli.exec.NativeFiles;
import io.verbsim.cli.exec.Placement;
import io.verbsim.internal.security.Credentials;
import io.verbsim.sdk.internal.TcpTransport;
import io.verbsim.sdk.internal.Transport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.Map;

/** A volume through which an agent gives its device to programs in another container, which has no verbsim. */
final class SharedDirectory {
    private static final Duration ANSWER_TIME = Duration.ofSeconds(60);

    private final Path variables;
    private final NativeFiles files;

    /** Removes the variables of an earlier agent, so that programs wait for this one's. */
    SharedDirectory(Path directory) throws IOException {
        if (!Files.isWritable(directory)) {
            throw new IOException("--share needs a directory that this user can write, and " + directory + " is none");
        }
        variables = directory.resolve("env");
        Files.deleteIfExists(variables);
        files = new NativeFiles(directory);
    }

    /** The file appears whole, since programs are waiting for it. */
    void publish(String node, HostAndPort fabric, Credentials credentials) throws IOException {
        Map<String, String> placed;
        try (Transport transport = new TcpTransport(credentials, ANSWER_TIME)) {
            placed = Placement.variables(
                    Placement.locate(transport.channel(fabric.toString()), node, ANSWER_TIME), ANSWER_TIME, files);
        }
        placed.put("VERBSIM_OWN_NETWORK", "1");
        Path draft = Files.writeString(variables.resolveSibling("env.new"), Placement.script(placed));
        Files.move(draft, variables, StandardCopyOption.ATOMIC_MOVE);
    }
}
