package io.verbsim.fabric.membership;

import io.grpc.Context;
import io.grpc.Contexts;
import io.grpc.Grpc;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.ServerInterceptors;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.netty.util.NetUtil;
import io.verbsim.internal.Hello;
import io.verbsim.internal.JoinRequest;
import io.verbsim.internal.JoinResponse;
import io.verbsim.internal.MembershipGrpc;
import io.verbsim.internal.ResolveRequest;
import io.verbsim.internal.ResolveResponse;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.wire.Gid;
import java.net.InetSocketAddress;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The gRPC service that agents call. */
public final class MembershipService implements MembershipGrpc.AsyncService {
    private static final Context.Key<String> CALLER_HOST = Context.keyWithDefault("caller host", "");
    private static final long HELLO_TIMEOUT_NS = TimeUnit.SECONDS.toNanos(10);

    private final Admission admission;
    private final Directory directory;
    private final HeadStart headStart;
    private final int linkPort;
    private final LoopbackBlock loopback;

    public MembershipService(
            Admission admission, Directory directory, HeadStart headStart, int linkPort, LoopbackBlock loopback) {
        this.loopback = loopback;
        this.headStart = headStart;
        this.admission = admission;
        this.directory = directory;
        this.linkPort = linkPort;
    }

    /** It has no schema, which keeps this internal service out of reflection. */
    public ServerServiceDefinition definition() {
        ServerServiceDefinition.Builder service = ServerServiceDefinition.builder(MembershipGrpc.SERVICE_NAME);
        MembershipGrpc.bindService(this).getMethods().forEach(service::addMethod);
        return ServerInterceptors.intercept(service.build(), new CallerHost());
    }

    @Override
    public StreamObserver<JoinRequest> join(StreamObserver<JoinResponse> responses) {
        // With a handler, writing to an agent that has just gone is ignored and does not throw.
        ((ServerCallStreamObserver<JoinResponse>) responses).setOnCancelHandler(() -> {});
        return new Joining(responses, CALLER_HOST.get());
    }

    /** Throws {@link Refused} if either node is unknown. */
    public ResolveResponse resolve(ResolveRequest request) {
        Node node = Gid.parse(request.getHost())
                .map(directory::byGid)
                .orElseGet(() -> directory.require(request.getHost()));
        Node from = directory.require(request.getFrom());
        return ResolveResponse.newBuilder()
                .setSocketHost(node.machine().equals(from.machine()) ? loopback.addressOf(node) : node.machine())
                .setNode(node.toMember())
                .setLocalSocket(node.localSocket())
                .setSilence(silence(from, node))
                .setPathMtu(admission.forwarding().pathMtu(from, node))
                .build();
    }

    @Override
    public void resolve(ResolveRequest request, StreamObserver<ResolveResponse> response) {
        try {
            response.onNext(resolve(request));
            response.onCompleted();
        } catch (Refused refused) {
            response.onError(refused.toStatus());
        }
    }

    private String silence(Node from, Node node) {
        return Stream.of(
                        admission.forwarding().whyCutOff(from),
                        admission.forwarding().whyCutOff(node),
                        node.link() == null ? "its agent does not run" : "")
                .filter(why -> !why.isEmpty())
                .findFirst()
                .orElse("");
    }

    private final class Joining implements StreamObserver<JoinRequest> {
        private final StreamObserver<JoinResponse> responses;
        private final String callerHost;
        private final Scheduler.Scheduled timeout;
        private @Nullable Agent agent;
        private boolean greeted;
        private boolean turnedAway;

        Joining(StreamObserver<JoinResponse> responses, String callerHost) {
            this.responses = responses;
            this.callerHost = callerHost;
            timeout = admission.scheduler().schedule(HELLO_TIMEOUT_NS, () -> end("no Hello came in 10 s"));
        }

        @Override
        public void onNext(JoinRequest request) {
            if (agent != null && request.hasReport()) {
                agent.onReport(request.getReport());
            } else if (!greeted && request.hasHello()) {
                greeted = true;
                timeout.cancel();
                headStart.inTurn(request.getHello(), () -> admit(request.getHello()));
            } else {
                end("a Join stream is one Hello and then Reports");
            }
        }

        @Override
        public void onError(Throwable error) {
            end("its connection was lost");
        }

        @Override
        public void onCompleted() {
            end("it left");
        }

        private void admit(Hello hello) {
            if (turnedAway) {
                return;
            }
            try {
                agent = admission.admit(hello, callerHost, responses);
                agent.welcome(linkPort, admission.forwarding());
            } catch (Refused refused) {
                turnedAway = true;
                responses.onError(refused.toStatus());
            }
        }

        private void end(String why) {
            timeout.cancel();
            if (agent != null) {
                agent.leave(why);
            } else if (!turnedAway) {
                turnedAway = true;
                responses.onError(Status.ABORTED.withDescription(why).asRuntimeException());
            }
        }
    }

    private static final class CallerHost implements ServerInterceptor {
        @Override
        public <Q, R> ServerCall.Listener<Q> interceptCall(
                ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
            String host = call.getAttributes().get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR) instanceof InetSocketAddress caller
                    ? NetUtil.toAddressString(caller.getAddress())
                    : "";
            return Contexts.interceptCall(Context.current().withValue(CALLER_HOST, host), call, headers, next);
        }
    }
}
