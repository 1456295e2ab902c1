package io.verbsim.agent.verbs;

import io.verbsim.agent.check.Checker;
import io.verbsim.agent.device.adapter.AdapterQp;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.agent.device.dump.QueueView;
import io.verbsim.agent.device.format.Layout;
import io.verbsim.agent.device.format.QpSpec;
import io.verbsim.agent.memory.Accessor;
import io.verbsim.agent.timing.Behaviour;
import io.verbsim.agent.timing.Gate;
import io.verbsim.agent.timing.Timing;
import io.verbsim.agent.transport.QpOwner;
import io.verbsim.agent.transport.QpSetup;
import io.verbsim.agent.transport.QpTransport;
import io.verbsim.agent.transport.ib.IbQp;
import io.verbsim.agent.transport.iwarp.IwarpTransport;
import io.verbsim.agent.transport.iwarp.tcp.Endpoints;
import io.verbsim.internal.QpLife;
import io.verbsim.runtime.incident.Caller;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.Event;
import io.verbsim.v1.EventType;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpCap;
import io.verbsim.v1.QpState;
import io.verbsim.v1.QpType;
import io.verbsim.v1.QueryQpResponse;
import io.verbsim.v1.TransportType;
import io.verbsim.v1.WcStatus;
import io.verbsim.wire.AddressVector;
import io.verbsim.wire.Opcode;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A queue pair: its state, and the adapter's end of its rings joined to a transport and to its CQs. */
public final class Qp {
    final Users users;
    final IbQp infiniband;
    final AdapterQp adapter;
    QueueView.@Nullable OfQp view;
    private final Context context;
    private final QpSpec spec;
    private final Uses uses;
    private final QpCap granted;
    private final QpSetup setup;
    private final TransportAttributes attributes;
    private final String name;
    private final FlushGate flushGate;
    private final @Nullable Gate lateRequests;
    private final Timing.@Nullable Occasions losses;
    private final PostTimes postTimes = new PostTimes();
    /** Takes the place of the InfiniBand transport from an iWARP connect until the QP is reset. */
    private @Nullable IwarpTransport iwarp;

    private @Nullable Watcher watcher;
    private long lifeBeganNs;
    private WorkHistory.Recorder work;

    /** It has sends whose doorbells came before RTS. A card drops such a doorbell, so they wait for the next one. */
    private boolean awaitsDoorbell;

    private final List<Long> failedWrIds = new ArrayList<>(0);

    /** The connection that a QP belongs to. */
    public interface Watcher {
        /** A packet has arrived in RTR. This is called from inside the transport, which it must not call. */
        void onFirstPacket();

        /** The QP has been reset or destroyed, and is no longer watched. */
        void onLost();
    }

    /** What a QP is attached to. */
    record Uses(Pd pd, Cq sendCq, Cq recvCq, @Nullable Srq srq) {
        List<Users> users() {
            return srq == null
                    ? List.of(pd.users(), sendCq.users, recvCq.users)
                    : List.of(pd.users(), sendCq.users, recvCq.users, srq.users);
        }
    }

