package io.verbsim.agent.transport.iwarp.tcp;

import io.netty.buffer.ByteBuf;
import io.verbsim.wire.iwarp.Tcp;
import io.verbsim.wire.iwarp.TcpFrame;
import java.util.ArrayList;
import java.util.List;

/** The receiving half of a connection. Bytes that come in order are passed on where they lie; only others are kept. */
final class TcpReceiver {
    /** Bytes are placed as they arrive, so the window never shrinks. */
    static final int WINDOW = 1 << 20;

    private static final int MAX_HELD = 2 * TcpSender.MAX_SEGMENTS;

    private final TcpConnection connection;
    private final SegmentPool pool;

    /** Those that came early, in order of sequence. */
    private final List<Segment> held = new ArrayList<>(0);

    private int expected;
    private boolean finished;

    TcpReceiver(TcpConnection connection, SegmentPool pool) {
        this.connection = connection;
        this.pool = pool;
    }

    void start(int synSequence) {
        expected = synSequence + 1;
    }

    int expected() {
        return expected;
    }

    /** Whether the FIN has come, and all before it. */
    boolean finished() {
        return finished;
    }

    boolean inWindow(int sequence) {
        return Integer.compareUnsigned(sequence - expected, WINDOW) < 0;
    }

    /** Takes a segment that starts at or before the expected byte, and those that were waiting for it. */
    void accept(TcpFrame frame) {
        Tcp tcp = frame.tcp();
        pass(tcp.sequence(), frame.buffer(), frame.payloadOffset(), frame.payloadLength(), tcp.has(Tcp.FIN));
        while (!held.isEmpty() && held.get(0).sequence - expected <= 0) {
            Segment due = held.remove(0);
            pass(due.sequence, due.data, 0, due.length, due.control == Tcp.FIN);
            pool.release(due);
        }
    }

    /** Keeps a segment that has come early, and returns false if there is no room or it is kept already. */
    boolean hold(TcpFrame frame) {
        int sequence = frame.tcp().sequence();
        int index = held.size();
        while (index > 0 && held.get(index - 1).sequence - sequence > 0) {
            index--;
        }
        if (held.size() == MAX_HELD
                || pool.overBudget()
                || frame.payloadLength() > TcpStack.MSS
                || (index > 0 && held.get(index - 1).sequence == sequence)) {
            return false;
        }
        Segment segment = pool.take(sequence, frame.payloadLength(), frame.tcp().flags() & Tcp.FIN);
        segment.data.setBytes(0, frame.buffer(), frame.payloadOffset(), segment.length);
        held.add(index, segment);
        return true;
    }

    void close() {
        held.forEach(pool::release);
        held.clear();
        finished = true;
    }

    private void pass(int sequence, ByteBuf buffer, int offset, int length, boolean fin) {
        int seen = expected - sequence;
        if (seen < length && !finished) {
            expected += length - seen;
            connection.user().onData(buffer, offset + seen, length - seen);
        }
        if (fin && seen <= length && !finished) {
            expected++;
            finished = true;
            connection.user().onPeerClosed();
        }
    }
}
