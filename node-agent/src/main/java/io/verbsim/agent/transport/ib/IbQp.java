package io.verbsim.agent.transport.ib;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.memory.Dma;
import io.verbsim.agent.transport.Cable;
import io.verbsim.agent.transport.Port;
import io.verbsim.agent.transport.QpSetup;
import io.verbsim.agent.transport.QpTransport;
import io.verbsim.agent.transport.Stat;
import io.verbsim.agent.transport.TransportCause;
import io.verbsim.agent.transport.rate.CongestionControl;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.EventType;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.QpState;
import io.verbsim.wire.AddressVector;
import io.verbsim.wire.Destinations;
import io.verbsim.wire.Frame;
import io.verbsim.wire.FrameWriter;
import io.verbsim.wire.Ipv4;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.Opcode;
import io.verbsim.wire.PortAddress;
import io.verbsim.wire.Psn;
import io.verbsim.wire.mad.Mad;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/**
 * The adapter's side of one QP: its state and attributes, a requester and a responder. Callers have checked that a
 * change of state is legal; errors change it from within.
 */
public final class IbQp extends Port.Sender implements QpTransport, Requester.Qp {
    private final IbPort port;
    private final QpSetup setup;
    private final Opcode.Service service;
    private final int number;
    private final IbSendEngine sends;
    private final IbReceiveEngine receives;
    private final Requester requester;
    private final Responder responder;
    private final SendWindow window = new SendWindow();
    private QpContext context = QpContext.RESET;
    private QpState state = QpState.QP_STATE_RESET;
    private @Nullable IncidentRecord flushReason;

    /** Null unless the port has congestion control. */
    private @Nullable Throttle throttle;

    private boolean announceDrain;
    private boolean established;
    private boolean blocksOwnMulticast;
    private boolean orphaned;
    private long beganNs;

    public IbQp(IbPort port, QpSetup setup) {
        this.port = port;
        this.setup = setup;
        this.service = setup.service();
        this.number = setup.number();
        Dma dma = new Dma(port.setup.keys(), setup.accessor(), setup.rings());
        this.sends = new IbSendEngine(this, port, dma, setup);
        this.receives = new IbReceiveEngine(this, dma, setup);
        Port physical = port.physical;
        this.requester = service == Opcode.Service.RC
                ? new RcRequester(
                        this,
                        sends,
                        port.setup.scheduler(),
                        physical.pacer(),
                        physical.stats(),
                        new RequestRing(port.requests),
                        window,
                        onExpiry -> new AckTimer(physical, this, onExpiry))
                : new UnreliableRequester(this, port, sends);
        this.responder = switch (service) {
            case RC -> new RcResponder(this, port, receives, dma);
            case UC -> new UcResponder(this, port, receives, dma);
            case UD -> new UdResponder(this, port, receives);
        };
        port.qps.put(number(), this);
        beganNs = port.setup.scheduler().nowNs();
    }

    public int number() {
        return number;
    }

    @Override
    public QpState state() {
        return state;
    }

    @Override
    public QpContext context() {
        return context;
    }

    /** The PSN with which the next request will start. */
    public int sendPsn() {
        return requester.nextPsn();
    }

    public void sendPsn(int psn) {
        requester.restart(psn);
    }

    /** The PSN that the responder expects next. */
    public int receivePsn() {
        return responder.expectedPsn();
    }

    public void receivePsn(int psn) {
        responder.restart(psn);
    }

    @Override
    public boolean draining() {
        return state == QpState.QP_STATE_SQD && !requester.drained();
    }

    /** Moves to any state but RESET and ERR. On the way to SQD the caller may ask for the event SQ_DRAINED. */
    public void modify(QpState next, QpContext context, boolean announceDrain) {
        this.context = context;
        window.share(port.budget(context.path()));
        Cable cable = port.physical.cable();
        window.widen(cable.modelsCongestion());
        CongestionControl control = cable.congestionControl();
        if (throttle == null
                && control != null
                && number() != Mad.GSI_QP
                && port.physical.address().linkLayer() == LinkLayer.ETHERNET) {
            throttle = new Throttle(control, port, this::wake);
        }
        if (next != state) {
            this.announceDrain = announceDrain;
        }
        flushReason = null;
        state = next;
        wake();
    }

    /** There may be new WQEs. A QP in error flushes them at once. */
    @Override
    public void onPosted() {
        if (flushReason == null) {
            wake();
            return;
        }
        sends.flushPosted();
        if (state == QpState.QP_STATE_ERR) {
            receives.flush();
        }
    }

    /** Moves the QP to ERR for a reason that belongs to no work request. */
    @Override
    public void fail(EventType event, Reason reason) {
        if (state != QpState.QP_STATE_ERR && state != QpState.QP_STATE_RESET) {
            fail(event, incident(IncidentKind.INCIDENT_KIND_ASYNC_ERROR, reason));
        }
    }

