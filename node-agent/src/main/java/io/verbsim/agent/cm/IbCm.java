package io.verbsim.agent.cm;

import com.google.common.base.Ticker;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.verbsim.agent.transport.TransportCause;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.v1.CmParam;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.PathMtu;
import io.verbsim.wire.Psn;
import io.verbsim.wire.mad.CmMessage;
import io.verbsim.wire.mad.IpCm;
import io.verbsim.wire.mad.Mad;
import io.verbsim.wire.mad.Rej;
import io.verbsim.wire.mad.Req;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** The InfiniBand connection manager of a node. It takes each MAD to its connection, and answers those without one. */
final class IbCm {
    /** The numbers by which a connection with some port is found. */
    enum Index {
        LOCAL_ID,
        REMOTE_ID,
        REMOTE_QP
    }

    record Key(Route route, Index index, int number) {}

    final CmNode cm;

    private final RandomGenerator random;
    private final Map<Key, IbConnection> connections = new HashMap<>();

    /** The ids of connections that have ended, with the REJ that this end sent, if any. They expire without a timer. */
    private final Cache<Key, Optional<Mad>> timeWait;

    private @Nullable Gsi gsi;

    IbCm(CmNode cm, RandomGenerator random) {
        this.cm = cm;
        this.random = random;
        this.timeWait = CacheBuilder.newBuilder()
                .concurrencyLevel(1)
                .maximumSize(2L * CmNode.MAX_IDS)
                .expireAfterAccess(Duration.ofNanos(Resender.LONGEST_PATIENCE_NS))
                .ticker(new Ticker() {
                    @Override
                    public long read() {
                        return cm.scheduler.nowNs();
                    }
                })
                .build();
    }

    void linkUp() {
        if (gsi == null || !gsi.port().equals(cm.address())) {
            close();
            gsi = new Gsi(cm, this::onMad);
        }
    }

    void close() {
        if (gsi != null) {
            gsi.close();
            gsi = null;
        }
    }

    Handshake connect(CmId id, Peer peer, int pathMtu, int sourcePort, CmParam param) {
        Route route = Route.to(peer.address());
        int commId = newCommId(route);
        IbTerms.Offer offer = offer(id, param);
        IbConnection connection = new IbConnection(
                this, id, route, commId, peer, IbTerms.request(commId, cm.address(), sourcePort, peer, pathMtu, offer));
        connection.sendRequest(offer);
        return connection;
    }

    IbTerms.Offer offer(CmId id, CmParam param) {
        return new IbTerms.Offer(id.qp(), random.nextInt(Psn.MASK + 1), param);
    }

    void send(Route to, Mad mad) {
        Objects.requireNonNull(gsi).send(to, mad);
    }

    void add(Key key, IbConnection connection) {
        connections.put(key, connection);
    }

    void remove(Key key, IbConnection connection) {
        connections.remove(key, connection);
    }

    void enterTimeWait(Key key, @Nullable Mad rej) {
        connections.remove(key);
        timeWait.put(key, Optional.ofNullable(rej));
    }

    /** Ends the connection that a QP of the peer still has here, and returns whether there was one. */
    boolean endStale(Route route, int peerQp) {
        IbConnection stale = connections.get(new Key(route, Index.REMOTE_QP, peerQp));
        if (stale != null) {
            stale.onStale();
        }
        return stale != null;
    }

    /** Repeats are no news, so they are only counted. */
    void discardDuplicate() {
        cm.node.port().discard(TransportCause.STALE_PACKET);
    }

    void drop(Route from, Reason reason) {
        cm.incidents.record(from.incident(IncidentKind.INCIDENT_KIND_DROP, reason));
    }

    private void onMad(Route from, Mad mad) {
        CmMessage message = CmMessage.of(mad);
        if (message == null) {
            drop(
                    from,
                    Reason.of(
                            CmCause.BAD_MAD,
                            "a MAD from %s has base version %d, class 0x%x of version %d, method 0x%x and attribute 0x%x, which is no message of this connection manager",
                            from,
                            mad.get(Mad.BASE_VERSION),
                            mad.get(Mad.MANAGEMENT_CLASS),
                            mad.get(Mad.CLASS_VERSION),
                            mad.get(Mad.METHOD),
                            mad.get(Mad.ATTRIBUTE_ID)));
            return;
        }
        int localId = mad.get(CmMessage.REMOTE_COMM_ID);
        // An end that has had no REP can name the connection only by its own id.
        Key key = message == CmMessage.REQ || (message == CmMessage.REJ && localId == 0)
                ? new Key(from, Index.REMOTE_ID, mad.get(CmMessage.LOCAL_COMM_ID))
                : new Key(from, Index.LOCAL_ID, localId);
        IbConnection connection = connections.get(key);
        if (connection != null && connection.isPeer(mad.get(CmMessage.LOCAL_COMM_ID))) {
            connection.onMessage(message, mad);
            return;
        }
        Optional<Mad> ended = timeWait.getIfPresent(key);
        if (ended != null) {
            onLate(from, message, mad, ended.orElse(null));
        } else if (message == CmMessage.REQ) {
            onRequest(from, mad);
        } else {
            drop(
                    from,
                    Reason.of(
                            CmCause.UNEXPECTED_MAD,
                            "a %s from %s is about the connection 0x%x, which this node does not have",
                            message,
                            from,
                            key.number()));
            answerWithoutState(from, message, mad);
        }
    }

