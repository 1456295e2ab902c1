package io.verbsim.agent.transport.iwarp;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.device.adapter.IwarpCheck;
import io.verbsim.agent.device.adapter.IwarpQp;
import io.verbsim.agent.device.adapter.IwarpQp.Subject;
import io.verbsim.agent.memory.Dma;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.agent.transport.Port;
import io.verbsim.agent.transport.QpSetup;
import io.verbsim.agent.transport.QpTransport;
import io.verbsim.agent.transport.SendEngine;
import io.verbsim.agent.transport.TransportCause;
import io.verbsim.agent.transport.iwarp.tcp.Endpoints;
import io.verbsim.agent.transport.iwarp.tcp.TcpConnection;
import io.verbsim.agent.transport.iwarp.tcp.TcpUser;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.EventType;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.QpState;
import io.verbsim.wire.Gid;
import io.verbsim.wire.iwarp.RdmapOpcode;
import io.verbsim.wire.iwarp.Terminate;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One QP on one RDMAP stream. It shares the stream between the QP's requests and its read responses, a whole message at
 * a time, and stands between TCP and the device while the connection ends.
 */
public final class IwarpTransport implements QpTransport, TcpUser {
    /** The connection manager's end. */
    public interface Listener {
        /** The responder has had the initiator's ready-to-receive message. */
        void onReady();

        /** The connection is gone and the QP flushed, with a failure unless an application closed it. */
        void onClosed(@Nullable Reason failure);
    }

    /** A connection on which MPA has started, and the read depths of this end. */
    public record Terms(TcpConnection tcp, boolean initiator, int ird, int ord, Listener listener) {}

    private final QpSetup setup;
    private final IwarpQp device;
    private final Terms terms;
    private final TcpConnection tcp;
    private final SegmentWriter writer;
    private final RdmapRequester requester;
    private final ReadResponder responder;
    private final Placement placement;
    private final StreamIncidents incidents;

    /** MPA lets a responder send only once it has had an FPDU. */
    private boolean ready;

    private boolean responsesFirst;

    private String closer = "this end";
    private boolean terminateSent;
    private boolean aborted;
    private boolean gone;

    /** The QP has been reset or destroyed, and only the closing connection is left. */
    private boolean detached;

    /** Moves the QP to RTS and takes over the connection, or throws {@link Refused} having done neither. */
    public IwarpTransport(Port port, QpSetup setup, IwarpQp device, Terms terms) {
        this.setup = setup;
        this.device = device;
        this.terms = terms;
        this.tcp = terms.tcp();
        this.writer = new SegmentWriter(tcp);
        Dma dma = new Dma(port.setup().keys(), setup.accessor(), setup.rings());
        this.requester = new RdmapRequester(this, port.setup(), new SendEngine(dma, setup), writer, terms.ord());
        this.responder = new ReadResponder(dma, writer, terms.ird());
        this.placement = new Placement(this, port.stats(), setup, dma, requester, responder);
        this.incidents = new StreamIncidents(port.setup().incidents(), tcp.endpoints(), setup.number());
        this.ready = terms.initiator();
        device.connect(
                new IwarpQp.Settings(
                        tcp.number(),
                        /* channel= */ 0,
                        terms.initiator(),
                        terms.ord(),
                        terms.ird(),
                        tcp.maxSegmentSize(),
                        tcp.receiveSequence(),
                        /* crc= */ true,
                        /* receiveMarkers= */ false,
                        /* sendMarkers= */ false,
                        /* peerToPeer= */ true),
                new DeviceRequests());
        tcp.handTo(this);
        tcp.wake();
    }

    @Override
    public QpState state() {
        return device.state();
    }

    public Terms terms() {
        return terms;
    }

    @Override
    public void onPosted() {
        tcp.wake();
    }

    @Override
    public IncidentRecord.@Nullable Builder stall() {
        Reason delay = gone ? null : tcp.delay();
        if (delay != null) {
            return incidents.describe(IncidentKind.INCIDENT_KIND_STALL, delay);
        }
        long silenceNs = gone ? 0 : tcp.silenceNs();
        if (silenceNs == 0) {
            return null;
        }
        return incidents.describe(
                IncidentKind.INCIDENT_KIND_STALL,
                Reason.of(
                        TransportCause.WAITING_FOR_ACK,
                        "%s has acknowledged nothing for at least %s, and TCP is still trying",
                        peer(),
                        Words.duration(silenceNs)));
    }

    /** The device chooses the event. */
    @Override
    public void fail(EventType event, Reason reason) {
        if (!failed() && !gone) {
            onViolation(new Violation(IwarpCheck.LOCAL, reason), Subject.POSTED_REQUEST, "", null);
        }
    }

    /** Throws {@link Refused} if iWARP has no such move. */
    public void modify(QpState to) {
        device.modify(to);
        notifyDevice();
    }

    /** Closes the connection gracefully, if it is not ending already. */
    public void disconnect() {
        if (state() == QpState.QP_STATE_RTS && !detached) {
            device.onClosing();
            tcp.close();
        }
    }