    @Override
    public void destroy() {
        reset();
        port.qps.remove(number());
    }

    @Override
    public IncidentRecord.@Nullable Builder stall() {
        RcRequester reliable = requester instanceof RcRequester rc ? rc : null;
        Reason delay = port.physical.delay(
                this,
                context.destQp() == QpContext.UNCONNECTED ? "its next datagram's destination" : context.peer(),
                reliable == null ? 0 : reliable.unansweredNs());
        if (delay != null) {
            return incident(IncidentKind.INCIDENT_KIND_STALL, delay);
        }
        IncidentRecord.Builder stall = reliable == null ? null : reliable.stall();
        return stall == null ? null : identify(stall);
    }

    /** Whether a request has been started and is not complete. */
    public boolean sending() {
        return !requester.drained();
    }

    /**
     * Its program has ended, and has taken its memory with it. A card would have lost the QP first, so until it is destroyed
     * it records and answers nothing.
     */
    public void orphan() {
        orphaned = true;
    }

    /** Whether its peer is a QP of the same port. */
    public boolean isLooped() {
        PortAddress own = port.physical.address();
        return context.destQp() != QpContext.UNCONNECTED
                && Destinations.of(own.linkLayer(), context.path()) == Destinations.of(own);
    }

    public boolean orphaned() {
        return orphaned;
    }

    public void blockOwnMulticast() {
        blocksOwnMulticast = true;
    }

    void onMulticast(Frame frame) {
        boolean own = blocksOwnMulticast
                && frame.opcode().service() == Opcode.Service.UD
                && frame.deth().sourceQp() == number()
                && Routes.isFrom(frame, port.physical.address());
        if (!own) {
            onPacket(frame);
        }
    }

    void onPacket(Frame frame) {
        Reason refusal = refusal(frame);
        if (refusal != null) {
            port.drop(frame, refusal);
            return;
        }
        if (frame.linkLayer() == LinkLayer.ETHERNET && frame.ip().ecn() == Ipv4.ECN_CONGESTED) {
            port.physical.stats().count(Stat.NP_ECN_MARKED_ROCE_PACKETS);
            if (throttle != null) {
                throttle.onMarked(
                        frame,
                        number(),
                        service == Opcode.Service.UD ? frame.deth().sourceQp() : context.destQp());
            }
        }
        if (frame.opcode().isResponse() && requester instanceof RcRequester reliable) {
            reliable.onResponse(frame);
        } else {
            if (state == QpState.QP_STATE_RTR && !established && service != Opcode.Service.UD) {
                established = true;
                setup.owner().raise(EventType.EVENT_TYPE_COMM_EST, null);
            }
            responder.onRequest(frame);
        }
    }

    @Override
    protected boolean takeTurn() {
        if (mustWait()) {
            return false;
        }
        boolean more = responder.takeTurn();
        if (state == QpState.QP_STATE_RTS || state == QpState.QP_STATE_SQD) {
            more |= requester.takeTurn();
        }
        if (announceDrain && state == QpState.QP_STATE_SQD && requester.drained()) {
            announceDrain = false;
            setup.owner().raise(EventType.EVENT_TYPE_SQ_DRAINED, null);
        }
        return more;
    }

    @Override
    protected boolean owesAnswer() {
        return responder.owesAnswer();
    }

    @Override
    protected int writeEmptyFrame(ByteBuf buffer) {
        return new FrameWriter(port.physical.address())
                .begin(buffer, 0, context.path(), number(), context.destQp(), Opcode.RC_ACKNOWLEDGE, 0)
                .seal();
    }

    /** Whether the fabric holds traffic to the connected QP's port. A turn then follows. */
    boolean mustWait() {
        return context.destQp() != QpContext.UNCONNECTED && mustWait(context.path());
    }

    /** QP 1 never waits: it sends little, and one full queue must not keep a node from connecting to the others. */
    @Override
    public boolean mustWait(AddressVector path) {
        return number() != Mad.GSI_QP && port.physical.mustWait(this, path);
    }

    @Override
    public void wake() {
        port.physical.wake(this);
    }

    /** Returns whether the QP acts on the CNP. */
    boolean onCnp() {
        if (throttle != null) {
            throttle.onCnp();
        }
        return throttle != null;
    }

    /** The rate to which congestion control holds it, if it has had a CNP. */
    public OptionalDouble allowedBitsPerSecond() {
        return throttle == null ? OptionalDouble.empty() : throttle.bitsPerSecond();
    }

    @Override
    public boolean isThrottled() {
        return throttle != null && throttle.holdsBack();
    }

    @Override
    public boolean takesTurnsByPacket() {
        return port.physical.cable().modelsCongestion();
    }

