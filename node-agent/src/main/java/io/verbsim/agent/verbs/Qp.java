package io.verbsim.agent.verbs;

import io.verbsim.agent.device.Device;
import io.verbsim.agent.device.DriverQp;
import io.verbsim.agent.device.QpSpec;
import io.verbsim.agent.device.Queues;
import io.verbsim.agent.device.WorkQueue;
import io.verbsim.agent.device.adapter.AdapterQp;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.agent.memory.Accessor;
import io.verbsim.agent.transport.QpOwner;
import io.verbsim.agent.transport.QpSetup;
import io.verbsim.agent.transport.QpTransport;
import io.verbsim.agent.transport.ib.IbQp;
import io.verbsim.agent.transport.iwarp.IwarpTransport;
import io.verbsim.agent.transport.iwarp.tcp.Endpoints;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.Event;
import io.verbsim.v1.EventType;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpState;
import io.verbsim.v1.QpType;
import io.verbsim.v1.QueryQpResponse;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.TransportType;
import io.verbsim.wire.AddressVector;
import io.verbsim.wire.Opcode;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A queue pair. It joins the driver's end of the rings to the application, and the adapter's end to a transport. */
public final class Qp {
    final Users users;
    final IbQp infiniband;
    private final Context context;
    private final QpSpec spec;
    private final Uses uses;
    private final DriverQp driver;
    private final QpSetup setup;
    private final TransportAttributes attributes;
    private final String name;
    private final FlushGate flushGate;
    private final PostTimes postTimes = new PostTimes();
    /** Takes the place of the InfiniBand transport from an iWARP connect until the QP is reset. */
    private @Nullable IwarpTransport iwarp;

    private @Nullable Watcher watcher;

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