    Qp(Context context, QpSpec spec, Uses uses, Layout.OfQp layout) {
        this.context = context;
        this.spec = spec;
        this.uses = uses;
        this.lifeBeganNs = context.node.scheduler.nowNs();
        this.work = context.node.work.begin(spec.number(), lifeBeganNs);
        this.name = "QP " + spec.number();
        this.users = new Users(name);
        this.flushGate = new FlushGate(context.node.traits.flushesByItself(), uses.srq() != null, this::write);
        this.granted = layout.granted();
        this.adapter = context.node.adapter.createQp(context.rings, layout);
        this.view = adapter.view();
        // A program's first WQE may be fetched before its doorbell arrives.
        postTimes.onDoorbell(context.node.scheduler.nowNs());
        Srq srq = uses.srq();
        this.setup = new QpSetup(
                spec.number(),
                Opcode.Service.valueOf(Words.name(spec.type())),
                adapter,
                context.rings,
                new Accessor(uses.pd().domain(), name, watcherOf(context.checker)),
                srq == null ? null : new QpSetup.Shared(srq, srq.accessor),
                new Owner());
        this.infiniband = new IbQp(context.node.infiniband, setup);
        this.attributes = new TransportAttributes(infiniband);
        uses.users().forEach(used -> used.add(name));
        Timing timing = context.node.timing;
        this.lateRequests = timing == null
                ? null
                : new Gate(timing, Behaviour.LATE_REQUEST, () -> transport().onPosted());
        this.losses = timing == null ? null : timing.occasions(Behaviour.LOST_PACKET);
        if (context.checker != null) {
            context.checker.addQp(
                    number(),
                    new Checker.QpTerms(
                            setup.accessor(),
                            spec.signalAll(),
                            granted.getMaxSendWr(),
                            granted.getMaxRecvWr(),
                            uses.sendCq().load,
                            uses.recvCq().load,
                            srqNumber(),
                            this::state));
        }
    }

    public QpType type() {
        return spec.type();
    }

    public QpState state() {
        return transport().state();
    }

    public boolean onIwarp() {
        return iwarp != null;
    }

    public OptionalInt srqNumber() {
        return uses.srq() == null ? OptionalInt.empty() : OptionalInt.of(uses.srq().number);
    }

    /** Shows the owner's view of the QP in place of the adapter's. */
    public void show(QueueView.OfQp view) {
        this.view = view;
    }

    public boolean watched() {
        return watcher != null;
    }

    public void watch(@Nullable Watcher watcher) {
        this.watcher = watcher;
    }

    public QueryQpResponse query() {
        return QueryQpResponse.newBuilder()
                .setAttr(iwarp != null ? TransportAttributes.query(iwarp) : attributes.query())
                .setCap(granted)
                .setSqDraining(transport().draining())
                .setTransport(
                        onIwarp() || !context.node.runs(TransportType.TRANSPORT_TYPE_INFINIBAND)
                                ? TransportType.TRANSPORT_TYPE_IWARP
                                : TransportType.TRANSPORT_TYPE_INFINIBAND)
                .build();
    }

    /** Puts an idle QP of a device that speaks iWARP on a connection, or throws {@link Refused}. */
    public IwarpTransport offload(IwarpTransport.Terms terms) {
        iwarp = new IwarpTransport(context.node.port, setup, Objects.requireNonNull(adapter.iwarp()), terms);
        return iwarp;
    }

    public void modify(QpAttr change) {
        context.node.releaseCompletions();
        if (iwarp != null) {
            modifyOnIwarp(iwarp, change);
        } else if (context.node.runs(TransportType.TRANSPORT_TYPE_INFINIBAND)) {
            modifyOnInfiniband(change);
        } else {
            modifyStrictly(change);
        }
    }

    /** Says how many sends the latest doorbell was for, so that each has its own time of posting in the metrics. */
    public void onChainPosted(int sends) {
        postTimes.onChain(sends);
    }

    /** There may be new WQEs. */
    void onPosted() {
        awaitsDoorbell = false;
        postTimes.onDoorbell(context.node.scheduler.nowNs());
        transport().onPosted();
    }

    /** From now on the QP does not receive what it sends to its own multicast groups. */
    public void blockOwnMulticast() {
        infiniband.blockOwnMulticast();
    }

    boolean awaitsDoorbell() {
        return awaitsDoorbell;
    }

    public boolean signalsAll() {
        return spec.signalAll();
    }

    void fail(Reason reason) {
        transport().fail(EventType.EVENT_TYPE_QP_FATAL, reason);
    }

    public int number() {
        return spec.number();
    }

    Uses uses() {
        return uses;
    }

    Stream<Cq> cqs() {
        return Stream.of(uses.sendCq(), uses.recvCq()).distinct();
    }