    /** The frame counts against the QP's rate, unless it only acknowledges. */
    Frame metered(Frame frame) {
        if (throttle != null && frame.opcode() != Opcode.RC_ACKNOWLEDGE) {
            throttle.onData(frame);
        }
        return frame;
    }

    /** The largest payload of a packet. */
    int mtu() {
        return context.mtu();
    }

    /** How many packets a message takes. An empty one takes one. */
    long packets(long length) {
        return Math.max(1, (length + mtu() - 1) / mtu());
    }

    /** Starts a packet to the connected QP. */
    Frame begin(Opcode opcode, long psn, int payloadLength) {
        Frame frame = port.begin(context.path(), number(), context.destQp(), opcode, payloadLength);
        frame.bth().psn(Psn.wrap(psn));
        return metered(frame);
    }

    IncidentRecord.Builder incident(IncidentKind kind, Reason reason) {
        IncidentRecord.Builder incident = identify(reason.toIncident(kind));
        return kind == IncidentKind.INCIDENT_KIND_COMPLETION ? incident.setSince(Journal.timestamp(beganNs)) : incident;
    }

    IncidentRecord record(IncidentRecord.Builder incident) {
        return orphaned ? incident.build() : port.setup.incidents().record(incident);
    }

    /** Why work is being flushed. It is recorded once, however many requests it ends. */
    @Nullable
    IncidentRecord flushReason() {
        return flushReason;
    }

    void fail(EventType event, IncidentRecord.Builder incident) {
        IncidentRecord cause = record(incident);
        setup.owner().raise(event, cause);
        enterError(cause.getSentence(), cause);
    }

    /** A send has completed in error. That ends an RC QP, and of the others only the send queue, if it can. */
    void onSendFailed(IncidentRecord cause) {
        String why = cause.getOperation() + " failed earlier: " + cause.getSentence();
        if (service == Opcode.Service.RC || !port.setup.hasSqe()) {
            enterError(why, cause);
            return;
        }
        beginFlush(QpState.QP_STATE_SQE, why, cause);
    }

    public void enterError(String why, @Nullable IncidentRecord cause) {
        if (state == QpState.QP_STATE_ERR) {
            return;
        }
        responder.restart(responder.expectedPsn());
        port.physical.forget(this);
        beginFlush(QpState.QP_STATE_ERR, why, cause);
        if (setup.shared() != null) {
            setup.owner().raise(EventType.EVENT_TYPE_QP_LAST_WQE_REACHED, null);
        }
    }

    /** Why this QP takes no such packet, be it a request or a response, or null if it does. */
    @Nullable
    Reason refusal(Frame frame) {
        if (orphaned) {
            return IbPort.noSuchQp(number());
        }
        if (state == QpState.QP_STATE_RESET || state == QpState.QP_STATE_INIT || state == QpState.QP_STATE_ERR) {
            return new Reason(
                    TransportCause.QP_NOT_READY,
                    flushReason != null ? flushReason.getSentence() : "QP " + number() + " is in " + Words.name(state));
        }
        if (frame.opcode().service() != service) {
            return Reason.of(
                    TransportCause.WRONG_SERVICE,
                    "QP %d is %s, but the packet is %s",
                    number(),
                    service,
                    frame.opcode().service());
        }
        if (service != Opcode.Service.UD && !Routes.isFrom(frame, context.path())) {
            return Reason.of(
                    TransportCause.WRONG_SOURCE,
                    "QP %d is connected to %s, but the packet is from %s",
                    number(),
                    context.peer(),
                    Routes.describe(Routes.replyTo(frame)));
        }
        return null;
    }

    private IncidentRecord.Builder identify(IncidentRecord.Builder incident) {
        incident.setQpNum(number());
        return context.destQp() == QpContext.UNCONNECTED
                ? incident
                : Routes.withPeer(incident, context.path()).setPeerQpNum(context.destQp());
    }

    private void beginFlush(QpState next, String why, @Nullable IncidentRecord cause) {
        state = next;
        IncidentRecord.Builder incident = incident(
                IncidentKind.INCIDENT_KIND_COMPLETION,
                Reason.of(TransportCause.FLUSHED, "QP %d is in %s, since %s", number(), Words.name(next), why));
        flushReason = record(cause != null && cause.hasPsn() ? incident.setPsn(cause.getPsn()) : incident);
        requester.flush();
        onPosted();
    }

    public void reset() {
        receives.reset();
        requester.restart(0);
        responder.restart(0);
        port.physical.forget(this);
        setup.adapter().reset();
        if (throttle != null) {
            throttle.close();
            throttle = null;
        }
        context = QpContext.RESET;
        state = QpState.QP_STATE_RESET;
        flushReason = null;
        established = false;
        beganNs = port.setup.scheduler().nowNs();
    }
}
