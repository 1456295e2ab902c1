package io.verbsim.sdk;

import io.verbsim.v1.AttachMcastRequest;
import io.verbsim.v1.CmConnectRequest;
import io.verbsim.v1.Command;
import io.verbsim.v1.CreateQpResponse;
import io.verbsim.v1.DestroyQpRequest;
import io.verbsim.v1.DetachMcastRequest;
import io.verbsim.v1.ModifyQpRequest;
import io.verbsim.v1.PostRecvRequest;
import io.verbsim.v1.PostSendRequest;
import io.verbsim.v1.QpCap;
import io.verbsim.v1.QueryQpRequest;
import io.verbsim.v1.QueryQpResponse;

/**
 * A send queue and a receive queue, as {@code ibv_qp}. It is thread-safe, and requests enter its queues in the order of
 * the calls that post them.
 *
 * <p>{@code post} waits for the agent's answer. {@code submit} does not, and is the fast way: requests travel in
 * batches, with no need to flush, and it blocks only while some 4 MiB of them are still unconfirmed. If a submit is
 * refused, later ones are posted all the same, and the {@link RefusedException} is thrown once, by whichever of these
 * comes first in any thread of the context: {@link Context#flush}, a poll or wait that finds nothing, or another
 * submit, which then posts nothing.
 */
public final class QueuePair implements AutoCloseable {
    /** As {@code ibv_qp_type}. */
    public enum Type {
        RC,
        UC,
        UD
    }

    /** As {@code ibv_qp_state}. */
    public enum State {
        RESET,
        INIT,
        RTR,
        RTS,
        SQD,
        SQE,
        ERR,
        UNKNOWN
    }

    /** The bytes at the start of every UD receive that are kept for the routing header. */
    public static final int GRH_LENGTH = 40;

    /** The QP number to which a multicast datagram is sent. */
    public static final int MULTICAST = 0xffffff;

    /** The Q_Key that {@link #bringUp} gives a UD QP unless told otherwise. */
    public static final int DEFAULT_QKEY = 0x11111111;

    final Handle handle;

    private final Session session;
    private final ProtectionDomain pd;
    private final QpOptions options;
    private final QpCap granted;
    private final boolean ownsCqs;
    private final BlockingSends blocking = new BlockingSends(this);

    QueuePair(ProtectionDomain pd, QpOptions options, CreateQpResponse created, boolean ownsCqs) {
        this.ownsCqs = ownsCqs;
        this.session = pd.handle.session;
        this.handle = new Handle(session, "QP", created.getQpNum());
        this.pd = pd;
        this.options = options;
        this.granted = created.getCap();
    }

    /** Connects two RC or two UC QPs, in RESET or INIT, and leaves both in RTS with the defaults of {@link #bringUp}. */
    public static void connect(QueuePair a, QueuePair b) {
        connect(a, b, QpAttributes.none());
    }

    /** As {@link #connect(QueuePair, QueuePair)}, with these attributes at both ends. One PSN stands for both. */
    public static void connect(QueuePair a, QueuePair b, QpAttributes attributes) {
        if (a.type() != b.type()) {
            throw new IllegalArgumentException(
                    a + " is " + a.type() + " and cannot be connected to " + b + ", which is " + b.type() + ".");
        }
        QpAttributes both = BringUp.symmetric(attributes);
        a.connect(b.endpoint(), both);
        if (a != b) {
            b.connect(a.endpoint(), both);
        }
    }

    /**
     * Resets two RC or two UC QPs, as after a failure, and connects them again with the defaults of {@link #bringUp}.
     * Their outstanding requests, posted receives and unpolled completions are discarded.
     */
    public static void reconnect(QueuePair a, QueuePair b) {
        reconnect(a, b, QpAttributes.none());
    }

    /** As {@link #reconnect(QueuePair, QueuePair)}, with these attributes at both ends. */
    public static void reconnect(QueuePair a, QueuePair b, QpAttributes attributes) {
        a.modify(QpAttributes.to(State.RESET));
        b.modify(QpAttributes.to(State.RESET));
        connect(a, b, attributes);
    }

    /** Connects this end to a peer, which must do the same before anything is sent to it. */
    public void connect(Endpoint peer) {
        connect(peer, QpAttributes.none());
    }

    /** As {@link #connect(Endpoint)}, with these attributes in place of the defaults. */
    public void connect(Endpoint peer, QpAttributes attributes) {
        bringUp(BringUp.toward(this, peer, attributes));
    }

    /** As {@link #connect(String, int, ConnectionOptions)}, with the default options. */
    public Connection connect(String host, int port) {
        return connect(host, port, ConnectionOptions.defaults());
    }

