package io.verbsim.agent.uplink;

import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
import io.grpc.Context;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.stub.ClientCallStreamObserver;
import io.grpc.stub.ClientResponseObserver;
import io.netty.buffer.ByteBuf;
import io.verbsim.agent.cm.Destination;
import io.verbsim.internal.Addresses;
import io.verbsim.internal.Hello;
import io.verbsim.internal.HostLink;
import io.verbsim.internal.JoinRequest;
import io.verbsim.internal.JoinResponse;
import io.verbsim.internal.MembershipGrpc;
import io.verbsim.internal.NodeStatus;
import io.verbsim.internal.Sync;
import io.verbsim.internal.Welcome;
import io.verbsim.runtime.host.Host;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.link.FrameReceiver;
import io.verbsim.runtime.link.Link;
import io.verbsim.runtime.link.LinkDialer;
import io.verbsim.runtime.link.Marker;
import io.verbsim.runtime.socket.Sockets;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.runtime.time.Timer;
import io.verbsim.v1.PortLinkLayer;
import io.verbsim.v1.TransportType;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.PortAddress;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A node's membership of the fabric, and its link, for as long as its host lives. It keeps trying while the fabric is
 * away, and asks a restarted one for the addresses it had. Used only on the host's thread, and calls back only from
 * tasks of its own.
 */
public final class FabricUplink {
    private static final Logger LOG = LoggerFactory.getLogger(FabricUplink.class);
    private static final long FIRST_RETRY_NS = TimeUnit.MILLISECONDS.toNanos(25);
    private static final long LONGEST_RETRY_NS = TimeUnit.MILLISECONDS.toNanos(500);
    private static final long JOIN_TIMEOUT_NS = TimeUnit.SECONDS.toNanos(10);

    /** Long enough for the fabric's keepalive to give up this node's own earlier connection. */
    private static final long NAME_RELEASE_NS = TimeUnit.SECONDS.toNanos(30);

    /**
     * Who joins, and where.
     *
     * @param verbs what {@link Host#serveGrpc} returned; for a wildcard the fabric uses the address it is called from
     * @param vlan zero for untagged frames
     * @param localSocket what {@link Host#serveLocal} returned, or empty
     */
    public record Settings(
            HostAndPort fabric,
            String name,
            String device,
            List<TransportType> transports,
            HostAndPort verbs,
            LinkLayer linkLayer,
            int vlan,
            String localSocket) {}

    public interface Listener {
        /** Comes ahead of each {@link #onLinkUp}. The simulated link has a carrier until the listener is told else. */
        default void onCabled(HostLink cable) {}

        /** The simulated link has gone down or come up, while the connection to the fabric stays. */
        default void onCarrier(boolean up) {}

        /** The node is to send nothing to a destination for now, or may again. All holds end with the link. */
        default void onHold(int destination, boolean on) {}

        /** Whether no acknowledge may stand for several messages. */
        default void onAcknowledgeEach(boolean on) {}

        /** After a restart of the fabric the address is the old one, unless another node has taken it. */
        void onLinkUp(PortAddress address, Link link);

        /** Follows the receiver's {@code onClosed}. The old link discards frames, and the uplink tries again. */
        void onLinkDown();

        /** The fabric will not have this node, for the reason in the sentence. Nothing more is tried. */
        void onRefused(String why);

        /** What the fabric is told of the node when it asks, with the lives of some QPs. */
        NodeStatus status(Sync sync);
    }

    private final Host host;
    private final Settings settings;
    private final Listener listener;
    private final FrameReceiver receiver;
    private final IncidentReports reports;
    private final Timer retry;
    private @Nullable Attempt attempt;
    private @Nullable Addresses previous;
    private long retryNs = FIRST_RETRY_NS;
    private long nameTakenSinceNs = Long.MAX_VALUE;

    /** Starts to join in a later task. */
    public FabricUplink(Host host, Settings settings, Journal journal, Listener listener, FrameReceiver receiver) {
        this.host = host;
        this.settings = settings;
        this.listener = listener;
        this.receiver = receiver;
        reports = new IncidentReports(host.scheduler(), journal, listener::status);
        retry = new Timer(host.scheduler(), this::join);
        retry.start(0);
    }

    /** Looks up a node by name or IPv4 address. One of the two callbacks is called, once the fabric answers or is lost. */
    public void resolve(String nameOrAddress, Consumer<Destination> onFound, Consumer<Reason> onFailure) {
        Resolution resolution = new Resolution(nameOrAddress, settings.fabric().getHost(), onFound, onFailure);
        Attempt current = attempt;
        if (current == null) {
            host.scheduler().execute(resolution::failForLackOfFabric);
        } else {
            // Outside the context of the verb that asks, whose end would cancel the call.
            Context.ROOT.run(() -> resolution.start(current.channel, settings.name()));
        }
    }

    private void join() {
        ManagedChannel channel;
        try {
            channel = host.dialGrpc(settings.fabric());
        } catch (IllegalArgumentException e) {
            listener.onRefused(settings.fabric() + " is not a valid address for the fabric");
            return;
        }
        attempt = new Attempt(channel);
        MembershipGrpc.newStub(channel)
                .join(attempt)
                .onNext(JoinRequest.newBuilder().setHello(hello()).build());
    }

