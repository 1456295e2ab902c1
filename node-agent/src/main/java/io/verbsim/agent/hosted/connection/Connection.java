package io.verbsim.agent.hosted.connection;

import com.google.protobuf.ByteString;
import io.verbsim.agent.cm.CmCause;
import io.verbsim.agent.cm.CmId;
import io.verbsim.agent.cm.CmParams;
import io.verbsim.agent.cm.Ending;
import io.verbsim.agent.cm.Peer;
import io.verbsim.agent.cm.QpAttributes;
import io.verbsim.agent.hosted.HostedContext;
import io.verbsim.agent.verbs.Qp;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.time.Timer;
import io.verbsim.v1.CmEvent;
import io.verbsim.v1.CmEventType;
import io.verbsim.v1.CmParam;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.TransportType;
import io.verbsim.wire.mad.Rej;
import java.util.Objects;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Takes an id through the steps that an SDK client never sees, moves its QP along, and reports the other events. */
final class Connection implements CmId.Handler, Qp.Watcher {
    private final CmVerbs owner;
    private final CmId id;
    private final Timer deadline;
    private @Nullable CmQp qp;
    private @Nullable CmParams params;
    private boolean passive;
    private boolean awaitsAnswer;
    private boolean established;

    Connection(CmVerbs owner, CmId id) {
        this.owner = owner;
        this.id = id;
        this.deadline = new Timer(owner.scheduler, id::timeOut);
        id.handleWith(this);
    }

    void connect(CmQp chosen, CmParams own, String host, int port, long timeoutNs) {
        attach(chosen, own);
        deadline.start(timeoutNs);
        id.resolve(host, port);
    }

    void onRequest(int listenerId) {
        passive = true;
        awaitsAnswer = true;
        CmEvent.Builder event = event(CmEventType.CM_EVENT_TYPE_CONNECT_REQUEST).setListenId(listenerId);
        owner.events()
                .add(event.setParam(Params.toMessage(request(), onIwarp(), true))
                        .build());
    }

    /** A request that has been withdrawn has had its event, so its answer does nothing. */
    void accept(HostedContext context, int qpNumber, CmParam given) {
        CmParams own = Params.ofAccept(given, request(), context.verbs().node().queryDevice(), onIwarp());
        CmQp chosen = new CmQp(context, qpNumber);
        awaitsAnswer = false;
        if (id.state() == CmId.State.REQ_RECEIVED) {
            attach(chosen, own);
            if (move(chosen::readyToReceive)) {
                id.accept(own);
            }
        }
    }

    void reject(ByteString privateData) {
        Params.checkLength(privateData, Rej.PRIVATE_DATA, onIwarp());
        request();
        awaitsAnswer = false;
        if (id.state() == CmId.State.REQ_RECEIVED) {
            id.reject(Rej.CONSUMER, privateData);
        }
    }

    void disconnect() {
        if (established) {
            releaseQp(true);
        }
        id.disconnect();
    }

    /** A QP that is about to be destroyed too needs no flush. */
    void destroy(boolean qpStays) {
        deadline.close();
        releaseQp(qpStays && (established || passive));
        id.destroy();
    }

    @Override
    public void onResolved() {
        id.connect(Objects.requireNonNull(params), /* untilTimeOut= */ true);
    }

    @Override
    public void onConnectResponse(Peer replier) {
        int depth = replier.params().responderResources();
        int offered = Objects.requireNonNull(params).responderResources();
        if (depth > offered) {
            id.abort(Ending.refusedTerms(
                    Rej.INSUFFICIENT_RESPONDER_RESOURCES,
                    Reason.of(
                            CmCause.REJECTED_BY_CM,
                            "%s answered with an initiator depth of %d, but this end serves %d",
                            replier,
                            depth,
                            offered)));
        } else if (move(qp()::readyToReceive) && move(qp()::readyToSend)) {
            id.establish();
        }
    }

    @Override
    public void onEstablished() {
        if (!passive || move(qp()::readyToSend)) {
            established = true;
            deadline.close();
            CmEvent.Builder event = event(CmEventType.CM_EVENT_TYPE_ESTABLISHED);
            if (!passive) {
                event.setParam(Params.toMessage(id.peer().orElseThrow().params(), onIwarp(), false));
            }
            owner.events().add(event.build());
        }
    }

    /** As in librdmacm, only a connect that nobody has answered leaves its QP fit for another try. */
    @Override
    public void onFailure(Ending ending) {
        deadline.close();
        boolean sent = id.transport() != TransportType.TRANSPORT_TYPE_UNSPECIFIED;
        releaseQp(passive || (sent && ending.type() != CmEventType.CM_EVENT_TYPE_UNREACHABLE));
    }

    @Override
    public void onEnded(Ending ending, @Nullable IncidentRecord reason) {
        // A DREQ is answered at once. The QP is flushed only when the application disconnects too.
        id.disconnect();
        CmEvent.Builder event = event(ending.type()).setStatus(ending.status());
        if (!ending.privateData().isEmpty()) {
            event.getParamBuilder().setPrivateData(ending.privateData());
        }
        owner.events().add((reason == null ? event : event.setReason(reason)).build());
    }

    @Override
    public void onFirstPacket() {
        owner.scheduler.execute(id::notifyFirstPacket);
    }

    @Override
    public void onLost() {
        int number = qp().number();
        qp = null;
        if (owner.cm.stopped()) {
            return;
        }
        if (established) {
            id.disconnect();
        } else {
            id.abort(Ending.connectError(
                    Reason.of(CmCause.QP_LOST, "QP %d was destroyed or reset while it was being connected", number)));
        }
    }

    /** What the other end asks for. Refuses unless the application has yet to answer that. */
    private CmParams request() {
        if (!awaitsAnswer) {
            throw Refused.invalid(
                    CmCause.CONNECTION_STATE, "cm_id %d is not a request that awaits an answer", id.number());
        }
        return id.peer().orElseThrow().params();
    }

    private void attach(CmQp chosen, CmParams own) {
        chosen.attach(id, this);
        qp = chosen;
        params = own;
    }

    private void releaseQp(boolean flush) {
        if (qp != null) {
            qp.detach(flush);
            qp = null;
        }
    }

    /** Ends the attempt if the QP refuses the change, as when its application has moved it meanwhile. */
    private boolean move(BiConsumer<QpAttributes, CmParams> change) {
        try {
            id.qpAttributes().ifPresent(attributes -> change.accept(attributes, Objects.requireNonNull(params)));
            return true;
        } catch (Refused refused) {
            id.abort(Ending.qpRefused(qp().number(), refused));
            return false;
        }
    }

    private CmEvent.Builder event(CmEventType type) {
        CmEvent.Builder event =
                CmEvent.newBuilder().setType(type).setCmId(id.number()).setTransport(id.transport());
        id.peer()
                .ifPresent(peer ->
                        event.setPeerAddress(peer.ip()).setPeerPort(peer.port()).setPeerQpNum(peer.qpNumber()));
        return event;
    }

    private boolean onIwarp() {
        return id.transport() == TransportType.TRANSPORT_TYPE_IWARP;
    }

    private CmQp qp() {
        return Objects.requireNonNull(qp);
    }
}