    /**
     * Connects an RC QP, in RESET or INIT, to a {@link Listener}, and waits until it is in RTS.
     *
     * @param host a node's name or IPv4 address
     * @throws ConnectionFailedException if the request is rejected or not answered
     */
    public Connection connect(String host, int port, ConnectionOptions options) {
        Connection connection = startConnect(host, port, options);
        try {
            connection.awaitEstablished();
            return connection;
        } catch (VerbsimException e) {
            try (connection) {
                throw e;
            }
        }
    }

    /** As {@link #connect(String, int, ConnectionOptions)}, without waiting: the outcome is the connection's first event. */
    public Connection startConnect(String host, int port, ConnectionOptions options) {
        CmConnectRequest.Builder request =
                options.wire.toBuilder().setQpNum(handle.use()).setHost(host).setPort(Values.count("port", port));
        return session.call(
                Command.newBuilder().setCmConnect(request),
                reply -> session.deliveries
                        .connection(reply.getCmConnect().getCmId())
                        .toward(host + ":" + port));
    }

    /** What a peer needs for {@link #connect(Endpoint)}, or to address a datagram. */
    public Endpoint endpoint() {
        PortInfo port = pd.context().ownPort();
        return new Endpoint(
                port.gids().get(0),
                port.lid(),
                number(),
                port.activeMtu(),
                pd.context().device().maxQpRdAtomic());
    }

    /** Moves from RESET to INIT, where receives can be posted before the QP is connected. */
    public void init() {
        bringUp(QpAttributes.to(State.INIT));
    }

    /** Makes a UD QP ready to send and receive, with {@link #DEFAULT_QKEY}. */
    public void bringUp() {
        bringUp(QpAttributes.none());
    }

    /**
     * Moves through INIT and RTR to RTS, or as far as the state among the attributes, and gives each step those
     * attributes that it requires. RC and UC need an address and a destination QP. The defaults for the rest are port 1,
     * all remote rights, PSN 0, the port's MTU, the device's read depth, timeout 14 (67 ms), 7 retries, RNR timer 12
     * (0.64 ms) and endless RNR retries.
     */
    public void bringUp(QpAttributes attributes) {
        State now = session.call(queryCommand(), reply -> stateOf(reply.getQueryQp()));
        BringUp.run(this, now, attributes);
    }

    /** One {@code ibv_modify_qp} with exactly these attributes. A refused change leaves the QP as it was. */
    public void modify(QpAttributes attributes) {
        session.run(Command.newBuilder()
                .setModifyQp(ModifyQpRequest.newBuilder().setQpNum(handle.use()).setAttr(attributes.wire)));
    }

    /** The state and all that has been set since the last reset. The PSNs are the next ones. */
    public QpAttributes query() {
        return new QpAttributes(session.look(queryCommand()).getQueryQp().getAttr());
    }

    /** Queries the state. */
    public State state() {
        return stateOf(session.look(queryCommand()).getQueryQp());
    }

    /** Queries whether, in SQD, requests that had started are still outstanding. */
    public boolean draining() {
        return session.look(queryCommand()).getQueryQp().getSqDraining();
    }

    /** Queries what carries its work. It is on iWARP from the time that it is connected so until it is reset. */
    public TransportType transport() {
        return Codes.TRANSPORT.decode(session.look(queryCommand()).getQueryQp().getTransportValue());
    }

    private Command.Builder queryCommand() {
        return Command.newBuilder().setQueryQp(QueryQpRequest.newBuilder().setQpNum(handle.use()));
    }

    private static State stateOf(QueryQpResponse response) {
        return Codes.QP_STATE.decode(response.getAttr().getQpStateValue());
    }

    /**
     * Posts a chain of requests.
     *
     * @throws RefusedException naming the request at which the chain stopped
     */
    public void post(SendRequest... chain) {
        session.run(command(chain));
        session.time.onActivity();
    }

    /**
     * Posts a chain of receives.
     *
     * @throws RefusedException naming the request at which the chain stopped
     */
    public void post(ReceiveRequest... chain) {
        session.run(command(chain));
    }

    /** Posts a chain of requests without waiting for the answer. */
    public void submit(SendRequest... chain) {
        if (chain.length == 1) {
            session.submit(handle.use(), chain[0].toWire(session));
        } else {
            session.submit(command(chain).setQuiet(true).build());
        }
    }

    /** Posts a chain of receives without waiting for the answer. */
    public void submit(ReceiveRequest... chain) {
        session.submit(command(chain).setQuiet(true).build());
    }

