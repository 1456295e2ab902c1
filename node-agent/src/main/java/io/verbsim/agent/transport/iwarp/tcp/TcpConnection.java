package io.verbsim.agent.transport.iwarp.tcp;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.transport.Port;
import io.verbsim.agent.transport.Stat;
import io.verbsim.agent.transport.TransportCause;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Words;
import io.verbsim.wire.iwarp.Tcp;
import io.verbsim.wire.iwarp.TcpFrame;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One TCP connection (RFC 9293). There is no TIME-WAIT: a FIN that is repeated after the end is answered with a reset,
 * which its sender, having all the data of both directions, takes as a clean close.
 */
public final class TcpConnection extends Port.Sender {
    /** What every host must take, and so the least that a peer is believed to. */
    private static final int MIN_MSS = 536;

    private static final int WINDOW_SCALE = 5;
    private static final int MAX_WINDOW_SCALE = 14;
    private static final int MAX_WINDOW_FIELD = 0xffff;

    private enum State {
        NEW,
        SYN_SENT,
        SYN_RECEIVED,
        OPEN,
        CLOSED
    }

    private final TcpStack stack;
    private final Endpoints endpoints;
    private final int number;
    private final TcpSender sender;
    private final TcpReceiver receiver;

    private @Nullable TcpUser user;
    private State state = State.NEW;
    private int maxSegmentSize = MIN_MSS;
    private int offeredSegmentSize = TcpStack.MSS;
    private int peerScale = Tcp.NO_OPTION;
    private boolean ackOwed;
    private boolean finSent;

    TcpConnection(TcpStack stack, Endpoints endpoints, int number, int initialSequence) {
        this.stack = stack;
        this.endpoints = endpoints;
        this.number = number;
        this.sender = new TcpSender(
                this, stack.port(), stack.outbound, stack.budget(endpoints.peerAddress()), initialSequence);
        this.receiver = new TcpReceiver(this, stack.inbound);
    }

    public Endpoints endpoints() {
        return endpoints;
    }

    /** No other live connection of the node has the same. */
    public int number() {
        return number;
    }

    public int maxSegmentSize() {
        return maxSegmentSize;
    }

    /** The sequence number of the next byte due from the peer. */
    public int receiveSequence() {
        return receiver.expected();
    }

    /** What the timeouts of unacknowledged segments have added up to, which is zero while all is well. */
    public long silenceNs() {
        return sender.allAcknowledged() ? 0 : sender.waitedNs();
    }

    /** Why it is not getting on, if it has long been waiting for the simulator. */
    public @Nullable Reason delay() {
        return stack.port().delay(this, endpoints.peer().toString(), sender.unansweredNs());
    }

    /** Names who is told from now on. */
    public void handTo(TcpUser next) {
        user = next;
    }

    /** Sends the SYN of a new connection, and keeps doing so until it is answered or aborted. */
    public void open() {
        state = State.SYN_SENT;
        sender.commit(0, Tcp.SYN);
    }

    /** Before {@link #open}: keeps the segments of both ends to what links with this MTU of verbs carry. */
    public void fitInto(int mtu) {
        offeredSegmentSize = Math.max(MIN_MSS, TcpStack.MSS - (Port.MAX_MTU - mtu));
    }

    /** Whether the stream is still open in this direction. */
    public boolean writable() {
        return state == State.OPEN && !finSent;
    }

    /** Whether it is writable and the window has room. If only room is lacking, a turn follows when there is some. */
    public boolean hasRoom() {
        return writable() && sender.hasRoomFor(maxSegmentSize);
    }

    /** Lends the buffer in which the next segment is built, from index 0 on. One that is not committed is forgotten. */
    public ByteBuf begin() {
        return sender.begin();
    }

    /** Sends the segment begun last, room or no room, if the stream is writable. */
    public void commit(int length) {
        if (writable()) {
            sender.commit(length, 0);
        }
    }

    /** Asks for a turn. */
    public void wake() {
        stack.port().wake(this);
    }