    Optional<Endpoints> tcpEndpoints() {
        return Optional.ofNullable(iwarp).map(IwarpTransport::endpoints);
    }

    /** The stock program that owns it. */
    Caller caller() {
        return context.caller();
    }

    /** A stock program has polled a completion of this QP that has an error. */
    public void onFailurePolled(long wrId) {
        if (failedWrIds.size() < 2) {
            failedWrIds.add(wrId);
        }
    }

    QpLife.Builder life() {
        QpLife.Builder life = QpLife.newBuilder();
        tcpEndpoints()
                .ifPresent(tcp -> life.setTcpPort(tcp.localPort())
                        .setPeerTcpPort(tcp.peerPort())
                        .setPeerIpv4(tcp.peerAddress()));
        return life.setQpNum(number())
                .setQpType(type())
                .setAttr(attributes.given().toBuilder().setQpState(state()))
                .setBeginNs(lifeBeganNs)
                .setOwner(caller().toString())
                .setSending(infiniband.sending())
                .addAllFailedWrIds(failedWrIds);
    }

    /** Records the request that is still being retried, if there is one. */
    void recordUnfinished() {
        if (!infiniband.orphaned()) {
            Waits.unfinished(this, context.node.scheduler.nowNs(), context.killed())
                    .ifPresent(stall -> context.node.incidents.record(caller().sign(stall)));
        }
    }

    private void endLife(String how) {
        recordUnfinished();
        long nowNs = context.node.scheduler.nowNs();
        context.node.history.add(
                life().setEndNs(Math.max(1, nowNs)).setEnding(how).build());
        lifeBeganNs = nowNs;
        work = context.node.work.begin(number(), nowNs);
        failedWrIds.clear();
    }

    /** Ends the QP if one of its CQs has overrun. */
    void checkCqs() {
        Reason overrun = uses.sendCq().overrunReason() != null
                ? uses.sendCq().overrunReason()
                : uses.recvCq().overrunReason();
        if (overrun != null) {
            fail(overrun);
        }
    }

    void destroy() {
        users.requireNone();
        endLife(context.departure());
        if (iwarp != null) {
            iwarp.destroy();
        }
        infiniband.destroy();

        onCleaned();
        if (context.checker != null) {
            context.checker.removeQp(number());
        }
        uses.users().forEach(used -> used.remove(name));
        context.events().removeIf(event -> event.getQpNum() == spec.number());
    }

    /** Of all attributes, iWARP heeds only the state. */
    private void modifyOnIwarp(IwarpTransport connected, QpAttr change) {
        Checks.atMost("qp_state", change.getQpStateValue(), QpState.QP_STATE_ERR_VALUE);
        if (change.hasQpState()) {
            connected.modify(change.getQpState());
            if (change.getQpState() == QpState.QP_STATE_RESET) {
                iwarp = null;
                modifyOnInfiniband(
                        QpAttr.newBuilder().setQpState(QpState.QP_STATE_RESET).build());
            }
        }
    }

    /** An iWARP card ignores RTR, and lets only the connection manager bring a QP to RTS. */
    private void modifyStrictly(QpAttr change) {
        if (change.getQpState() == QpState.QP_STATE_RTS) {
            throw Refused.invalid(
                    VerbsCause.NOT_SUPPORTED,
                    "%s speaks only iWARP on a strict node, so only the connection manager can bring %s to RTS",
                    context.node.attributes.getDevice(),
                    name);
        }
        if (change.getQpState() != QpState.QP_STATE_RTR) {
            modifyOnInfiniband(change);
        }
    }

