package io.verbsim.agent.uplink;

import com.google.common.net.InetAddresses;
import io.grpc.Channel;
import io.grpc.Status;
import io.grpc.stub.ClientCallStreamObserver;
import io.grpc.stub.ClientResponseObserver;
import io.verbsim.agent.cm.Destination;
import io.verbsim.internal.MembershipGrpc;
import io.verbsim.internal.ResolveRequest;
import io.verbsim.internal.ResolveResponse;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.runtime.time.Timer;
import io.verbsim.v1.Member;
import io.verbsim.v1.PortLinkLayer;
import io.verbsim.wire.PortAddress;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One question to the fabric about a host. */
final class Resolution implements ClientResponseObserver<ResolveRequest, ResolveResponse> {
    private static final long TIMEOUT_NS = TimeUnit.SECONDS.toNanos(5);

    private final String host;
    private final Consumer<Destination> onFound;
    private final Consumer<Reason> onFailure;
    private final Timer timeout;
    private @Nullable ClientCallStreamObserver<ResolveRequest> call;
    private @Nullable ResolveResponse answer;

    Resolution(Scheduler scheduler, String host, Consumer<Destination> onFound, Consumer<Reason> onFailure) {
        this.host = host;
        this.onFound = onFound;
        this.onFailure = onFailure;
        timeout = new Timer(scheduler, () -> Objects.requireNonNull(call).cancel("no answer in time", null));
    }

    void start(Channel fabric, String from) {
        MembershipGrpc.newStub(fabric)
                .resolve(ResolveRequest.newBuilder().setHost(host).setFrom(from).build(), this);
        timeout.start(TIMEOUT_NS);
    }

    void failForLackOfFabric() {
        onFailure.accept(Reason.of(ResolveCause.FABRIC_UNREACHABLE, "the fabric could not be asked for %s", host));
    }

    @Override
    public void beforeStart(ClientCallStreamObserver<ResolveRequest> started) {
        call = started;
    }

    @Override
    public void onNext(ResolveResponse response) {
        answer = response;
    }

    @Override
    public void onError(Throwable error) {
        timeout.close();
        Status status = Status.fromThrowable(error);
        if (status.getCode() == Status.Code.NOT_FOUND) {
            onFailure.accept(new Reason(ResolveCause.UNKNOWN_HOST, String.valueOf(status.getDescription())));
        } else {
            failForLackOfFabric();
        }
    }

    @Override
    public void onCompleted() {
        timeout.close();
        onFound.accept(destination(Objects.requireNonNull(answer)));
    }

    private static Destination destination(ResolveResponse answer) {
        Member member = answer.getNode();
        int ipv4 = InetAddresses.coerceToInteger(InetAddresses.forString(member.getIp()));
        PortAddress address = member.getLinkLayer() == PortLinkLayer.PORT_LINK_LAYER_INFINIBAND
                ? PortAddress.infiniband(member.getGuid(), ipv4, member.getLid())
                : PortAddress.ethernet(member.getGuid(), ipv4, member.getVlanId());
        return new Destination(address, member.getDevice(), member.getTransportsList(), answer.getPathMtu());
    }
}
