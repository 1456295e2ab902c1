package io.verbsim.agent.uplink;

import com.google.common.net.InetAddresses;
import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.ListenableFuture;
import com.google.common.util.concurrent.MoreExecutors;
import io.grpc.Channel;
import io.grpc.Status;
import io.verbsim.agent.cm.Destination;
import io.verbsim.internal.MembershipGrpc;
import io.verbsim.internal.ResolveRequest;
import io.verbsim.internal.ResolveResponse;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.v1.Member;
import io.verbsim.v1.PortLinkLayer;
import io.verbsim.wire.PortAddress;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;

/** One look-up of a host at the fabric. */
record Resolution(String host, String fabricHost, Consumer<Destination> onFound, Consumer<Reason> onFailure) {

    void start(Channel fabric, String from) {
        ListenableFuture<ResolveResponse> call = MembershipGrpc.newFutureStub(fabric)
                .resolve(ResolveRequest.newBuilder().setHost(host).setFrom(from).build());

        call.addListener(() -> onDone(call), MoreExecutors.directExecutor());
    }

    void failForLackOfFabric() {
        onFailure.accept(Reason.of(ResolveCause.FABRIC_UNREACHABLE, "the fabric could not be asked for %s", host));
    }

    private void onDone(ListenableFuture<ResolveResponse> call) {
        try {
            onFound.accept(destination(Objects.requireNonNull(Futures.getDone(call))));
        } catch (ExecutionException | CancellationException failure) {
            Status status = Status.fromThrowable(failure);
            if (status.getCode() == Status.Code.NOT_FOUND) {
                onFailure.accept(new Reason(ResolveCause.UNKNOWN_HOST, String.valueOf(status.getDescription())));
            } else {
                failForLackOfFabric();
            }
        }
    }

    private Destination destination(ResolveResponse answer) {
        Member member = answer.getNode();
        int ipv4 = InetAddresses.coerceToInteger(InetAddresses.forString(member.getIp()));
        PortAddress address = member.getLinkLayer() == PortLinkLayer.PORT_LINK_LAYER_INFINIBAND
                ? PortAddress.infiniband(member.getGuid(), ipv4, member.getLid())
                : PortAddress.ethernet(member.getGuid(), ipv4, member.getVlanId());
        return new Destination(
                member.getName(),
                address,
                member.getDevice(),
                member.getTransportsList(),
                answer.getPathMtu(),
                answer.getSilence(),
                answer.getSocketHost().isEmpty() ? fabricHost : answer.getSocketHost());
    }
}