    private Hello hello() {
        String verbsHost = settings.verbs().getHost();
        boolean wildcard = InetAddresses.isInetAddress(verbsHost)
                && InetAddresses.forString(verbsHost).isAnyLocalAddress();
        Hello.Builder hello = Hello.newBuilder()
                .setName(settings.name())
                .setDevice(settings.device())
                .addAllTransports(settings.transports())
                .setVerbsHost(wildcard ? "" : verbsHost)
                .setVerbsPort(settings.verbs().getPort())
                .setLinkLayer(
                        settings.linkLayer() == LinkLayer.ETHERNET
                                ? PortLinkLayer.PORT_LINK_LAYER_ETHERNET
                                : PortLinkLayer.PORT_LINK_LAYER_INFINIBAND)
                .setVlanId(settings.vlan())
                .setLocalSocket(settings.localSocket());
        return (previous == null ? hello : hello.setPrevious(previous)).build();
    }

    private PortAddress portAddress(Addresses granted) {
        return settings.linkLayer() == LinkLayer.ETHERNET
                ? PortAddress.ethernet(granted.getGuid(), granted.getIpv4(), settings.vlan())
                : PortAddress.infiniband(granted.getGuid(), granted.getIpv4(), granted.getLid());
    }

    /** The sentence for an answer to Hello that trying again would not change. */
    private @Nullable String refusal(Status status) {
        String refused = "the fabric at " + settings.fabric() + " refused this node: " + status.getDescription();
        return switch (status.getCode()) {
            case INVALID_ARGUMENT, RESOURCE_EXHAUSTED -> refused;
            case ALREADY_EXISTS -> {
                nameTakenSinceNs = Math.min(nameTakenSinceNs, host.scheduler().nowNs());
                boolean maybeByItself =
                        previous != null && host.scheduler().nowNs() - nameTakenSinceNs < NAME_RELEASE_NS;
                yield maybeByItself ? null : refused;
            }
            case UNAUTHENTICATED -> "cannot use the fabric at " + settings.fabric() + ": " + status.getDescription();
            case UNIMPLEMENTED -> "the server at " + settings.fabric() + " is not a verbsim fabric";
            default -> null;
        };
    }

    /** One Join stream and its link, which end together. */
    private final class Attempt
            implements ClientResponseObserver<JoinRequest, JoinResponse>, LinkDialer, FrameReceiver {
        private final ManagedChannel channel;
        private final Scheduler.Scheduled timeout;
        private @Nullable ClientCallStreamObserver<JoinRequest> requests;
        private @Nullable Addresses granted;
        private @Nullable Link link;

        Attempt(ManagedChannel channel) {
            this.channel = channel;
            timeout = host.scheduler().schedule(JOIN_TIMEOUT_NS, () -> fail("it did not answer in 10 s"));
        }

        @Override
        public void beforeStart(ClientCallStreamObserver<JoinRequest> stream) {
            requests = stream;
            stream.setOnReadyHandler(reports::onReady);
        }

        @Override
        public void onNext(JoinResponse response) {
            if (attempt != this) {
                return;
            }
            if (response.hasSync()) {
                reports.onSync(response.getSync());
            } else if (response.hasHold()) {
                listener.onHold(
                        response.getHold().getDestination(), response.getHold().getOn());
            } else if (response.hasAcknowledgeEach()) {
                listener.onAcknowledgeEach(response.getAcknowledgeEach());
            } else if (response.hasCarrier()) {
                listener.onCarrier(response.getCarrier().getUp());
            } else if (response.hasWelcome() && granted == null) {
                Welcome welcome = response.getWelcome();
                granted = welcome.getAddresses();
                previous = granted;
                nameTakenSinceNs = Long.MAX_VALUE;
                listener.onCabled(welcome.getLink());
                listener.onAcknowledgeEach(false);
                reports.connect(Objects.requireNonNull(requests));
                host.dialLink(
                        HostAndPort.fromParts(settings.fabric().getHost(), welcome.getLinkPort()),
                        welcome.getTicket(),
                        this);
            }
        }

        @Override
        public void onError(Throwable error) {
            Status status = Status.fromThrowable(error);
            String refusal = attempt == this && granted == null ? refusal(status) : null;
            if (refusal != null) {
                end();
                listener.onRefused(refusal);
            } else {
                fail(Sockets.why(error));
            }
        }

        @Override
        public void onCompleted() {
            fail("it ended the membership");
        }

        @Override
        public FrameReceiver onOpen(Link opened) {
            if (attempt != this) {
                opened.close();
                return this;
            }
            link = opened;
            timeout.cancel();
            retryNs = FIRST_RETRY_NS;
            PortAddress address = portAddress(Objects.requireNonNull(granted));
            LOG.info("{} joined the fabric at {} as {}", settings.name(), settings.fabric(), address.gid());
            listener.onLinkUp(address, opened);
            return this;
        }

        @Override
        public void onFailure(String why) {
            fail("its link did not open: " + why);
        }

        @Override
        public void onFrame(ByteBuf buffer, int offset, int length) {
            receiver.onFrame(buffer, offset, length);
        }

        @Override
        public void onMarker(Marker marker, ByteBuf buffer, int offset, int length) {
            receiver.onMarker(marker, buffer, offset, length);
        }

        @Override
        public void onBatchEnd() {
            receiver.onBatchEnd();
        }

        @Override
        public void onWritable() {
            receiver.onWritable();
        }

        @Override
        public void onClosed() {
            fail("its link closed");
        }

        private void fail(String why) {
            if (attempt != this) {
                return;
            }
            end();
            if (retryNs == FIRST_RETRY_NS) {
                LOG.info("{} is waiting for the fabric at {}: {}", settings.name(), settings.fabric(), why);
            }
            retry.start(retryNs);
            retryNs = Math.min(2 * retryNs, LONGEST_RETRY_NS);
            if (link != null) {
                receiver.onClosed();
                listener.onLinkDown();
            }
        }

        private void end() {
            attempt = null;
            timeout.cancel();
            reports.disconnect();
            channel.shutdownNow();
            if (link != null) {
                link.close();
            }
        }
    }
}
