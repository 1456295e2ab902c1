package io.verbsim.agent.uplink;

import com.google.common.net.HostAndPort;
import com.google.protobuf.ByteString;
import io.grpc.Status;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.verbsim.internal.Addresses;
import io.verbsim.internal.Hello;
import io.verbsim.internal.JoinRequest;
import io.verbsim.internal.JoinResponse;
import io.verbsim.internal.MembershipGrpc;
import io.verbsim.internal.Report;
import io.verbsim.internal.ResolveRequest;
import io.verbsim.internal.ResolveResponse;
import io.verbsim.internal.Sync;
import io.verbsim.internal.Welcome;
import io.verbsim.runtime.host.Host;
import io.verbsim.runtime.link.FrameReceiver;
import io.verbsim.runtime.link.Link;
import io.verbsim.v1.IbPortState;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.Member;
import io.verbsim.v1.PortLinkLayer;
import java.util.ArrayList;
import java.util.List;

/** The fabric's side of membership, for one node, with answers that a test chooses. */
final class ScriptedFabric extends MembershipGrpc.MembershipImplBase {
    static final Addresses GRANTED =
            Addresses.newBuilder().setIpv4(0x0a000005).setGuid(55).setLid(5).build();

    final Host host;
    final HostAndPort address;
    final List<Hello> hellos = new ArrayList<>();
    final List<Report> reports = new ArrayList<>();
    Status answer = Status.OK;
    boolean mute;
    Link link;

    private final int linkPort;
    private ServerCallStreamObserver<JoinResponse> stream;

    ScriptedFabric(Host host, int port, FrameReceiver receiver) {
        this.host = host;
        linkPort = host.serveLinks(0, (ticket, opened) -> {
                    link = opened;
                    return receiver;
                })
                .getPort();
        address = host.serveGrpc(port, List.of(bindService()));
    }

    @Override
    public StreamObserver<JoinRequest> join(StreamObserver<JoinResponse> responses) {
        stream = (ServerCallStreamObserver<JoinResponse>) responses;
        stream.disableAutoRequest();
        stream.request(1);
        return new StreamObserver<>() {
            @Override
            public void onNext(JoinRequest request) {
                if (request.hasHello()) {
                    onHello(request.getHello());
                } else {
                    reports.add(request.getReport());
                }
            }

            @Override
            public void onError(Throwable error) {}

            @Override
            public void onCompleted() {}
        };
    }

    @Override
    public void resolve(ResolveRequest request, StreamObserver<ResolveResponse> response) {
        if (mute) {
            return;
        }
        if (!request.getHost().equals("node-b")) {
            response.onError(Status.NOT_FOUND.withDescription("no such node").asRuntimeException());
            return;
        }
        Member.Builder node = Member.newBuilder()
                .setName("node-b")
                .setDevice("mlx4")
                .setIp("10.0.0.2")
                .setGuid(22)
                .setLid(2)
                .setState(IbPortState.IB_PORT_STATE_ACTIVE)
                .setLinkLayer(PortLinkLayer.PORT_LINK_LAYER_INFINIBAND);
        response.onNext(ResolveResponse.newBuilder().setNode(node).build());
        response.onCompleted();
    }

    void readReports() {
        stream.request(1_000_000);
    }

    void sync(long id) {
        stream.onNext(
                JoinResponse.newBuilder().setSync(Sync.newBuilder().setId(id)).build());
    }

    List<IncidentRecord> incidents() {
        return reports.stream()
                .flatMap(report -> report.getIncidentsList().stream())
                .toList();
    }

    private void onHello(Hello hello) {
        hellos.add(hello);
        if (!answer.isOk()) {
            stream.onError(answer.asRuntimeException());
        } else if (!mute) {
            Welcome.Builder welcome = Welcome.newBuilder()
                    .setAddresses(GRANTED)
                    .setLinkPort(linkPort)
                    .setTicket(ByteString.copyFromUtf8("ticket"));
            stream.onNext(JoinResponse.newBuilder().setWelcome(welcome).build());
        }
    }
}
