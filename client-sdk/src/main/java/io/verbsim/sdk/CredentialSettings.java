package io.verbsim.sdk;

import com.google.common.base.Strings;
import io.verbsim.internal.security.Credentials;
import io.verbsim.internal.security.Token;
import io.verbsim.internal.security.Trust;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a builder was told of tokens and TLS. The environment supplies the rest. */
final class CredentialSettings {
    @Nullable
    Token token;

    @Nullable
    Trust trust;

    @Nullable
    String serverName;

    boolean plaintext;

    Credentials resolve(Map<String, String> environment) {
        Token shown = token != null ? token : tokenIn(environment);
        if (plaintext) {
            return new Credentials(shown, null, null);
        }
        return new Credentials(
                shown,
                trust != null
                        ? trust
                        : variable(environment, "VERBSIM_TLS_CA")
                                .map(Path::of)
                                .map(Trust::read)
                                .orElse(null),
                serverName != null
                        ? serverName
                        : variable(environment, "VERBSIM_TLS_SERVER_NAME").orElse(null));
    }

    private static @Nullable Token tokenIn(Map<String, String> environment) {
        Optional<String> text = variable(environment, "VERBSIM_TOKEN");
        Optional<String> file = variable(environment, "VERBSIM_TOKEN_FILE");
        if (text.isPresent() && file.isPresent()) {
            throw new IllegalArgumentException("Set VERBSIM_TOKEN or VERBSIM_TOKEN_FILE, not both.");
        }
        return text.map(Token::of).or(() -> file.map(Path::of).map(Token::read)).orElse(null);
    }

    private static Optional<String> variable(Map<String, String> environment, String name) {
        return Optional.ofNullable(Strings.emptyToNull(environment.get(name)));
    }
}
