package io.verbsim.cli.options;

import com.google.common.net.HostAndPort;
import io.verbsim.internal.security.Credentials;
import io.verbsim.internal.security.Token;
import io.verbsim.internal.security.Trust;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.internal.TcpTransport;
import io.verbsim.sdk.internal.Transport;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** How a command that looks at a cluster reaches it. */
public final class ClientOptions {
    public static final String DEFAULT_FABRIC = "127.0.0.1:7470";

    @Spec(Spec.Target.MIXEE)
    CommandSpec command;

    @Option(
            names = "--fabric",
            paramLabel = "HOST:PORT",
            defaultValue = DEFAULT_FABRIC,
            converter = Converters.Address.class,
            description = "The fabric of the cluster.")
    public HostAndPort fabric;

    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            defaultValue = "30s",
            converter = Converters.Time.class,
            description = "How long to wait for an answer.")
    public Duration timeout;

    @Mixin
    CredentialOptions credentials;

    public Cluster connect() {
        return builder().connect();
    }

    /** The variables that let another verbsim command reach the same cluster, from any directory. */
    public Map<String, String> asVariables() {
        Map<String, String> variables = new LinkedHashMap<>(Map.of("VERBSIM_FABRIC", fabric.toString()));
        Token token = credentials.token();
        if (token != null) {
            Path file = credentials.token == null ? credentials.tokenFile : null;
            boolean rereadable = file != null && Files.isRegularFile(file);
            variables.put("VERBSIM_TOKEN", rereadable ? "" : token.reveal());
            variables.put(
                    "VERBSIM_TOKEN_FILE",
                    file != null && rereadable ? file.toAbsolutePath().toString() : "");
        }
        Optional.ofNullable(credentials.authorities)
                .ifPresent(file ->
                        variables.put("VERBSIM_TLS_CA", file.toAbsolutePath().toString()));
        Optional.ofNullable(credentials.serverName).ifPresent(name -> variables.put("VERBSIM_TLS_SERVER_NAME", name));
        return variables;
    }

    public boolean usesTls() {
        return credentials.authorities != null;
    }

    /** Whether there is a token or TLS. */
    public boolean isGuarded() {
        return usesTls() || credentials.token() != null;
    }

    /** For a call that the SDK does not have. {@link #connect} has checked the flags. */
    public Transport transport() {
        Trust trust = credentials.authorities == null ? null : Trust.read(credentials.authorities);
        return new TcpTransport(new Credentials(credentials.token(), trust, credentials.serverName), timeout);
    }

    /** Has the address, the timeout, the token and TLS. */
    public Cluster.Builder builder() {
        if (timeout.isZero()) {
            throw new ParameterException(command.commandLine(), "--timeout must be more than 0");
        }
        return credentials.checked(() -> {
            if (credentials.serverName != null) {
                Credentials.checkServerName(credentials.serverName, credentials.authorities != null);
            }
            Cluster.Builder builder = Cluster.builder(fabric.toString()).timeout(timeout);
            Optional.ofNullable(credentials.token()).map(Token::reveal).ifPresent(builder::token);
            Optional.ofNullable(credentials.authorities).ifPresent(builder::tls);
            Optional.ofNullable(credentials.serverName).ifPresent(builder::tlsServerName);
            return builder;
        });
    }
}
