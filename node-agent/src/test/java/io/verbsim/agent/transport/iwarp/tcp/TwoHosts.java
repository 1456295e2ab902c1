package io.verbsim.agent.transport.iwarp.tcp;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.memory.KeyScheme;
import io.verbsim.agent.memory.KeyTable;
import io.verbsim.agent.transport.Port;
import io.verbsim.agent.transport.PortSetup;
import io.verbsim.agent.transport.Stat;
import io.verbsim.runtime.incident.IncidentSink;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.link.Link;
import io.verbsim.runtime.link.Marker;
import io.verbsim.runtime.time.VirtualClock;
import io.verbsim.wire.PortAddress;
import io.verbsim.wire.iwarp.TcpFrame;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.random.RandomGenerator;

/** Two TCP stacks in virtual time, joined by a cable that the test may tamper with. */
final class TwoHosts {
    static final int PORT = 7174;
    static final long LATENCY_NS = 1_000;

    /** Decides what becomes of a frame: it arrives once for each extra delay returned. It may change the bytes. */
    interface Fate {
        long[] of(Host from, TcpFrame frame);
    }

    static final long[] LOST = {};
    static final long[] ON_TIME = {0};

    final VirtualClock clock = new VirtualClock();
    final Host a;
    final Host b;
    Fate fate = (from, frame) -> ON_TIME;

    TwoHosts(RandomGenerator random, long floorNs) {
        a = new Host(1, random, floorNs);
        b = new Host(2, random, floorNs);
    }

    /** Starts a connection from a to b. */
    End connect(int port) {
        TcpConnection connection = a.stack.create(b.port.address().ipv4(), port);
        End end = new End(connection);
        connection.handTo(end);
        connection.open();
        return end;
    }

    void pass(Duration time) {
        clock.advanceTo(clock.nowNs() + time.toNanos());
    }

    final class Host implements Link, TcpStack.Acceptor {
        final List<End> accepted = new ArrayList<>();
        final List<String> incidents = new ArrayList<>();

        final Port port;
        final TcpStack stack;
        private ByteBuf building;

        Host(int number, RandomGenerator random, long floorNs) {
            IncidentSink sink = incident -> {
                incidents.add(incident.getCode());
                return incident.build();
            };
            PortAddress address = PortAddress.ethernet(number, 0x0a000000 + number, 0);
            port = new Port(
                    new PortSetup(
                            clock,
                            new KeyTable(clock::nowNs, random, KeyScheme.USUAL),
                            sink,
                            new SimpleMeterRegistry(),
                            0,
                            false,
                            floorNs),
                    address);
            port.linkUp(address, this);
            stack = new TcpStack(port, random, this);
        }

        long retransmissions() {
            return port.stats().get(Stat.TCP_RETRANS_SEGS);
        }

        @Override
        public boolean listens(int number) {
            return number == PORT;
        }

        @Override
        public TcpUser accept(TcpConnection connection) {
            accepted.add(new End(connection));
            return accepted.get(accepted.size() - 1);
        }

        @Override
        public boolean writable() {
            return true;
        }

        @Override
        public long queuedBytes() {
            return 0;
        }

        @Override
        public ByteBuf begin(int maxLength) {
            building = Unpooled.buffer(maxLength);
            return building;
        }

        @Override
        public void commit(int length) {
            ByteBuf bytes = building;
            TcpFrame frame = new TcpFrame();
            assertThat(frame.parse(bytes, 0, length)).isNull();
            assertThat(frame.verify()).isNull();
            Port other = (this == a ? b : a).port;
            for (long delayNs : fate.of(this, frame)) {
                clock.schedule(LATENCY_NS + delayNs, () -> other.onFrame(bytes, 0, length));
            }
        }

        @Override
        public void send(Marker marker, ByteBuf frame, int offset, int length) {
            ByteBuf bytes = frame.copy(offset, length);
            clock.schedule(LATENCY_NS, () -> (this == a ? b : a).port.onMarker(marker, bytes, 0, length));
        }

        @Override
        public void close() {}
    }

    /** Sends the messages that it is given, one to a segment, and keeps what arrives. */
    static final class End implements TcpUser {
        final TcpConnection connection;
        final ByteBuf received = Unpooled.buffer();
        final List<Integer> receivedLengths = new ArrayList<>();
        final List<String> events = new ArrayList<>();
        private final Deque<byte[]> unsent = new ArrayDeque<>();
        private boolean closeWhenSent;

        End(TcpConnection connection) {
            this.connection = connection;
        }

        void send(List<byte[]> messages) {
            unsent.addAll(messages);
            connection.wake();
        }

        void finish() {
            closeWhenSent = true;
            connection.wake();
        }

        @Override
        public void onConnected() {
            events.add("connected");
            connection.wake();
        }

        @Override
        public void onData(ByteBuf buffer, int offset, int length) {
            received.writeBytes(buffer, offset, length);
            receivedLengths.add(length);
        }

        @Override
        public boolean onTurn() {
            while (!unsent.isEmpty() && connection.hasRoom()) {
                byte[] message = unsent.remove();
                connection.begin().setBytes(0, message);
                connection.commit(message.length);
            }
            if (unsent.isEmpty() && closeWhenSent) {
                connection.close();
            }
            return false;
        }

        @Override
        public void onPeerClosed() {
            events.add("peer closed");
        }

        @Override
        public void onClosed(Reason failure) {
            events.add(failure == null ? "closed" : failure.cause().name());
        }
    }
}