    /** While the user awaits bytes that the peer owes, probes find out whether the peer is still there. */
    public void watch(boolean awaiting) {
        if (writable()) {
            sender.watch(awaiting);
        }
    }

    /** Sends a FIN after all that was committed. A connection that is not open yet is aborted. */
    public void close() {
        if (state != State.OPEN) {
            abort();
        } else if (!finSent) {
            finSent = true;
            sender.commit(0, Tcp.FIN);
            sender.watch(true);
        }
    }

    /** Ends the connection at once, with one reset that may be lost. */
    public void abort() {
        if (state == State.SYN_RECEIVED || state == State.OPEN) {
            sendBare(Tcp.RST | Tcp.ACK, sender.next());
        }
        release();
    }

    @Override
    protected boolean takeTurn() {
        if (state == State.CLOSED || stack.port().mustWait(this, endpoints.peerAddress())) {
            return false;
        }
        boolean more = state == State.OPEN && user().onTurn();
        if (ackOwed) {
            acknowledge();
        }
        return more;
    }

    @Override
    protected boolean owesAnswer() {
        return ackOwed;
    }

    @Override
    protected int writeEmptyFrame(ByteBuf buffer) {
        TcpFrame frame = new TcpFrame();
        frame.begin(buffer, 0, stack.port().address(), endpoints.peerAddress(), 0, 0)
                .ports(endpoints.localPort(), endpoints.peerPort());
        return frame.seal();
    }

    TcpUser user() {
        return Objects.requireNonNull(user);
    }

    void answer(Tcp syn) {
        learn(syn);
        state = State.SYN_RECEIVED;
        sender.commit(0, Tcp.SYN);
    }

    void onSegment(TcpFrame frame) {
        Tcp tcp = frame.tcp();
        if (state == State.SYN_SENT) {
            onAnswerToSyn(frame);
        } else if (tcp.has(Tcp.RST)) {
            onReset(tcp);
        } else if (tcp.has(Tcp.SYN)) {
            // A peer that has started afresh answers this ACK with a reset (RFC 5961).
            stack.port().discard(TransportCause.STALE_PACKET);
            oweAck();
        } else if (!tcp.has(Tcp.ACK) || tcp.acknowledgement() - sender.next() > 0) {
            stack.port().discard(TransportCause.STALE_PACKET);
        } else if (state == State.SYN_RECEIVED && tcp.acknowledgement() != sender.next()) {
            stack.refuse(frame);
        } else {
            onAcknowledging(frame);
        }
    }

    void transmit(Segment segment) {
        if (segment.control == Tcp.SYN) {
            boolean answering = state == State.SYN_RECEIVED;
            begin(answering ? Tcp.SYN | Tcp.ACK : Tcp.SYN, segment.sequence, 0)
                    .tcp()
                    .window(MAX_WINDOW_FIELD)
                    .synOptions(
                            offeredSegmentSize, answering && peerScale == Tcp.NO_OPTION ? Tcp.NO_OPTION : WINDOW_SCALE);
        } else {
            int flags = Tcp.ACK | segment.control | (segment.length > 0 ? Tcp.PSH : 0);
            TcpFrame frame = begin(flags, segment.sequence, segment.length);
            frame.buffer().setBytes(frame.payloadOffset(), segment.data, 0, segment.length);
        }
        stack.send();
    }

    void retransmit(Segment segment) {
        stack.port().stats().count(Stat.TCP_RETRANS_SEGS);
        transmit(segment);
    }

    /** A keep-alive: an old sequence number, which the peer must acknowledge. */
    void probe() {
        sendBare(Tcp.ACK, sender.next() - 1);
    }

    /** Returns false while it is connecting, since how long to try is the caller's choice. */
    boolean giveUp(long waitedNs) {
        if (state == State.SYN_SENT) {
            return false;
        }
        abort();
        user().onClosed(Reason.of(
                TcpCause.TCP_TIMEOUT,
                "%s acknowledged nothing for %s%s",
                endpoints.peer(),
                Words.duration(waitedNs),
                stack.port().isUp() ? "" : ", and this node's port is down"));
        return true;
    }

