package io.verbsim.agent.transport.iwarp;

import com.google.protobuf.ByteString;
import io.netty.buffer.ByteBuf;
import io.verbsim.agent.transport.iwarp.tcp.TcpConnection;
import io.verbsim.agent.transport.iwarp.tcp.TcpUser;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.wire.Gid;
import io.verbsim.wire.iwarp.MpaFrame;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One end of the exchange that turns a TCP connection into an MPA stream. The terms are always those of RFC 6581 for
 * peers: CRCs, no markers, and an empty read from the initiator after which either end may send first.
 */
public final class MpaStartup implements TcpUser {
    private static final int CONTROL = MpaFrame.PEER_TO_PEER | MpaFrame.READY_BY_READ;

    /** Hears of the other end's frame, and then of nothing but a failure. */
    public interface Listener {
        void onTerms(MpaTerms theirs, boolean rejected);

        /** The connection is gone. */
        void onFailed(Reason reason);
    }

    private final TcpConnection tcp;
    private final @Nullable MpaTerms request;
    private final MpaFrame frame = new MpaFrame();
    private final Deframer deframer = new Deframer(MpaFrame.LENGTH) {
        @Override
        int unitLength(ByteBuf buffer, int offset) {
            frame.wrap(buffer, offset);
            return isExpected() ? frame.length() : MpaFrame.LENGTH;
        }

        @Override
        void onUnit(ByteBuf buffer, int offset) {
            frame.wrap(buffer, offset);
            onFrame();
        }
    };

    private @Nullable Listener listener;
    private boolean connected;
    private boolean heard;

    /** The initiator has a request, and the responder has none. */
    public MpaStartup(TcpConnection tcp, @Nullable MpaTerms request, Listener listener) {
        this.tcp = tcp;
        this.request = request;
        this.listener = listener;
    }

    public boolean connected() {
        return connected;
    }

    /** Answers a request, just before or after the connection is handed to a QP. */
    public void accept(MpaTerms terms) {
        send(0, terms);
    }

    public void reject(ByteString privateData) {
        send(MpaFrame.REJECT, new MpaTerms(0, 0, privateData));
        close();
    }

    /** The listener hears no more. */
    public void abort() {
        listener = null;
        tcp.abort();
    }

    @Override
    public void onConnected() {
        connected = true;
        tcp.watch(true);
        if (request != null) {
            send(0, request);
        }
    }

    @Override
    public void onData(ByteBuf buffer, int offset, int length) {
        for (int done = 0; done < length && listener != null; ) {
            if (heard) {
                fail(Reason.of(IwarpCause.BAD_MPA_FRAME, "%s sent more before it was its turn", peer()));
            } else {
                done += deframer.take(buffer, offset + done, length - done);
            }
        }
    }

    @Override
    public void onPeerClosed() {
        if (listener != null) {
            fail(Reason.of(IwarpCause.CONNECTION_CLOSED, "%s closed the connection before MPA had started", peer()));
        }
    }

    @Override
    public void onClosed(@Nullable Reason failure) {
        if (failure != null) {
            fail(failure);
        }
    }

    private boolean isExpected() {
        return (request == null ? frame.isRequest() : frame.isReply())
                && frame.length() <= MpaFrame.LENGTH + MpaFrame.MAX_PRIVATE_LENGTH;
    }

    private void onFrame() {
        heard = true;
        boolean rejected = request != null && frame.has(MpaFrame.REJECT);
        if (!isExpected()) {
            fail(Reason.of(
                    IwarpCause.BAD_MPA_FRAME,
                    "%s did not begin with an MPA %s",
                    peer(),
                    request == null ? "request" : "reply"));
        } else if (!frame.isEnhanced()
                || frame.has(MpaFrame.MARKERS)
                || (!rejected && (frame.control() & CONTROL) != CONTROL)) {
            fail(Reason.of(
                    IwarpCause.BAD_MPA_FRAME,
                    "%s speaks MPA revision %d with flags 0x%x, but this end needs revision 2, no markers, and a read as the ready-to-receive message",
                    peer(),
                    frame.revision(),
                    frame.flags()));
        } else {
            Listener told = Objects.requireNonNull(listener);
            MpaTerms theirs = new MpaTerms(frame.ird(), frame.ord(), ByteString.copyFrom(frame.privateData()));
            if (rejected) {
                close();
            }
            told.onTerms(theirs, rejected);
        }
    }

    private void send(int flags, MpaTerms terms) {
        frame.wrap(tcp.begin(), 0);
        tcp.commit(frame.write(
                request == null,
                flags | MpaFrame.CRC,
                CONTROL,
                terms.ird(),
                terms.ord(),
                terms.privateData().toByteArray()));
    }

    private void close() {
        listener = null;
        tcp.close();
    }

    private void fail(Reason reason) {
        Listener told = listener;
        abort();
        if (told != null) {
            told.onFailed(reason);
        }
    }

    private Gid peer() {
        return tcp.endpoints().peer();
    }
}
