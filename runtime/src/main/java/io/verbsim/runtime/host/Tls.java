package io.verbsim.runtime.host;

import com.google.common.net.HostAndPort;
import io.grpc.netty.GrpcSslContexts;
import io.netty.channel.Channel;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.verbsim.internal.security.Credentials;
import io.verbsim.internal.security.Identity;
import io.verbsim.internal.security.Trust;
import io.verbsim.runtime.link.TcpLinks;
import java.io.UncheckedIOException;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** A host's TLS contexts, each null where it has no TLS. */
final class Tls implements TcpLinks.Encryption {
    private final Credentials credentials;
    private final @Nullable SslContext serving;
    private final @Nullable SslContext dialling;

    Tls(Security security) {
        credentials = security.credentials();
        Identity identity = security.identity();
        Trust trust = credentials.trust();
        try {
            serving = identity == null
                    ? null
                    : GrpcSslContexts.configure(SslContextBuilder.forServer(identity.key(), identity.chain()))
                            .build();
            dialling = trust == null
                    ? null
                    : SslContextBuilder.forClient()
                            .trustManager(trust)
                            .endpointIdentificationAlgorithm("HTTPS")
                            .build();
        } catch (SSLException e) {
            throw cannotSetUp(e);
        }
    }

    /** Unlike gRPC's, it does not offer HTTP/2. */
    static @Nullable SslContext forBrowsers(Security security) {
        Identity identity = security.identity();
        try {
            return identity == null
                    ? null
                    : SslContextBuilder.forServer(identity.key(), identity.chain())
                            .build();
        } catch (SSLException e) {
            throw cannotSetUp(e);
        }
    }

    private static UncheckedIOException cannotSetUp(SSLException cause) {
        return new UncheckedIOException("cannot set up TLS: " + cause.getMessage(), cause);
    }

    @Nullable
    SslContext serving() {
        return serving;
    }

    @Override
    public void onAccepted(Channel socket) {
        if (serving != null) {
            socket.pipeline().addFirst(serving.newHandler(socket.alloc()));
        }
    }

    @Override
    public void onDialling(Channel socket, HostAndPort address) {
        if (dialling != null) {
            HostAndPort expected = credentials.authority(address);
            socket.pipeline().addFirst(dialling.newHandler(socket.alloc(), expected.getHost(), expected.getPort()));
        }
    }
}