    /**
     * Posts a chain, takes its completions from the send CQ, and returns the last. The wait has no timeout.
     *
     * <p>It is for one thread at a time, and for a send CQ on which nothing else is about to complete. Poll the
     * completions of earlier posts first.
     *
     * @throws RequestFailedException for the first request that fails
     * @throws IllegalArgumentException if the last request is unsignaled
     * @throws IllegalStateException if it takes the completion of a receive, of another QP or of another id, or if
     *     another thread is in this call
     */
    public Completion execute(SendRequest... chain) {
        return blocking.execute(chain);
    }

    /**
     * {@linkplain #execute Executes} a {@link SendRequest#fetchAdd}, and returns the value that was there. A QP's first
     * such atomic registers 8 bytes for the results, which the QP keeps until it is closed.
     */
    public long fetchAdd(RemoteAddress target, long add) {
        return blocking.atomic(result -> SendRequest.fetchAdd(result, target, add));
    }

    /** As {@link #fetchAdd}, for a {@link SendRequest#compareSwap}. It has swapped if it returns {@code compare}. */
    public long compareSwap(RemoteAddress target, long compare, long swap) {
        return blocking.atomic(result -> SendRequest.compareSwap(result, target, compare, swap));
    }

    /** As {@link #fetchAdd}, for a {@link SendRequest#maskedFetchAdd}. */
    public long maskedFetchAdd(RemoteAddress target, long add, long boundaries) {
        return blocking.atomic(result -> SendRequest.maskedFetchAdd(result, target, add, boundaries));
    }

    /** As {@link #fetchAdd}, for a {@link SendRequest#maskedCompareSwap}. */
    public long maskedCompareSwap(RemoteAddress target, long compare, long compareMask, long swap, long swapMask) {
        return blocking.atomic(
                result -> SendRequest.maskedCompareSwap(result, target, compare, compareMask, swap, swapMask));
    }

    private Command.Builder command(SendRequest[] chain) {
        PostSendRequest.Builder post = PostSendRequest.newBuilder().setQpNum(handle.use());
        for (SendRequest request : chain) {
            post.addWrs(request.toWire(session));
        }
        return Command.newBuilder().setPostSend(post);
    }

    private Command.Builder command(ReceiveRequest[] chain) {
        PostRecvRequest.Builder post = PostRecvRequest.newBuilder().setQpNum(handle.use());
        for (ReceiveRequest request : chain) {
            post.addWrs(request.wire);
        }
        return Command.newBuilder().setPostRecv(post);
    }

    /**
     * Gives a UD QP a copy of every datagram sent to a multicast group.
     *
     * @param gid on Ethernet an IPv4 group such as {@code ::ffff:239.1.1.1}; on InfiniBand a GID that starts with ff
     */
    public void attach(String gid) {
        session.run(Command.newBuilder()
                .setAttachMcast(
                        AttachMcastRequest.newBuilder().setQpNum(handle.use()).setGid(gid)));
    }

    /** Leaves a multicast group. */
    public void detach(String gid) {
        session.run(Command.newBuilder()
                .setDetachMcast(
                        DetachMcastRequest.newBuilder().setQpNum(handle.use()).setGid(gid)));
    }

    /** As {@code qp_num}: what peers, completions and incidents call it on its node. */
    public int number() {
        return handle.number;
    }

    public Type type() {
        return options.type();
    }

    public ProtectionDomain pd() {
        return pd;
    }

    /** Where its send requests complete. */
    public CompletionQueue sendCq() {
        return options.sendCq;
    }

    /** Where its receives complete: the send CQ, unless {@link QpOptions#receiveCq} gave another. */
    public CompletionQueue receiveCq() {
        return options.receiveCq;
    }

    /** What was granted, which like the other depths and SGE limits is at least what was asked. */
    public int maxSendWr() {
        return granted.getMaxSendWr();
    }

    public int maxReceiveWr() {
        return granted.getMaxRecvWr();
    }

    public int maxSendSge() {
        return granted.getMaxSendSge();
    }

    public int maxReceiveSge() {
        return granted.getMaxRecvSge();
    }

    /** What was granted, which a device may have cut to its own limit. */
    public int maxInlineData() {
        return granted.getMaxInlineData();
    }

    /** Destroys the QP with its unpolled completions. Refused with EBUSY while it is attached to a multicast group. */
    @Override
    public void close() {
        handle.close(
                Command.newBuilder().setDestroyQp(DestroyQpRequest.newBuilder().setQpNum(number())), () -> {
                    session.deliveries.qps.remove(number());
                    session.deliveries.forgetEvents(this);
                });
        blocking.close();
        if (ownsCqs) {
            sendCq().close();
            receiveCq().close();
        }
    }

    @Override
    public String toString() {
        return handle.toString();
    }
}
