package io.verbsim.sdk;

import com.google.protobuf.ByteString;
import io.verbsim.sdk.internal.TimeBase;
import io.verbsim.v1.CmAcceptRequest;
import io.verbsim.v1.CmDestroyRequest;
import io.verbsim.v1.CmDisconnectRequest;
import io.verbsim.v1.CmEvent;
import io.verbsim.v1.CmEventType;
import io.verbsim.v1.CmRejectRequest;
import io.verbsim.v1.Command;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One end of a connection made by the connection manager, as {@code rdma_cm_id}. It comes from {@link
 * QueuePair#connect(String, int)}, or as a request from a {@link Listener}.
 *
 * <p>The blocking methods take the event that they wait for out of {@link #events}, unless another thread was quicker.
 */
public final class Connection implements AutoCloseable {
    private final Session session;
    private final Handle handle;
    private final Inbox<ConnectionEvent> events;

    // Guarded by the session's monitor.
    private final CmEvent.Builder peer = CmEvent.newBuilder();
    private String description = "a connection";
    private @Nullable ConnectionEvent outcome;
    private @Nullable ConnectionEvent end;

    Connection(Session session, int id) {
        this.session = session;
        this.handle = new Handle(session, "connection", id);
        this.events = new Inbox<>(session, "an event of connection " + Integer.toUnsignedString(id));
    }

    Connection toward(String target) {
        description = "the connection from " + session.node + " to " + target;
        return this;
    }

    void onEvent(CmEvent event) {
        if (event.getType() == CmEventType.CM_EVENT_TYPE_CONNECT_REQUEST) {
            peer.mergeFrom(event);
            description = "the connection from " + event.getPeerAddress() + " to " + session.node;
            return;
        }
        ConnectionEvent delivered = new ConnectionEvent(event);
        events.items.add(delivered);
        if (delivered.type() == ConnectionEvent.Type.UNKNOWN) {
            return;
        }
        if (outcome == null) {
            outcome = delivered;
            // The passive end keeps what the request said.
            if (peer.getType() != CmEventType.CM_EVENT_TYPE_CONNECT_REQUEST) {
                peer.mergeFrom(event);
            }
        }
        if (end == null && delivered.type() != ConnectionEvent.Type.ESTABLISHED) {
            end = delivered;
        }
    }

    /** As {@link #accept(QueuePair, ConnectionOptions)}, with the default options. */
    public void accept(QueuePair qp) {
        accept(qp, ConnectionOptions.defaults());
    }

    /**
     * Answers a request with an RC QP in RESET or INIT, and waits until the connection is established.
     *
     * @throws ConnectionFailedException if the other end has given up or does not confirm
     */
    public void accept(QueuePair qp, ConnectionOptions options) {
        startAccept(qp, options);
        awaitEstablished();
    }

    /** As {@link #accept(QueuePair, ConnectionOptions)}, without waiting: the outcome is the first event. */
    public void startAccept(QueuePair qp, ConnectionOptions options) {
        session.run(Command.newBuilder()
                .setCmAccept(CmAcceptRequest.newBuilder()
                        .setCmId(handle.use())
                        .setQpNum(qp.handle.useIn(session))
                        .setParam(options.wire.getParam())));
    }

    /** Turns a request down with at most 148 bytes (256 on iWARP) for the other end, and closes it. A plain close sends none. */
    public void reject(byte[] privateData) {
        session.run(Command.newBuilder()
                .setCmReject(CmRejectRequest.newBuilder()
                        .setCmId(handle.use())
                        .setPrivateData(ByteString.copyFrom(privateData))));
        close();
    }

    /**
     * Waits for the outcome of a connect or an accept that has been started. The connection manager's own timeouts see
     * to it that there is one.
     *
     * @throws ConnectionFailedException if that is not {@code ESTABLISHED}
     */
    public void awaitEstablished() {
        ConnectionEvent event =
                Objects.requireNonNull(take(() -> outcome, TimeBase.FOREVER, () -> "the outcome of " + this));
        if (event.type() != ConnectionEvent.Type.ESTABLISHED) {
            throw new ConnectionFailedException(toString(), event);
        }
    }

    /**
     * Moves the QP to ERR, which flushes it, and tells the other end, without waiting. Both ends get {@code
     * DISCONNECTED}, and the other calls this in turn to flush its own QP. On iWARP the QP goes to SQD instead, and both
     * are flushed and in INIT once TCP has closed.
     */
    public void disconnect() {
        session.run(Command.newBuilder()
                .setCmDisconnect(CmDisconnectRequest.newBuilder().setCmId(handle.use())));
    }

    /**
     * Waits until the connection is over, whichever end ended it.
     *
     * @throws WaitTimeoutException if it goes on
     */
    public void awaitDisconnected(Duration timeout) {
        Supplier<String> awaited = () -> "the end of " + this;
        if (take(() -> end, TimeBase.timeoutNs(timeout), awaited) == null) {
            throw new WaitTimeoutException(WaitTimeoutException.sentence(awaited.get(), timeout));
        }
    }

    private @Nullable ConnectionEvent take(
            Supplier<@Nullable ConnectionEvent> slot, long timeoutNs, Supplier<String> awaited) {
        return session.await(
                () -> slot.get() != null || events.ready(Integer.MAX_VALUE),
                () -> {
                    events.checkOpen();
                    ConnectionEvent event = Objects.requireNonNull(slot.get());
                    events.items.remove(event);
                    return event;
                },
                timeoutNs,
                awaited);
    }

    /** The outcome of the connect or accept, and later the disconnect. */
    public Inbox<ConnectionEvent> events() {
        return events;
    }

    /**
     * What the other end sent with its request or its answer, padded with zeros, since a MAD carries no length, but exact on iWARP. Like
     * all that follows, the connecting end knows it only once the connection is established.
     */
    public byte[] privateData() {
        return peer().getParam().getPrivateData().toByteArray();
    }

    /** The other end's IPv4 address. */
    public String peerAddress() {
        return peer().getPeerAddress();
    }

    /** The other end's port of the connection manager. */
    public int peerPort() {
        return peer().getPeerPort();
    }

    /** Zero on iWARP, where neither end knows the other's QP. */
    public int peerQpNumber() {
        return peer().getPeerQpNum();
    }

    /** {@code IWARP} if both nodes speak it. */
    public TransportType transport() {
        return Codes.TRANSPORT.decode(peer().getTransportValue());
    }

    /** How many reads and atomics the other end asks this one to serve at once. */
    public int responderResources() {
        return peer().getParam().getResponderResources();
    }

    /** How many reads and atomics the other end lets this one have outstanding. */
    public int initiatorDepth() {
        return peer().getParam().getInitiatorDepth();
    }

    /** The retry count that a request sets for both QPs. */
    public int retryCount() {
        return peer().getParam().getRetryCount();
    }

    /** The RNR retry count that the other end sets for this end's QP. */
    public int rnrRetry() {
        return peer().getParam().getRnrRetryCount();
    }

    private CmEvent peer() {
        synchronized (session.monitor) {
            return peer.build();
        }
    }

    /** Frees this end, first rejecting or disconnecting as its state needs. It does not close the QP. */
    @Override
    public void close() {
        handle.close(destroy(handle), () -> {
            session.deliveries.connections.remove(handle.number);
            events.shut(handle);
        });
    }

    static Command.Builder destroy(Handle id) {
        return Command.newBuilder().setCmDestroy(CmDestroyRequest.newBuilder().setCmId(id.number));
    }

    @Override
    public String toString() {
        synchronized (session.monitor) {
            return description;
        }
    }
}
