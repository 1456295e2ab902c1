package io.verbsim.cli;

import com.google.common.net.HostAndPort;
import io.verbsim.sdk.Cluster;
import java.time.Duration;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** How a command that looks at a cluster reaches it. */
final class ClientOptions {
    static final String DEFAULT_FABRIC = "127.0.0.1:7470";

    @Spec(Spec.Target.MIXEE)
    CommandSpec command;

    @Option(
            names = "--fabric",
            paramLabel = "HOST:PORT",
            defaultValue = DEFAULT_FABRIC,
            converter = Converters.Address.class,
            description = "The fabric of the cluster.")
    HostAndPort fabric;

    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            defaultValue = "30s",
            converter = Converters.Time.class,
            description = "How long to wait for an answer.")
    Duration timeout;

    Cluster connect() {
        if (timeout.isZero()) {
            throw new ParameterException(command.commandLine(), "--timeout must be more than 0");
        }
        return Cluster.builder(fabric.toString()).timeout(timeout).connect();
    }
}
