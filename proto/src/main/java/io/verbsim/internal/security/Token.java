package io.verbsim.internal.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.CharMatcher;
import com.google.common.hash.Hashing;
import io.grpc.Metadata;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The one secret of a cluster, which travels as a bearer token (RFC 6750). No message or toString shows it. */
public final class Token {
    private static final Metadata.Key<String> HEADER =
            Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);
    private static final String SCHEME = "Bearer ";
    private static final int MAX_LENGTH = 1024;

    private final String secret;
    private final byte[] digest;

    private Token(String text, String subject) {
        secret = text.strip();
        if (secret.isEmpty()) {
            throw new IllegalArgumentException(subject + " is empty.");
        }
        if (secret.length() > MAX_LENGTH || !CharMatcher.inRange('!', '~').matchesAllOf(secret)) {
            throw new IllegalArgumentException(
                    subject + " must be one word of at most " + MAX_LENGTH + " printable ASCII characters.");
        }
        digest = digest(secret);
    }

    /** White space around the text is ignored. */
    public static Token of(String text) {
        return new Token(text, "The token");
    }

    public static Token read(Path path) {
        SecretFile file = new SecretFile("token", path);
        return new Token(file.text(), file.subject());
    }

    public String reveal() {
        return secret;
    }

    void addTo(Metadata headers) {
        headers.put(HEADER, SCHEME + secret);
    }

    /** Says why a call with these headers may not be served. Digests are compared, so time does not tell the length. */
    public Optional<String> objection(Metadata headers) {
        return objection(headers.get(HEADER));
    }

    /** The same for the value of the authorization header, which is null if there is none. */
    public Optional<String> objection(@Nullable String header) {
        if (header == null || !header.regionMatches(true, 0, SCHEME, 0, SCHEME.length())) {
            return Optional.of("it needs a bearer token, and none was given");
        }
        return MessageDigest.isEqual(
                        digest, digest(header.substring(SCHEME.length()).strip()))
                ? Optional.empty()
                : Optional.of("it has another token than the one given");
    }

    private static byte[] digest(String text) {
        return Hashing.sha256().hashString(text, UTF_8).asBytes();
    }

    @Override
    public String toString() {
        return "(a token)";
    }
}
