package io.verbsim.agent.transport.iwarp.tcp;

import io.netty.buffer.ByteBuf;
import io.verbsim.wire.iwarp.Tcp;
import io.verbsim.wire.iwarp.TcpFrame;
import org.jspecify.annotations.Nullable;

/** The receiving half of a connection. Bytes that come in order are passed on where they lie; only others are kept. */
final class TcpReceiver {
    /** Bytes are placed as they arrive, so the window never shrinks. */
    static final int WINDOW = 1 << 20;

    private static final int MAX_HELD = 2 * TcpSender.MAX_SEGMENTS;

    private final TcpConnection connection;
    private final SegmentPool pool;

    /** Those that came early, in order of sequence. */
    private @Nullable Segment first;

    private @Nullable Segment last;
    private int held;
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
        for (Segment due = first; due != null && due.sequence - expected <= 0; due = first) {
            first = due.next;
            last = first == null ? null : last;
            held--;
            pass(due.sequence, due.data, 0, due.length, due.control == Tcp.FIN);
            pool.release(due);
        }
    }

    /** Keeps a segment that has come early, and returns false if there is no room or it is kept already. */
    boolean hold(TcpFrame frame) {
        int sequence = frame.tcp().sequence();
        Segment before = last != null && last.sequence - sequence <= 0 ? last : null;
        Segment after = before == null ? first : null;
        for (; after != null && after.sequence - sequence <= 0; after = after.next) {
            before = after;
        }
        if (held == MAX_HELD
                || pool.overBudget()
                || frame.payloadLength() > TcpStack.MSS
                || (before != null && before.sequence == sequence)) {
            return false;
        }
        Segment segment = pool.take(sequence, frame.payloadLength(), frame.tcp().flags() & Tcp.FIN);
        segment.data.setBytes(0, frame.buffer(), frame.payloadOffset(), segment.length);
        segment.next = after;
        if (before == null) {
            first = segment;
        } else {
            before.next = segment;
        }
        last = after == null ? segment : last;
        held++;
        return true;
    }

    void close() {
        pool.releaseFrom(first);
        first = last = null;
        held = 0;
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
