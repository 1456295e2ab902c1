package io.verbsim.runtime.host;

import io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import io.grpc.Grpc;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.grpc.health.v1.HealthGrpc;
import io.verbsim.internal.security.Token;
import io.verbsim.runtime.socket.UnauthenticatedConnections;
import java.net.SocketAddress;
import java.util.Objects;
import java.util.Optional;

/** Ends every call that lacks the token before its service sees it. Only health checks are open. */
record TokenGuard(Token token, UnauthenticatedConnections unauthenticated) implements ServerInterceptor {
    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
        SocketAddress local = Objects.requireNonNull(call.getAttributes().get(Grpc.TRANSPORT_ATTR_LOCAL_ADDR));
        SocketAddress remote = Objects.requireNonNull(call.getAttributes().get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR));
        Optional<String> objection = token.objection(headers);
        if (objection.isEmpty()) {

            return next.startCall(call, headers);
        }
        if (!HealthGrpc.SERVICE_NAME.equals(call.getMethodDescriptor().getServiceName())) {
            return refuse(call, Status.UNAUTHENTICATED.withDescription(objection.get()));
        }
        Runnable onEnd = unauthenticated.openCall(local, remote);
        if (onEnd == null) {
            return refuse(
                    call,
                    Status.RESOURCE_EXHAUSTED.withDescription("a connection without the token may have "
                            + UnauthenticatedConnections.MAX_CALLS + " calls open"));
        }
        return new SimpleForwardingServerCallListener<>(next.startCall(call, headers)) {
            @Override
            public void onCancel() {
                onEnd.run();
                super.onCancel();
            }

            @Override
            public void onComplete() {
                onEnd.run();
                super.onComplete();
            }
        };
    }

    private static <Q> ServerCall.Listener<Q> refuse(ServerCall<Q, ?> call, Status status) {
        call.close(status, new Metadata());
        return new ServerCall.Listener<>() {};
    }
}
