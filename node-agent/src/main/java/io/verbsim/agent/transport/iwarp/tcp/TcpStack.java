package io.verbsim.agent.transport.iwarp.tcp;

import com.google.common.collect.MapMaker;
import io.netty.buffer.ByteBuf;
import io.netty.util.collection.LongObjectHashMap;
import io.netty.util.collection.LongObjectMap;
import io.verbsim.agent.transport.Port;
import io.verbsim.agent.transport.TransportCause;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.v1.IncidentKind;
import io.verbsim.wire.Defect;
import io.verbsim.wire.Gid;
import io.verbsim.wire.iwarp.Tcp;
import io.verbsim.wire.iwarp.TcpFrame;
import java.util.BitSet;
import java.util.Map;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** A node's TCP. It checks arriving segments and hands them to their connections, or to whoever listens. */
public final class TcpStack implements Port.Protocol {
    /** That of an Ethernet MTU of 4200, which is what carries RoCE's largest packets too. */
    static final int MSS = 4160;

    /** No more than there are ephemeral ports, so that one is always free. */
    private static final int MAX_CONNECTIONS = 1 << 15;

    private static final int FIRST_EPHEMERAL_PORT = 1 << 15;

    /** How many segments all connections may have in flight before each is held to one. */
    private static final int OUTBOUND_BUDGET = 4096;

    /** How many that came early all connections may keep. */
    private static final int INBOUND_BUDGET = 4096;

    /** Decides about connections that peers ask for. */
    public interface Acceptor {
        boolean listens(int port);

        /** Returns who is to use the connection, or null to ignore the SYN, which the peer will send again. */
        @Nullable
        TcpUser accept(TcpConnection connection);
    }

    final SegmentPool outbound = new SegmentPool(OUTBOUND_BUDGET);
    final SegmentPool inbound = new SegmentPool(INBOUND_BUDGET);

    private final Port port;
    private final RandomGenerator random;
    private final Acceptor acceptor;
    private final LongObjectMap<TcpConnection> connections = new LongObjectHashMap<>();
    private final Map<Integer, TcpSender.Budget> budgets =
            new MapMaker().concurrencyLevel(1).weakValues().makeMap();
    private final BitSet numbers = new BitSet();
    private final TcpFrame arrived = new TcpFrame();
    private final TcpFrame leaving = new TcpFrame();
    private int ephemeral;

    public TcpStack(Port port, RandomGenerator random, Acceptor acceptor) {
        this.port = port;
        this.random = random;
        this.acceptor = acceptor;
        this.ephemeral = random.nextInt(MAX_CONNECTIONS);

        port.serveTcp(this);
    }

    /** A connection from a free port, to be given a user and opened, or null if the node has all that it may have. */
    public @Nullable TcpConnection create(int peerAddress, int peerPort) {
        if (connections.size() >= MAX_CONNECTIONS) {
            return null;
        }
        Endpoints endpoints;
        do {
            ephemeral = (ephemeral + 1) % MAX_CONNECTIONS;
            endpoints = new Endpoints(FIRST_EPHEMERAL_PORT + ephemeral, peerAddress, peerPort);
        } while (connections.containsKey(endpoints.key()));
        return add(endpoints);
    }

    public static Reason full() {
        return Reason.of(
                TcpCause.TOO_MANY_CONNECTIONS,
                "the node already has the %d TCP connections that it may have",
                MAX_CONNECTIONS);
    }

    Port port() {
        return port;
    }

    TcpSender.Budget budget(int peerAddress) {
        return budgets.computeIfAbsent(peerAddress, unused -> new TcpSender.Budget());
    }

    void remove(TcpConnection connection) {
        connections.remove(connection.endpoints().key());
        numbers.clear(connection.number());
    }