    private void onLate(Route from, CmMessage message, Mad mad, @Nullable Mad rej) {
        if (rej != null && message != CmMessage.REJ && message != CmMessage.DREQ) {
            send(from, rej);
        } else if (!answerWithoutState(from, message, mad)) {
            discardDuplicate();
        }
    }

    /** The senders of these two would otherwise go on repeating them. Returns whether there was an answer. */
    private boolean answerWithoutState(Route from, CmMessage message, Mad mad) {
        if (message == CmMessage.DREQ) {
            send(from, CmMessage.DREP.answering(mad));
        } else if (message == CmMessage.REP) {
            send(from, IbRejects.of(mad, Rej.INVALID_COMM_ID));
        }
        return message == CmMessage.DREQ || message == CmMessage.REP;
    }

    private void onRequest(Route from, Mad req) {
        Peer peer = IbTerms.requester(req, cm.address());
        int port = req.get(IpCm.DESTINATION_PORT);
        long service = req.getLong(Req.SERVICE_ID);
        CmListener listener = service == IpCm.TCP_SERVICE + port ? cm.listener(port) : null;
        int objection = objection(req);
        if (objection != 0) {
            turnAway(
                    from,
                    req,
                    objection,
                    Reason.of(
                            CmCause.REJECTED_BY_CM,
                            "a REQ from %s was rejected: %s",
                            from,
                            IbRejects.meaning(objection)));
        } else if (endStale(from, peer.qpNumber())) {
            turnAway(
                    from,
                    req,
                    Rej.STALE_CONNECTION,
                    Reason.of(
                            CmCause.STALE_CONNECTION,
                            "%s was rejected, since its QP %d still had a connection here",
                            peer,
                            peer.qpNumber()));
        } else if (listener == null) {
            turnAway(
                    from,
                    req,
                    Rej.INVALID_SERVICE_ID,
                    Reason.of(
                            CmCause.NO_LISTENER,
                            "%s asked for port %d (service id 0x%x), where nothing listens",
                            peer,
                            port,
                            service));
        } else if (listener.full()) {
            // As in Linux, there is no REJ, so that a repeat can find room.
            drop(
                    from,
                    Reason.of(
                            CmCause.BACKLOG_FULL,
                            "a REQ from %s found the backlog of %d at port %d full",
                            peer,
                            listener.backlog(),
                            port));
        } else {
            CmId id = listener.admit();
            IbConnection connection = new IbConnection(this, id, from, newCommId(from), peer, req);
            connection.onRequest();
            id.onRequest(listener, connection, peer);
        }
    }

    /** The reason for a REJ that does not depend on who listens, or zero. */
    private int objection(Mad req) {
        int mtu = req.get(Req.PATH_MTU);
        if (req.get(Req.TRANSPORT_SERVICE_TYPE) != Req.TRANSPORT_RC) {
            return Rej.INVALID_TRANSPORT_TYPE;
        }
        if (!req.gid(Req.REMOTE_GID).equals(cm.address().gid())) {
            return Rej.INVALID_GID;
        }
        if (mtu < PathMtu.PATH_MTU_256_VALUE || mtu > PathMtu.PATH_MTU_4096_VALUE) {
            return Rej.INVALID_MTU;
        }
        if (req.get(IpCm.VERSION) != 0 || req.get(IpCm.IP_VERSION) != IpCm.IPV4) {
            return Rej.UNSUPPORTED;
        }
        return cm.full() ? Rej.NO_RESOURCES : 0;
    }

    /** The REJ is remembered, so that a copy of the REQ cannot later become a request that nobody is making. */
    private void turnAway(Route from, Mad req, int code, Reason reason) {
        Mad rej = IbRejects.of(req, code).set(CmMessage.LOCAL_COMM_ID, 0);
        cm.incidents.record(from.incident(IncidentKind.INCIDENT_KIND_CONNECTION, reason));
        enterTimeWait(new Key(from, Index.REMOTE_ID, req.get(CmMessage.LOCAL_COMM_ID)), rej);
        send(from, rej);
    }

    /** Random, so that those of a restarted node do not match what its peers remember. */
    private int newCommId(Route route) {
        while (true) {
            Key key = new Key(route, Index.LOCAL_ID, random.nextInt());
            if (key.number() != 0 && !connections.containsKey(key) && timeWait.getIfPresent(key) == null) {
                return key.number();
            }
        }
    }
}
