package io.verbsim.cli.server;

import com.google.common.base.Suppliers;
import io.netty.util.NetUtil;
import io.verbsim.cli.options.Converters;
import io.verbsim.cli.options.CredentialOptions;
import io.verbsim.internal.security.Credentials;
import io.verbsim.internal.security.Identity;
import io.verbsim.internal.security.Trust;
import io.verbsim.runtime.host.LiveHost;
import io.verbsim.runtime.host.Neighbours;
import io.verbsim.runtime.host.Security;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** Who can reach a server. */
public final class BindOptions {
    @Spec(Spec.Target.MIXEE)
    CommandSpec command;

    @Option(
            names = "--bind",
            paramLabel = "ADDRESS",
            defaultValue = "127.0.0.1",
            converter = Converters.LocalAddress.class,
            description = "The address to listen on.")
    InetAddress bind;

    @Option(names = "--insecure", description = "Allow --bind beyond loopback without a token.")
    boolean insecure;

    @Option(
            names = "--tls-cert",
            paramLabel = "FILE",
            description = "Serve and dial with TLS, with the certificate and its chain in this PEM file.")
    @Nullable
    Path certificate;

    @Option(names = "--tls-key", paramLabel = "FILE", description = "The certificate's private key, as a PEM file.")
    @Nullable
    Path key;

    @Option(
            names = "--client-timeout",
            paramLabel = "TIME",
            defaultValue = LiveHost.CLIENT_TIMEOUT_SECONDS + "s",
            converter = Converters.ClientTimeout.class,
            description = "How long a client's machine may be silent before all that the client holds is freed."
                    + " A client that is only paused keeps it.")
    Duration clientTimeout;

    @Mixin
    CredentialOptions credentials;

    private final Neighbours neighbours = new Neighbours();
    private final Supplier<Security> security = Suppliers.memoize(() -> credentials.checked(this::readSecurity));

    public InetAddress address() {
        if (!bind.isLoopbackAddress()
                && !insecure
                && security.get().credentials().token() == null) {
            throw new ParameterException(
                    command.commandLine(),
                    "Binding " + NetUtil.toAddressString(bind)
                            + " needs --insecure or a token (--token-file), as anyone who can reach it could use the cluster");
        }
        return bind;
    }

    Credentials dialling() {
        return security.get().credentials();
    }

    public LiveHost newHost(String name) {
        return new LiveHost(
                name, address(), EnumSet.allOf(LiveHost.Feature.class), security.get(), clientTimeout, neighbours);
    }

    /** A host that only this machine can reach, under the same token and TLS. */
    LiveHost newLoopbackHost(String name) {
        return new LiveHost(
                name, InetAddress.getLoopbackAddress(), Set.of(), security.get(), clientTimeout, neighbours);
    }

    private Security readSecurity() {
        if ((certificate == null) != (key == null)) {
            throw new IllegalArgumentException("--tls-cert and --tls-key go together");
        }
        Trust trust = credentials.authorities == null ? null : Trust.read(credentials.authorities);
        if (certificate == null || key == null) {
            if (trust != null) {
                throw new IllegalArgumentException(
                        "A server with --tls-ca needs --tls-cert and --tls-key too, as the fabric and its agents call each other");
            }
            return new Security(new Credentials(credentials.token(), null, credentials.serverName), null);
        }
        Identity identity = Identity.read(certificate, key);
        return new Security(
                new Credentials(credentials.token(), Trust.ownAnd(identity, trust), credentials.serverName), identity);
    }
}