    private void modifyOnInfiniband(QpAttr change) {
        QpState next = QpTransitions.check(spec.type(), state(), change);
        QpValues.check(change, context.node.attributes);
        AddressVector path = change.hasAhAttr() ? Paths.resolve(change.getAhAttr(), context.node.port.address()) : null;
        if (path != null && Paths.isMulticast(path)) {
            throw Refused.invalid(VerbsCause.BAD_VALUE, "a connected QP cannot have a multicast destination");
        }
        if (next == QpState.QP_STATE_RESET && state() != next) {
            endLife("was reset");
        }
        if (next == QpState.QP_STATE_ERR) {
            recordUnfinished();
            context.listener.onQpError();
            flushGate.open();
        }
        if (state() == QpState.QP_STATE_RTR) {
            QueueView.OfQp rings = adapter.view();
            awaitsDoorbell = next == QpState.QP_STATE_RTS && rings != null && rings.outstandingSends() > 0;
        }
        attributes.modify(next, change, path);
        adapter.onModified(next);
        if (next == QpState.QP_STATE_RESET) {
            onCleaned();
        }
    }

    private Accessor.@Nullable Watcher watcherOf(@Nullable Checker checker) {
        return checker == null
                ? null
                : (key, address, length, right) -> checker.onRemoteAccess(
                        key,
                        address,
                        length,
                        right,
                        infiniband.isLooped()
                                && context.qps()
                                                .handles
                                                .find(infiniband.context().destQp())
                                        != null);
    }

    QpTransport transport() {
        return iwarp != null ? iwarp : infiniband;
    }

    private void write(Cqe entry, @Nullable IncidentRecord reason) {
        Cq cq = entry.send ? uses.sendCq() : uses.recvCq();
        entry.timestampNs = context.node.scheduler.nowNs();
        context.node.port.stats().count(entry);
        work.onCompleted(entry);
        context.completions++;
        adapter.onCompleted(entry);
        if (!entry.send && uses.srq() != null) {
            uses.srq().adapter.onCompleted();
        }
        if (context.checker != null && !entry.send && entry.status != WcStatus.WC_STATUS_WR_FLUSH_ERR) {
            context.checker.onReceived(number());
        }
        cq.accept(entry, reason);
    }

    private void onCleaned() {
        context.node.releaseCompletions();
        if (lateRequests != null) {
            lateRequests.reset();
        }
        if (context.checker != null) {
            context.checker.onQpStopped(number());
        }
        flushGate.reset();
        awaitsDoorbell = false;
        postTimes.reset();

        Watcher former = watcher;
        watcher = null;
        if (former != null) {
            former.onLost();
        }
    }

    private final class Owner implements QpOwner {
        @Override
        public void onFetched(SendWqe wqe) {
            wqe.postedNs = postTimes.next();
            context.node.port.stats().work().count(wqe);
            work.onFetched(wqe);
        }

        @Override
        public boolean mayStart() {
            if (awaitsDoorbell || (lateRequests != null && !lateRequests.pass())) {
                return false;
            }
            if (context.checker != null) {
                context.checker.onStarted(number());
            }
            return true;
        }

        @Override
        public boolean losesPacket() {
            return losses != null && losses.nextNs() > 0;
        }

        @Override
        public void complete(Cqe entry, @Nullable IncidentRecord reason) {
            if (reason != null) {
                context.listener.onQpError();
            }
            flushGate.pass(entry, reason);
        }

        @Override
        public void flushed(IncidentRecord reason) {
            context.node.releaseCompletions();
            context.listener.onFlushed(spec.number(), reason);
        }

        @Override
        public void raise(EventType type, @Nullable IncidentRecord reason) {
            context.node.releaseCompletions();
            if (type == EventType.EVENT_TYPE_COMM_EST && watcher != null) {
                watcher.onFirstPacket();
            }
            Event.Builder event = Event.newBuilder().setType(type).setQpNum(spec.number());
            context.events().add((reason == null ? event : event.setReason(reason)).build());
            // A kernel driver answers a fatal event by starting the flush.
            if (reason != null) {
                context.listener.onQpError();
                flushGate.open();
            }
        }
    }
}
