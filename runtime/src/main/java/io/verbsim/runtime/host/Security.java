package io.verbsim.runtime.host;

import io.verbsim.internal.security.Credentials;
import io.verbsim.internal.security.Identity;
import org.jspecify.annotations.Nullable;

/**
 * How a live host guards its gRPC and link ports, and calls other hosts.
 *
 * @param credentials whose token the host also demands of its own callers
 * @param identity null to serve without TLS
 */
public record Security(Credentials credentials, @Nullable Identity identity) {
    static final Security NONE = new Security(Credentials.NONE, null);
}