    /** Resets the connection, which flushes the QP. */
    public void abort() {
        abort("was given up");
        notifyDevice();
    }

    /** A connection that is closing goes on by itself, so that what was sent still arrives. */
    @Override
    public void destroy() {
        detached = true;
        if (tcp.writable()) {
            abort("was destroyed");
            notifyDevice();
        }
    }

    @Override
    public void onData(ByteBuf buffer, int offset, int length) {
        for (int done = 0; done < length && !failed() && !detached; ) {
            done += placement.take(buffer, offset + done, length - done);
        }
        if (!ready && responder.owes()) {
            ready = true;
            terms.listener().onReady();
        }
        // Answering at once keeps a short read ahead of whatever follows it, such as the invalidation of its key.
        if (responder.owes() && !requester.midMessage() && maySend()) {
            respond();
        }
    }

    @Override
    public boolean onTurn() {
        int steps = 0;
        while (steps < Port.PACKETS_PER_TURN && maySend() && step()) {
            steps++;
        }
        tcp.watch(!ready || requester.awaitsResponse());
        return steps == Port.PACKETS_PER_TURN;
    }

    @Override
    public void onPeerClosed() {
        closer = tcp.writable() ? peer().toString() : closer;
        disconnect();
        tcp.close();
    }

    @Override
    public void onClosed(@Nullable Reason lost) {
        if (lost != null) {
            incidents.fail(IncidentKind.INCIDENT_KIND_CONNECTION, lost, "");
        }
        gone = true;
        if (!detached) {
            device.onClosed(!failed());
        }
        terms.listener().onClosed(incidents.failure());
    }

    public Endpoints endpoints() {
        return tcp.endpoints();
    }

    Gid peer() {
        return tcp.endpoints().peer();
    }

    /** Ends the connection. A work request that the violation belongs to is completed first, with its reason. */
    void onViolation(
            Violation violation, Subject subject, String operation, @Nullable Consumer<IncidentRecord> request) {
        IncidentKind kind =
                request == null ? IncidentKind.INCIDENT_KIND_ASYNC_ERROR : IncidentKind.INCIDENT_KIND_COMPLETION;
        IncidentRecord reason = incidents.fail(kind, violation.reason, operation);
        if (request != null) {
            request.accept(reason);
        }
        device.onError(violation.check, subject);
        if (!terminateSent) {
            // No TERMINATE can follow a FIN.
            abort("failed while closing");
        }
        notifyDevice();
    }

    void onTerminate(String error) {
        incidents.fail(
                IncidentKind.INCIDENT_KIND_ASYNC_ERROR,
                Reason.of(IwarpCause.TERMINATED_BY_PEER, "%s ended the connection with TERMINATE %s", peer(), error),
                "");
        device.onTerminateReceived();
        tcp.close();
    }

    private boolean maySend() {
        return ready && !failed() && tcp.hasRoom();
    }

    private boolean step() {
        boolean mayRespond = responder.owes() && !requester.midMessage();
        if (mayRespond && (responder.midMessage() || responsesFirst)) {
            respond();
        } else if (requester.step()) {
            responsesFirst = true;
        } else if (mayRespond) {
            respond();
        } else {
            return false;
        }
        return true;
    }

    private void respond() {
        responsesFirst = false;
        try {
            responder.step();
        } catch (MemoryFault fault) {
            onViolation(Violation.of(fault), Subject.READ_REQUEST, "RDMA_READ", null);
        }
    }

    private void abort(String what) {
        if (!gone) {
            incidents.failByCall(what);
            tcp.abort();
            aborted = true;
        }
    }

    /** Reports a sent TERMINATE or an abort to the device. That must wait until its call that asked for them is over. */
    private void notifyDevice() {
        if (terminateSent) {
            terminateSent = false;
            device.onTerminateSent();
        }
        if (aborted) {
            aborted = false;
            onClosed(null);
        }
    }

    /** From then on nothing is placed or sent. */
    private boolean failed() {
        return incidents.failure() != null;
    }

    /** What the device may ask for. */
    private final class DeviceRequests implements IwarpQp.Stream {
        @Override
        public void terminate(int layer, int type, int code) {
            incidents.failByCall("was moved to SQE by a call");
            Terminate terminate = new Terminate();
            terminate.wrap(writer.begin(RdmapOpcode.TERMINATE, true, 0, 0), writer.payloadOffset());
            writer.send(placement.quote(terminate, Terminate.error(layer, type, code)));
            terminateSent = true;
            incidents.onTerminateSent();
        }

        @Override
        public void close() {
            tcp.close();
        }

        @Override
        public void abort() {
            IwarpTransport.this.abort("was moved to ERR by a call");
        }

        @Override
        public void raise(EventType event) {
            setup.owner().raise(event, incidents.failureRecord());
        }

        @Override
        public void onFlushed() {
            setup.owner().flushed(incidents.onFlushed(closer));
        }
    }
}
