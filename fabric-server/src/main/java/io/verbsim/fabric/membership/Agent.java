package io.verbsim.fabric.membership;

import com.google.common.collect.Iterables;
import com.google.protobuf.ByteString;
import io.grpc.Channel;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import io.verbsim.internal.Addresses;
import io.verbsim.internal.Carrier;
import io.verbsim.internal.Hold;
import io.verbsim.internal.JoinResponse;
import io.verbsim.internal.NodeStatus;
import io.verbsim.internal.Report;
import io.verbsim.internal.Sync;
import io.verbsim.internal.Welcome;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.runtime.link.FrameReceiver;
import io.verbsim.runtime.link.Link;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.runtime.time.Timer;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.wire.PortAddress;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The process that holds a node's name now: its Join stream, its link and its Verbs service, which end together. */
public final class Agent implements Forwarding.Peer {
    /** How long a Sync may go unanswered before nobody waits for the agent any more. */
    public static final long SYNC_TIMEOUT_NS = TimeUnit.SECONDS.toNanos(2);

    private static final Logger LOG = LoggerFactory.getLogger(Agent.class);
    private static final long LINK_TIMEOUT_NS = TimeUnit.SECONDS.toNanos(10);
    private static final int MAX_INCIDENT_BYTES = 4096;

    private final Node node;
    private final ByteString ticket;
    private final ManagedChannel verbs;
    private final StreamObserver<JoinResponse> responses;
    private final Journal journal;
    private final Scheduler scheduler;
    private final Runnable onLeft;
    private final Timer linkTimeout;

    /** One Sync is out at a time. Those who ask meanwhile wait for the next. */
    private List<Consumer<NodeStatus>> awaitingThisSync = new ArrayList<>();

    private List<Consumer<NodeStatus>> awaitingNextSync = new ArrayList<>();
    private final Set<Integer> wantedQps = new LinkedHashSet<>();
    private final Set<Integer> wantedWork = new LinkedHashSet<>();
    private @Nullable FrameReceiver plug;
    private NodeStatus status = NodeStatus.getDefaultInstance();
    private long syncId;
    private long syncSentNs;
    private boolean acknowledgesEach;
    private boolean gone;

    Agent(
            Node node,
            ByteString ticket,
            ManagedChannel verbs,
            StreamObserver<JoinResponse> responses,
            Journal journal,
            Scheduler scheduler,
            Runnable onLeft) {
        this.node = node;
        this.ticket = ticket;
        this.verbs = verbs;
        this.responses = responses;
        this.journal = journal;
        this.scheduler = scheduler;
        this.onLeft = onLeft;
        linkTimeout = new Timer(scheduler, () -> leave("its link was not opened in 10 s"));
    }

    /** The agent's Verbs service. Its calls fail when the agent leaves. */
    public Channel verbs() {
        return verbs;
    }

    /** Whether a Sync is overdue, as it is when the process has been stopped. */
    public boolean silent() {
        return !awaitingThisSync.isEmpty() && scheduler.nowNs() - syncSentNs >= SYNC_TIMEOUT_NS;
    }

    /** As of the last Sync that was answered. */
    NodeStatus status() {
        return status;
    }

    /** Calls back, later, once all that the agent has recorded so far is in the journal, or the agent has left. The status has the lives of the QPs. */
    public void sync(Set<Integer> qpNumbers, Consumer<NodeStatus> onSynced) {
        wantedQps.addAll(qpNumbers);
        awaitingNextSync.add(onSynced);
        syncIfWanted();
    }

    /** As {@link #sync}, and the status also has the latest posts and completions of the QPs. */
    public void syncWithWork(Set<Integer> qpNumbers, Consumer<NodeStatus> onSynced) {
        wantedWork.addAll(qpNumbers);
        sync(qpNumbers, onSynced);
    }

    void welcome(int linkPort, Forwarding forwarding) {

        PortAddress address = node.address();
        linkTimeout.start(LINK_TIMEOUT_NS);
        responses.onNext(JoinResponse.newBuilder()
                .setWelcome(Welcome.newBuilder()
                        .setAddresses(Addresses.newBuilder()
                                .setIpv4(address.ipv4())
                                .setGuid(address.guid())
                                .setLid(address.lid()))
                        .setLinkPort(linkPort)
                        .setLink(forwarding.hostLink(node))
                        .setTicket(ticket))
                .build());
        if (!node.hasCarrier()) {
            tellCarrier(false);
        }
    }

    void tellAcknowledging(boolean each) {
        if (each != acknowledgesEach && !gone) {
            acknowledgesEach = each;
            responses.onNext(JoinResponse.newBuilder().setAcknowledgeEach(each).build());
        }
    }

    void tellCarrier(boolean up) {
        responses.onNext(JoinResponse.newBuilder()
                .setCarrier(Carrier.newBuilder().setUp(up))
                .build());
    }

    @Override
    public void tellHold(int destination, boolean on) {
        if (!gone) {
            responses.onNext(JoinResponse.newBuilder()
                    .setHold(Hold.newBuilder().setDestination(destination).setOn(on))
                    .build());
        }
    }

    FrameReceiver onLinkUp(Link link, Forwarding forwarding) {
        linkTimeout.close();
        node.onLinkUp(link);
        if (forwarding.takesTime()) {
            link.takeNoTime();
        }
        plug = forwarding.plugIn(node, this, link);
        LOG.info("{} is up as {}", node.name(), node.address().gid());
        return plug;
    }

    void onReport(Report report) {
        if (gone) {
            return;
        }
        for (IncidentRecord incident : report.getIncidentsList()) {
            if (incident.getSerializedSize() <= MAX_INCIDENT_BYTES) {
                journal.keep(incident.toBuilder().setNode(node.name()).build());
            } else {
                LOG.warn("{} reported an incident of more than {} bytes", node.name(), MAX_INCIDENT_BYTES);
            }
        }
        if (report.getSynced() == syncId) {
            status = report.getStatus();
            List<Consumer<NodeStatus>> synced = awaitingThisSync;
            awaitingThisSync = new ArrayList<>();
            syncIfWanted();
            synced.forEach(waiting -> waiting.accept(report.getStatus()));
        }
    }

    @Override
    public void leave(String why) {
        if (gone) {
            return;
        }
        gone = true;
        LOG.info("{} is down: {}", node.name(), why);
        linkTimeout.close();
        Link link = node.link();
        if (link != null) {
            link.close();
        }
        onLeft.run();
        if (plug != null) {
            plug.onClosed();
        }
        verbs.shutdownNow();
        responses.onError(Status.UNAVAILABLE.withDescription(why).asRuntimeException());
        Iterables.concat(awaitingThisSync, awaitingNextSync)
                .forEach(waiting -> waiting.accept(NodeStatus.getDefaultInstance()));
    }

    private void syncIfWanted() {
        if (awaitingThisSync.isEmpty() && !awaitingNextSync.isEmpty()) {
            awaitingThisSync = awaitingNextSync;
            awaitingNextSync = new ArrayList<>();
            syncSentNs = scheduler.nowNs();
            responses.onNext(JoinResponse.newBuilder()
                    .setSync(Sync.newBuilder()
                            .setId(++syncId)
                            .addAllQpNums(wantedQps)
                            .addAllWorkQpNums(wantedWork))
                    .build());
            wantedQps.clear();
            wantedWork.clear();
        }
    }
}