    /** Starts a frame, with room for options if it is a SYN. */
    TcpFrame begin(Endpoints to, int flags, int payloadLength) {
        ByteBuf buffer = port.begin(payloadLength + TcpFrame.MAX_OVERHEAD);
        int options = (flags & Tcp.SYN) == 0 ? 0 : Tcp.SYN_OPTIONS_LENGTH;
        leaving.begin(buffer, buffer.writerIndex(), port.address(), to.peerAddress(), options, payloadLength)
                .ports(to.localPort(), to.peerPort())
                .flags(flags);
        return leaving;
    }

    void send() {
        port.commit(leaving.seal());
    }

    /** Answers a segment that fits no connection with a reset that its sender will believe. */
    void refuse(TcpFrame frame) {
        Tcp tcp = frame.tcp();
        port.discard(TransportCause.STALE_PACKET);
        if (tcp.has(Tcp.RST)) {
            return;
        }
        if (tcp.has(Tcp.ACK)) {
            begin(endpointsOf(frame), Tcp.RST, 0).tcp().sequence(tcp.acknowledgement());
        } else {
            begin(endpointsOf(frame), Tcp.RST | Tcp.ACK, 0)
                    .tcp()
                    .acknowledgement(tcp.sequence() + frame.sequenceLength());
        }
        send();
    }

    @Override
    public @Nullable TcpConnection responder(ByteBuf buffer, int offset, int length) {
        return arrived.parse(buffer, offset, length) == null ? connectionOf(arrived) : null;
    }

    @Override
    public void onFrame(ByteBuf buffer, int offset, int length) {
        TcpFrame frame = arrived;
        Defect defect = frame.parse(buffer, offset, length);
        defect = defect != null ? defect : frame.verify();
        if (defect != null) {
            port.drop(defect, length);
            return;
        }
        Reason misdelivery = frame.ip().destination() == port.address().ipv4()
                ? port.wrongVlan(frame.ethernet())
                : port.wrongDestination(Gid.ofIpv4(frame.ip().destination()));
        Tcp tcp = frame.tcp();
        TcpConnection connection = connectionOf(frame);
        if (misdelivery != null) {
            drop(frame, misdelivery);
        } else if (connection != null) {
            connection.onSegment(frame);
        } else if ((tcp.flags() & (Tcp.SYN | Tcp.ACK | Tcp.RST)) == Tcp.SYN) {
            onSyn(frame);
        } else {
            refuse(frame);
        }
    }

    private @Nullable TcpConnection connectionOf(TcpFrame frame) {
        Tcp tcp = frame.tcp();
        return connections.get(Endpoints.key(tcp.destinationPort(), frame.ip().source(), tcp.sourcePort()));
    }

    private void onSyn(TcpFrame frame) {
        Tcp syn = frame.tcp();
        if (!acceptor.listens(syn.destinationPort())) {
            drop(frame, Reason.of(TcpCause.NO_CONNECTION, "nobody listens on port %d", syn.destinationPort()));
            refuse(frame);
        } else if (connections.size() >= MAX_CONNECTIONS) {
            drop(frame, full());
        } else {
            TcpConnection connection = add(endpointsOf(frame));
            TcpUser user = acceptor.accept(connection);
            if (user == null) {
                connection.abort();
            } else {
                connection.handTo(user);
                connection.answer(syn);
            }
        }
    }

    private TcpConnection add(Endpoints endpoints) {
        int number = numbers.nextClearBit(0);
        numbers.set(number);
        TcpConnection connection = new TcpConnection(this, endpoints, number, random.nextInt());
        connections.put(endpoints.key(), connection);
        return connection;
    }

    private void drop(TcpFrame frame, Reason reason) {
        port.setup()
                .incidents()
                .record(endpointsOf(frame).describe(reason.toIncident(IncidentKind.INCIDENT_KIND_DROP)));
    }

    private static Endpoints endpointsOf(TcpFrame frame) {
        return new Endpoints(
                frame.tcp().destinationPort(), frame.ip().source(), frame.tcp().sourcePort());
    }
}
