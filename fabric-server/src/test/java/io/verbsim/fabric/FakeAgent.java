package io.verbsim.fabric;

import com.google.common.net.HostAndPort;
import com.google.protobuf.ByteString;
import io.grpc.stub.StreamObserver;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.verbsim.internal.Addresses;
import io.verbsim.internal.Hello;
import io.verbsim.internal.Hold;
import io.verbsim.internal.JoinRequest;
import io.verbsim.internal.JoinResponse;
import io.verbsim.internal.MembershipGrpc;
import io.verbsim.internal.Report;
import io.verbsim.internal.Welcome;
import io.verbsim.runtime.host.Host;
import io.verbsim.runtime.host.LiveHost;
import io.verbsim.runtime.link.FrameReceiver;
import io.verbsim.runtime.link.Link;
import io.verbsim.runtime.link.LinkDialer;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.PortLinkLayer;
import io.verbsim.wire.AddressVector;
import io.verbsim.wire.Frame;
import io.verbsim.wire.FrameWriter;
import io.verbsim.wire.Gid;
import io.verbsim.wire.Mac;
import io.verbsim.wire.Opcode;
import io.verbsim.wire.PortAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;

/** Speaks the agents' side of the protocol, and does only what a test tells it. It reports only when asked. */
final class FakeAgent extends Responses<JoinResponse> implements LinkDialer, FrameReceiver {
    final Host host;
    final String name;
    final FakeVerbs verbs;
    final CompletableFuture<Welcome> welcome = new CompletableFuture<>();
    final CompletableFuture<Link> linked = new CompletableFuture<>();
    final CompletableFuture<String> linkEnded = new CompletableFuture<>();
    final List<ByteString> frames = new CopyOnWriteArrayList<>();
    final List<Hold> holds = new CopyOnWriteArrayList<>();
    volatile boolean answersSync = true;

    private final HostAndPort fabric;
    private final Hello hello;
    private final boolean opensLink;
    private final List<IncidentRecord> unreported = new ArrayList<>();
    private final StreamObserver<JoinRequest> requests;

    FakeAgent(Host host, HostAndPort fabric, Hello.Builder hello, boolean opensLink) {
        this.host = host;
        this.fabric = fabric;
        this.opensLink = opensLink;
        name = hello.getName();
        verbs = new FakeVerbs(name);
        HostAndPort served = host.serveGrpc(0, List.of(verbs.bindService()));
        if (hello.getVerbsPort() == 0) {
            hello.setVerbsHost(host instanceof LiveHost ? "" : served.getHost()).setVerbsPort(served.getPort());
        }
        this.hello = hello.build();
        requests = host.call(() -> MembershipGrpc.newStub(host.dialGrpc(fabric)).join(this));
        tell(JoinRequest.newBuilder().setHello(hello));
    }

    static Hello.Builder hello(String name) {
        return Hello.newBuilder().setName(name).setDevice("mlx4").setLinkLayer(PortLinkLayer.PORT_LINK_LAYER_ETHERNET);
    }

    PortAddress address() {
        Addresses granted = welcome.join().getAddresses();
        return hello.getLinkLayer() == PortLinkLayer.PORT_LINK_LAYER_ETHERNET
                ? PortAddress.ethernet(granted.getGuid(), granted.getIpv4(), hello.getVlanId())
                : PortAddress.infiniband(granted.getGuid(), granted.getIpv4(), granted.getLid());
    }

    static AddressVector route(int ipv4) {
        AddressVector to = new AddressVector();
        to.gid(Gid.ofIpv4(ipv4));
        to.mac = Mac.ofIpv4(ipv4);
        return to;
    }

    static AddressVector routeToLid(int lid) {
        AddressVector to = new AddressVector();
        to.lid = lid;
        return to;
    }

    static ByteString frame(PortAddress from, AddressVector to, int qp, int psn, int payloadLength) {
        byte[] bytes = new byte[payloadLength + Frame.MAX_OVERHEAD];
        Frame frame = new FrameWriter(from)
                .begin(Unpooled.wrappedBuffer(bytes), 0, to, 1, qp, Opcode.RC_SEND_ONLY, payloadLength);
        frame.bth().psn(psn);
        return ByteString.copyFrom(bytes, 0, frame.seal());
    }

    ByteString send(AddressVector to, int qp, int psn) {
        ByteString frame = frame(address(), to, qp, psn, 8);
        send(frame, 1);
        return frame;
    }

    void send(ByteString frame, int times) {
        Link link = linked.join();
        byte[] bytes = frame.toByteArray();
        host.run(() -> {
            for (int i = 0; i < times; i++) {
                ByteBuf buffer = link.begin(bytes.length);
                buffer.setBytes(buffer.writerIndex(), bytes);
                link.commit(bytes.length);
            }
        });
    }

    void record(IncidentRecord.Builder incident) {
        host.run(() -> unreported.add(incident.build()));
    }

    void tell(JoinRequest.Builder request) {
        host.run(() -> requests.onNext(request.build()));
    }

    void dialLink(LinkDialer dialer) {
        Welcome granted = welcome.join();
        HostAndPort port = HostAndPort.fromParts(fabric.getHost(), granted.getLinkPort());
        host.run(() -> host.dialLink(port, granted.getTicket(), dialer));
    }

    @Override
    public void onNext(JoinResponse response) {
        super.onNext(response);
        if (response.hasWelcome()) {
            welcome.complete(response.getWelcome());
            if (opensLink) {
                dialLink(this);
            }
        } else if (response.hasHold()) {
            holds.add(response.getHold());
        } else if (answersSync) {
            tell(JoinRequest.newBuilder()
                    .setReport(Report.newBuilder()
                            .addAllIncidents(unreported)
                            .setSynced(response.getSync().getId())));
            unreported.clear();
        }
    }

    @Override
    public FrameReceiver onOpen(Link link) {
        linked.complete(link);
        return this;
    }

    @Override
    public void onFailure(String why) {
        linkEnded.complete(why);
    }

    @Override
    public void onFrame(ByteBuf buffer, int offset, int length) {
        frames.add(ByteString.copyFrom(ByteBufUtil.getBytes(buffer, offset, length)));
    }

    @Override
    public void onClosed() {
        linkEnded.complete("closed");
    }
}
