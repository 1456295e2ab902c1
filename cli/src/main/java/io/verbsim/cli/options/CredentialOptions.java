package io.verbsim.cli.options;

import com.google.common.base.Suppliers;
import io.verbsim.internal.security.Token;
import java.nio.file.Path;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.Spec;

/** The cluster's token, and whom to trust when dialling. Servers and clients take the same. */
public final class CredentialOptions {
    @Spec(Spec.Target.MIXEE)
    CommandSpec command;

    @Option(
            names = "--token",
            paramLabel = "TOKEN",
            description =
                    "The cluster's token. Others on this machine can see a flag, so prefer the variable or a file.")
    @Nullable
    String token;

    @Option(names = "--token-file", paramLabel = "FILE", description = "A file that holds the token.")
    @Nullable
    Path tokenFile;

    @Option(
            names = "--tls-ca",
            paramLabel = "FILE",
            description = "Dial with TLS, and trust the certificates in this PEM file.")
    public @Nullable Path authorities;

    @Option(
            names = "--tls-server-name",
            paramLabel = "NAME",
            description = "The name to expect in a certificate, whatever address is dialled.")
    public @Nullable String serverName;

    /** Read once, since the file may be a pipe. */
    private final Supplier<@Nullable Token> chosen = Suppliers.memoize(this::readToken);

    public @Nullable Token token() {
        return chosen.get();
    }

    /** Either flag overrides the variable of the other. */
    private @Nullable Token readToken() {
        if (token == null || tokenFile == null) {
            return token != null ? Token.of(token) : tokenFile != null ? Token.read(tokenFile) : null;
        }
        ParseResult typed = command.commandLine().getParseResult();
        if (typed.hasMatchedOption("--token") == typed.hasMatchedOption("--token-file")) {
            throw new IllegalArgumentException(
                    typed.hasMatchedOption("--token")
                            ? "Give --token or --token-file, not both"
                            : "Set VERBSIM_TOKEN or VERBSIM_TOKEN_FILE, not both");
        }
        return typed.hasMatchedOption("--token") ? Token.of(token) : Token.read(tokenFile);
    }

    /** Runs something that reads these flags and their files, whose complaints are bad usage. */
    public <T> T checked(Supplier<T> reading) {
        try {
            return reading.get();
        } catch (IllegalArgumentException e) {
            throw new ParameterException(command.commandLine(), e.getMessage(), e);
        }
    }
}
