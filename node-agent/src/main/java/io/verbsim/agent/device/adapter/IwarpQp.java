package io.verbsim.agent.device.adapter;

import io.verbsim.v1.EventType;
import io.verbsim.v1.QpState;

/**
 * The states of a QP on iWARP. As on real cards they are the device's: a transport reports what happened here, and is
 * told through its {@link Stream} what to do, often before the call returns.
 *
 * <p>The transport takes WQEs from the {@link AdapterQp} and writes {@link Cqe}s with {@link Cqe#iwarp} set. Sends and
 * writes may complete ahead of earlier reads, since the driver puts them in order. A request that fails gets its error
 * CQE first, and then {@link #onError} is called. The transport writes no flush CQEs: the adapter sets a flag in
 * memory, and the driver flushes whatever is left. The driver also refuses posts in any state but IDLE and RTS.
 */
public interface IwarpQp {
    /** By the names of verbs: INIT for IDLE, RTS, SQD for CLOSING, SQE for TERMINATE, and ERR. */
    QpState state();

    /**
     * From IDLE to RTS, once MPA has started. Receives that are already posted are kept. From here until it is reset, the
     * QP is on iWARP.
     *
     * @throws Refused if the QP is not idle, or a depth is past the device's limit
     */
    void connect(Settings settings, Stream stream);

    /**
     * The application asks for a state. When it is granted RESET, the caller goes on as for any QP, with {@link
     * AdapterQp#reset}.
     *
     * @throws Refused with EINVAL if iWARP has no such move
     */
    void modify(QpState to);

    /** A check has failed. In RTS that moves the QP to TERMINATE, with {@link Stream#terminate} and an event. */
    void onError(IwarpCheck check, Subject subject);

    /** The TERMINATE has been given to TCP, so the connection may be closed. */
    void onTerminateSent();

    /** The peer has sent a TERMINATE, which raises an event and closes the connection. */
    void onTerminateReceived();

    /** A graceful close has begun, at either end: from RTS to CLOSING. */
    void onClosing();

    /** The connection is gone, and the QP is flushed. From CLOSING a graceful end leads to IDLE; all else to ERR. */
    void onClosed(boolean graceful);

    /** What was being carried out when a check failed. */
    enum Subject {
        /** A request of the QP's own send queue. */
        POSTED_REQUEST,
        /** An arriving send, or bytes that cannot be told to be anything else. */
        SEND,
        /** The invalidation that an arriving send asked for. */
        SEND_WITH_INVALIDATE,
        WRITE,
        READ_REQUEST,
        READ_RESPONSE
    }

    /**
     * What TCP and MPA have settled.
     *
     * @param tid the number of the TCP connection on this node
     * @param channel the port's index, from 0
     * @param emss the effective maximum segment size
     * @param receiveSequence the next TCP sequence number expected
     * @param peerToPeer whether the initiator opens with an empty read, which then comes from {@link
     *     AdapterQp#nextSend} like any other
     */
    record Settings(
            int tid,
            int channel,
            boolean initiator,
            int ord,
            int ird,
            int emss,
            int receiveSequence,
            boolean crc,
            boolean receiveMarkers,
            boolean sendMarkers,
            boolean peerToPeer) {}

    /** The transport's end of a connection. */
    interface Stream {
        /** Stops all work, and sends a TERMINATE with these fields of RFC 5040, section 4.8. */
        void terminate(int layer, int type, int code);

        /** Closes TCP gracefully. It may be asked for more than once. */
        void close();

        /** Resets TCP. */
        void abort();

        /** Gives the application an asynchronous event, with the reason that the transport knows. */
        void raise(EventType event);

        /** The driver is to complete all outstanding requests by itself, without entries in the rings. */
        void onFlushed();
    }
}