    Qp(Context context, QpSpec spec, Uses uses, Queues queues) {
        this.context = context;
        this.spec = spec;
        this.uses = uses;
        this.name = "QP " + spec.number();
        this.users = new Users(name);
        this.flushGate = new FlushGate(context.node.device.flushesByItself(), uses.srq() != null, this::write);
        Device.Ends<DriverQp, AdapterQp> ends = queues.createQp(context.forDriver, spec, this::onPosted);
        this.driver = ends.driver();
        // A program's first WQE may be fetched before its doorbell arrives.
        postTimes.onDoorbell(context.node.scheduler.nowNs());
        Srq srq = uses.srq();
        this.setup = new QpSetup(
                spec.number(),
                Opcode.Service.valueOf(Words.name(spec.type())),
                ends.adapter(),
                context.foreign == null ? context.rings : context.foreign.rings(),
                new Accessor(uses.pd().domain(), name),
                srq == null ? null : new QpSetup.Shared(srq, srq.accessor),
                new Owner());
        this.infiniband = new IbQp(context.node.infiniband, setup);
        this.attributes = new TransportAttributes(infiniband);
        uses.users().forEach(used -> used.add(name));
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

    public boolean usesSrq() {
        return uses.srq() != null;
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
                .setCap(driver.granted())
                .setSqDraining(transport().draining())
                .setTransport(
                        onIwarp() || !context.node.runs(TransportType.TRANSPORT_TYPE_INFINIBAND)
                                ? TransportType.TRANSPORT_TYPE_IWARP
                                : TransportType.TRANSPORT_TYPE_INFINIBAND)
                .build();
    }

    /** Puts an idle QP of a device that speaks iWARP on a connection, or throws {@link Refused}. */
    public IwarpTransport offload(IwarpTransport.Terms terms) {
        iwarp = new IwarpTransport(context.node.port, setup, Objects.requireNonNull(driver.iwarp()), terms);
        return iwarp;
    }

    public void modify(QpAttr change) {
        if (iwarp != null) {
            modifyOnIwarp(iwarp, change);
        } else if (context.node.runs(TransportType.TRANSPORT_TYPE_INFINIBAND)) {
            modifyOnInfiniband(change);
        } else {
            modifyStrictly(change);
        }
    }

    /** Real drivers take sends before RTS and leave the outcome undefined. Saying so helps more. */
    public void postSend(List<SendWr> requests) {
        if (transport().state().getNumber() < QpState.QP_STATE_RTS_VALUE) {
            throw Refused.invalid(
                            VerbsCause.POSTED_TOO_EARLY,
                            "%s is in %s, and takes sends only from RTS on",
                            name,
                            Words.name(state()))
                    .at(0);
        }
        postTimes.post(requests, driver::postSend);
    }

    public void postRecv(List<RecvWr> requests) {
        if (uses.srq() != null) {
            throw Refused.invalid(
                            VerbsCause.BAD_VALUE,
                            "%s has no receive queue, since it uses %s",
                            name,
                            uses.srq().accessor)
                    .at(0);
        }
        if (state() == QpState.QP_STATE_RESET) {
            throw Refused.invalid(
                            VerbsCause.POSTED_TOO_EARLY, "%s is in RESET, and takes receives only from INIT on", name)
                    .at(0);
        }
        try {
            driver.postRecv(requests);
        } finally {
            // A receive rings no doorbell, yet must be flushed.
            if (state() == QpState.QP_STATE_ERR) {
                transport().onPosted();
            }
        }
    }

    /** There may be new WQEs. */
    public void onPosted() {
        postTimes.onDoorbell(context.node.scheduler.nowNs());
        transport().onPosted();
    }

    public boolean signalsAll() {
        return spec.signalAll();
    }

    void fail(Reason reason) {
        transport().fail(EventType.EVENT_TYPE_QP_FATAL, reason);
    }

    int number() {
        return spec.number();
    }

    Uses uses() {
        return uses;
    }

    DriverQp driver() {
        return driver;
    }

    Stream<Cq> cqs() {
        return Stream.of(uses.sendCq(), uses.recvCq()).distinct();
    }

    Optional<Endpoints> tcpEndpoints() {
        return Optional.ofNullable(iwarp).map(IwarpTransport::endpoints);
    }

    Stream<IncidentRecord> stalls() {
        return Stream.of(transport().stall(), unsignaledStall())
                .filter(Objects::nonNull)
                .map(IncidentRecord.Builder::build);
    }

    /** The entry will never be in a ring, so no driver would free the slot that it names in an SRQ. */
    void onDiscarded(Cqe entry) {
        if (!entry.send && uses.srq() != null) {
            uses.srq().driver.consume(entry.wqeIndex);
        }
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
        if (iwarp != null) {
            iwarp.destroy();
        }
        infiniband.destroy();
        driver.destroy();
        onCleaned();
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
        QpState from = state();
        QpState next = QpTransitions.check(spec.type(), from, change);
        QpValues.check(change, context.node.attributes);
        AddressVector path = change.hasAhAttr() ? Paths.resolve(change.getAhAttr(), context.node.port.address()) : null;
        if (path != null && Paths.isMulticast(path)) {
            throw Refused.invalid(VerbsCause.BAD_VALUE, "a connected QP cannot have a multicast destination");
        }
        if (next == QpState.QP_STATE_ERR) {
            context.listener.onQpError();
            flushGate.open();
        }
        attributes.modify(next, change, path);
        driver.onModified(from, attributes.query());
        if (next == QpState.QP_STATE_RESET) {
            onCleaned();
        }
    }

    private IncidentRecord.@Nullable Builder unsignaledStall() {
        WorkQueue sends = driver.outstandingSends();
        if (!sends.full()
                || sends.outstanding() == 0
                || sends.unsignaled() < sends.outstanding()
                || state() == QpState.QP_STATE_ERR) {
            return null;
        }
        return Reason.of(
                        VerbsCause.UNSIGNALED_QUEUE_FULL,
                        "its send queue is full of %d unsignaled requests, whose slots only a later signaled one could free",
                        sends.outstanding())
                .toIncident(IncidentKind.INCIDENT_KIND_STALL)
                .setQpNum(spec.number());
    }

    private QpTransport transport() {
        return iwarp != null ? iwarp : infiniband;
    }

    private void write(Cqe entry, @Nullable IncidentRecord reason) {
        Cq cq = entry.send ? uses.sendCq() : uses.recvCq();
        entry.timestampNs = context.node.scheduler.nowNs();
        context.node.port.stats().count(entry);
        if (cq.overrunReason() != null) {
            context.qps().onOverrun();
        }
        cq.add(entry, reason);
    }

    private void onCleaned() {
        flushGate.reset();
        postTimes.reset();
        cqs().forEach(cq -> cq.onCleaned(spec.number()));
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
            cqs().forEach(cq -> cq.onFlushed(spec.number(), reason));
        }

        @Override
        public void raise(EventType type, @Nullable IncidentRecord reason) {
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