    private void onAnswerToSyn(TcpFrame frame) {
        Tcp tcp = frame.tcp();
        if (!tcp.has(Tcp.ACK)) {
            stack.port().discard(TransportCause.STALE_PACKET);
        } else if (tcp.acknowledgement() != sender.next()) {
            stack.refuse(frame);
        } else if (tcp.has(Tcp.RST)) {
            end(Reason.of(
                    TcpCause.CONNECTION_REFUSED,
                    "nobody listens on port %d of %s",
                    endpoints.peerPort(),
                    endpoints.peer()));
        } else if (tcp.has(Tcp.SYN)) {
            learn(tcp);
            sender.onAck(tcp.acknowledgement(), tcp.window(), false);
            state = State.OPEN;
            acknowledge();
            user().onConnected();
        }
    }

    private void learn(Tcp syn) {
        maxSegmentSize = Math.max(MIN_MSS, Math.min(offeredSegmentSize, syn.maxSegmentSize()));
        peerScale = Math.min(syn.windowScale(), MAX_WINDOW_SCALE);
        receiver.start(syn.sequence());
    }

    private void onReset(Tcp tcp) {
        if (!receiver.inWindow(tcp.sequence())) {
            stack.port().discard(TransportCause.STALE_PACKET);
        } else if (finSent && receiver.finished()) {
            end(null);
        } else {
            end(Reason.of(TcpCause.CONNECTION_RESET, "%s reset the connection", endpoints.peer()));
        }
    }

    private void onAcknowledging(TcpFrame frame) {
        Tcp tcp = frame.tcp();
        boolean bare = frame.sequenceLength() == 0;
        if (sender.onAck(tcp.acknowledgement(), tcp.window() << Math.max(0, peerScale), bare)) {
            wake();
        }
        if (state == State.SYN_RECEIVED) {
            state = State.OPEN;
            user().onConnected();
        }
        if (state == State.OPEN && !bare) {
            receive(frame);
        } else if (tcp.sequence() == receiver.expected() - 1) {
            oweAck();
        }
        if (state == State.OPEN && finSent && sender.allAcknowledged() && receiver.finished()) {
            if (ackOwed) {
                acknowledge();
            }
            end(null);
        }
    }

    private void receive(TcpFrame frame) {
        int sequence = frame.tcp().sequence();
        if (sequence - receiver.expected() <= 0) {
            if (sequence + frame.sequenceLength() - receiver.expected() <= 0) {
                stack.port().discard(TransportCause.STALE_PACKET);
            }
            oweAck();
            receiver.accept(frame);
            return;
        }
        if (!receiver.inWindow(sequence) || !receiver.hold(frame)) {
            stack.port().discard(TransportCause.OUT_OF_SEQUENCE);
        }
        // An ACK that was waiting for the end of the batch goes first, so that the next one counts as a duplicate.
        if (ackOwed) {
            acknowledge();
        }
        acknowledge();
    }

    private void oweAck() {
        ackOwed = true;
        wake();
    }

    private void acknowledge() {
        if (state != State.CLOSED) {
            sendBare(Tcp.ACK, sender.next());
        }
    }

    private void sendBare(int flags, int sequence) {
        begin(flags, sequence, 0);
        stack.send();
    }

    private TcpFrame begin(int flags, int sequence, int length) {
        ackOwed = false;
        TcpFrame frame = stack.begin(endpoints, flags, length);
        frame.tcp()
                .sequence(sequence)
                .acknowledgement(receiver.expected())
                .window(peerScale == Tcp.NO_OPTION ? MAX_WINDOW_FIELD : TcpReceiver.WINDOW >> WINDOW_SCALE);
        return frame;
    }

    private void end(@Nullable Reason failure) {
        release();
        user().onClosed(failure);
    }

    private void release() {
        if (state != State.CLOSED) {
            state = State.CLOSED;
            sender.close();
            receiver.close();
            stack.remove(this);
            stack.port().forget(this);
        }
    }
}
