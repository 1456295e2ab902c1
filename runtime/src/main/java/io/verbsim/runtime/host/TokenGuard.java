package io.verbsim.runtime.host;

import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.grpc.health.v1.HealthGrpc;
import io.verbsim.internal.security.Token;
import java.util.Optional;

/** Ends every call that lacks the token before its service sees it. Only health checks are open. */
record TokenGuard(Token token) implements ServerInterceptor {
    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
        boolean open = HealthGrpc.SERVICE_NAME.equals(call.getMethodDescriptor().getServiceName());
        Optional<String> objection = open ? Optional.empty() : token.objection(headers);
        if (objection.isEmpty()) {
            return next.startCall(call, headers);
        }
        call.close(Status.UNAUTHENTICATED.withDescription(objection.get()), new Metadata());
        return new ServerCall.Listener<>() {};
    }
}
