package io.verbsim.agent.cm;

import com.google.common.base.Ticker;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.verbsim.agent.transport.TransportCause;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.PathMtu;
import io.verbsim.v1.TransportType;
import io.verbsim.wire.PortAddress;
import io.verbsim.wire.Psn;
import io.verbsim.wire.mad.CmMessage;
import io.verbsim.wire.mad.IpCm;
import io.verbsim.wire.mad.Mad;
import io.verbsim.wire.mad.Rej;
import io.verbsim.wire.mad.Req;
import io.verbsim.wire.mad.SidrRep;
import io.verbsim.wire.mad.SidrReq;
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
        REMOTE_QP,
        OWN_SIDR_ID,
        REMOTE_SIDR_ID
    }

    record Key(Route route, Index index, int number) {}

    final CmNode cm;
    final Map<Key, IbConnection> connections = new HashMap<>();

    final Map<Key, SidrExchange> exchanges = new HashMap<>();

    private final MadPort.Factory gsiFactory;
    private final RandomGenerator random;

    /** The ids of connections that have ended, with the REJ or the SIDR_REP that this end sent, if any. They expire without a timer. */
    private final Cache<Key, Optional<Mad>> timeWait;

    private @Nullable MadPort gsi;
    private @Nullable PortAddress gsiAddress;

    IbCm(CmNode cm, MadPort.Factory gsiFactory, RandomGenerator random) {
        this.cm = cm;
        this.gsiFactory = gsiFactory;
        this.random = random;
        this.timeWait = CacheBuilder.newBuilder()
                .concurrencyLevel(1)
                .maximumSize(2L * CmNode.MAX_IDS)
                .expireAfterAccess(Duration.ofNanos(Resender.LONGEST_RETRYING_NS))
                .ticker(new Ticker() {
                    @Override
                    public long read() {
                        return cm.scheduler.nowNs();
                    }
                })
                .build();
    }

    void linkUp() {
        if (!cm.address().equals(gsiAddress)) {
            close();
            gsiAddress = cm.address();
            gsi = gsiFactory.open(this::onMad);
        }
    }

    void close() {
        if (gsi != null) {
            gsi.close();
            gsi = null;
        }
    }

    IbConnection newActive(CmId id, int pathMtu, int sourcePort, CmParams params) {
        Peer peer = id.peer().orElseThrow();
        Route route = peer.route();
        IbTerms.Local local = newLocal(route);
        Mad req = IbTerms.request(cm.address(), sourcePort, pathMtu, id, local, params);
        return new IbConnection(this, id, route, local, peer, req);
    }

    void newSidr(CmId id, int sourcePort, CmParams params) {
        Peer peer = id.peer().orElseThrow();
        Key key = newKey(peer.route(), Index.OWN_SIDR_ID);
        SidrExchange exchange = new SidrExchange(
                this, id, key, peer, SidrExchange.request(key.number(), cm.address(), sourcePort, id, params));
        id.onStarted(exchange, TransportType.TRANSPORT_TYPE_INFINIBAND);
        exchange.sendRequest();
    }

    void send(Route to, Mad mad) {
        Objects.requireNonNull(gsi).send(to, mad);
    }

    void enterTimeWait(Key key, @Nullable Mad rej) {
        connections.remove(key);
        exchanges.remove(key);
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
        cm.port.discard(TransportCause.STALE_PACKET);
    }

    private void onMad(Route from, Mad mad) {
        CmMessage message = CmMessage.of(mad);
        if (message == null) {
            cm.incidents.record(from.dropped(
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
        if (message == CmMessage.SIDR_REQ || message == CmMessage.SIDR_REP) {
            onSidr(from, message == CmMessage.SIDR_REQ, mad);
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
        } else {
            onMadWithoutConnection(from, key, message, mad);
        }
    }

    private void onSidr(Route from, boolean request, Mad mad) {
        Key key = new Key(from, request ? Index.REMOTE_SIDR_ID : Index.OWN_SIDR_ID, mad.get(CmMessage.LOCAL_COMM_ID));
        SidrExchange exchange = exchanges.get(key);
        Optional<Mad> ended = timeWait.getIfPresent(key);
        if (exchange != null && !request) {
            exchange.onReply(mad);
        } else if (ended != null && ended.isPresent()) {
            send(from, ended.get());
        } else if (exchange == null && request) {
            onSidrRequest(key, mad);
        } else {
            discardDuplicate();
        }
    }

    private void onSidrRequest(Key key, Mad request) {
        Route from = key.route();
        Peer peer = SidrExchange.requester(request, from, cm.address());
        Service service = Service.ofId(request.getLong(SidrReq.SERVICE_ID), true);
        boolean understood = request.get(SidrReq.VERSION) == 0 && request.get(SidrReq.IP_VERSION) == IpCm.IPV4;
        CmListener listener = understood ? cm.ports().listener(service) : null;
        if (listener == null) {
            Mad reply = SidrExchange.reply(request, SidrRep.UNSUPPORTED);
            cm.incidents.record(from.incident(IncidentKind.INCIDENT_KIND_CONNECTION, noListener(peer, service)));
            enterTimeWait(key, reply);
            send(from, reply);
        } else if (listener.room() <= 0 || cm.full()) {
            cm.incidents.record(from.incident(IncidentKind.INCIDENT_KIND_DROP, listener.backlogFull("SIDR_REQ", peer)));
        } else {
            CmId id = new CmId(cm);
            id.onStarted(new SidrExchange(this, id, key, peer, request), TransportType.TRANSPORT_TYPE_INFINIBAND);
            id.onRequest(listener, service, peer);
        }
    }

    private static Reason noListener(Peer peer, Service service) {
        return Reason.of(
                CmCause.NO_LISTENER,
                "%s asked for port %d (service id 0x%x), where nothing listens",
                peer,
                service.port(),
                service.id());
    }

    private void onMadWithoutConnection(Route from, Key key, CmMessage message, Mad mad) {
        Optional<Mad> ended = timeWait.getIfPresent(key);
        if (ended == null && message == CmMessage.REQ) {
            onRequest(from, mad);
            return;
        }
        if (ended == null) {
            cm.incidents.record(from.dropped(
                    CmCause.UNEXPECTED_MAD,
                    "a %s from %s is about the connection 0x%x, which this node does not have",
                    message,
                    from,
                    key.number()));
        }
        // A DREQ or a REP is answered even so, or its sender would go on repeating it.
        if (message == CmMessage.DREQ) {
            send(from, CmMessage.DREP.answering(mad));
        } else if (ended != null && ended.isPresent() && message != CmMessage.REJ) {
            send(from, ended.get());
        } else if (message == CmMessage.REP) {
            send(from, IbRejects.of(mad, Rej.INVALID_COMM_ID));
        } else if (ended != null) {
            discardDuplicate();
        }
    }

    private void onRequest(Route from, Mad req) {
        Peer peer = IbTerms.requester(req, cm.address());
        Service service = Service.ofId(req.getLong(Req.SERVICE_ID), false);
        CmListener listener = cm.ports().listener(service);
        int code = objection(req);
        if (code != 0) {
            Reason reason =
                    Reason.of(CmCause.REJECTED_BY_CM, "a REQ from %s was rejected: %s", from, IbRejects.meaning(code));
            rejectRequest(from, req, code, reason);
        } else if (endStale(from, peer.qpNumber())) {
            Reason reason = Reason.of(
                    CmCause.STALE_CONNECTION,
                    "%s was rejected, since its QP %d still had a connection here",
                    peer,
                    peer.qpNumber());
            rejectRequest(from, req, Rej.STALE_CONNECTION, reason);
        } else if (listener == null) {
            rejectRequest(from, req, Rej.INVALID_SERVICE_ID, noListener(peer, service));
        } else if (listener.room() <= 0) {
            // As in Linux, there is no REJ, so that a repeat can find room.
            cm.incidents.record(from.incident(IncidentKind.INCIDENT_KIND_DROP, listener.backlogFull("REQ", peer)));
        } else {
            new IbConnection(this, new CmId(cm), from, newLocal(from), peer, req).onRequest(listener);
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
    private void rejectRequest(Route from, Mad req, int code, Reason reason) {
        Mad rej = IbRejects.of(req, code).set(CmMessage.LOCAL_COMM_ID, 0);
        cm.incidents.record(from.incident(IncidentKind.INCIDENT_KIND_CONNECTION, reason));
        enterTimeWait(new Key(from, Index.REMOTE_ID, req.get(CmMessage.LOCAL_COMM_ID)), rej);
        send(from, rej);
    }

    private IbTerms.Local newLocal(Route route) {
        return new IbTerms.Local(newKey(route, Index.LOCAL_ID).number(), random.nextInt(Psn.MASK + 1));
    }

    /** The id is random, so that those of a restarted node do not match what its peers remember. */
    private Key newKey(Route route, Index index) {
        while (true) {
            Key key = new Key(route, index, random.nextInt());
            if (key.number() != 0
                    && !connections.containsKey(key)
                    && !exchanges.containsKey(key)
                    && timeWait.getIfPresent(key) == null) {
                return key;
            }
        }
    }
}
