package io.verbsim.internal.security;

import com.google.common.base.Strings;
import com.google.common.base.Throwables;
import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
import com.google.common.net.InternetDomainName;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ChannelCredentials;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.ForwardingClientCall.SimpleForwardingClientCall;
import io.grpc.ForwardingClientCallListener.SimpleForwardingClientCallListener;
import io.grpc.InsecureChannelCredentials;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.TlsChannelCredentials;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a caller shows a server, and what it expects of it. As an interceptor it adds the token, and turns each way in
 * which the two can disagree into UNAUTHENTICATED, with a description that completes a sentence about the server.
 *
 * @param trust null for no TLS
 * @param serverName null to expect the host that is dialled
 */
public record Credentials(
        @Nullable Token token,
        @Nullable Trust trust,
        @Nullable String serverName) implements ClientInterceptor {
    public static final Credentials NONE = new Credentials(null, null, null);

    /** What a server with TLS tells a caller without. */
    public static final String TLS_ONLY = "this port speaks only TLS";

    public Credentials {
        if (serverName != null) {
            checkServerName(serverName, trust != null);
        }
    }

    public static void checkServerName(String serverName, boolean tls) {
        if (!tls) {
            throw new IllegalArgumentException("A TLS server name needs a CA file too, which turns TLS on.");
        }
        if (!InetAddresses.isInetAddress(serverName) && !isHostName(serverName)) {
            throw new IllegalArgumentException("The TLS server name '" + serverName + "' is not a host name.");
        }
    }

    private static boolean isHostName(String name) {
        return InternetDomainName.isValid(name) && !name.contains("_");
    }

    public ChannelCredentials channelCredentials() {
        return trust == null
                ? InsecureChannelCredentials.create()
                : TlsChannelCredentials.newBuilder().trustManager(trust).build();
    }

    /** Whom the server at this address must prove to be. */
    public HostAndPort authority(HostAndPort dialled) {
        return HostAndPort.fromParts(Objects.requireNonNullElse(serverName, dialled.getHost()), dialled.getPort());
    }

    @Override
    public <Q, R> ClientCall<Q, R> interceptCall(MethodDescriptor<Q, R> method, CallOptions options, Channel next) {
        return new SimpleForwardingClientCall<>(next.newCall(method, options)) {
            @Override
            public void start(Listener<R> listener, Metadata headers) {
                if (token != null) {
                    token.addTo(headers);
                }
                super.start(
                        new SimpleForwardingClientCallListener<>(listener) {
                            @Override
                            public void onClose(Status status, Metadata trailers) {
                                super.onClose(explained(status), trailers);
                            }
                        },
                        headers);
            }
        };
    }

    private Status explained(Status status) {
        if (status.isOk()) {
            return status;
        }
        for (Throwable cause : Throwables.getCausalChain(status.asException())) {
            if (trust == null && Strings.nullToEmpty(cause.getMessage()).contains("debug data: " + TLS_ONLY)) {
                return Status.UNAUTHENTICATED.withDescription(
                        "it speaks only TLS; say whom to trust with --tls-ca or VERBSIM_TLS_CA");
            }
            if (cause instanceof Trust.Distrusted) {
                return Status.UNAUTHENTICATED.withDescription(cause.getMessage());
            }
            // By name, since the API's module does not depend on Netty.
            if (cause.getClass().getSimpleName().equals("NotSslRecordException")) {
                return Status.UNAUTHENTICATED.withDescription("it does not speak TLS, which the caller was set to use");
            }
        }
        return status;
    }
}
