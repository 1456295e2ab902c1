package io.verbsim.agent.cm;

import com.google.protobuf.ByteString;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.CmEventType;
import io.verbsim.wire.mad.Rej;
import org.jspecify.annotations.Nullable;

/**
 * How a connection ends, or an attempt at one.
 *
 * @param status the reason code of a REJ, or else zero or a negative errno
 * @param reason null unless something went wrong
 * @param rejReason what the REJ says, if this end sends one
 */
public record Ending(CmEventType type, int status, @Nullable Reason reason, ByteString privateData, int rejReason) {
    public static final int ENETUNREACH = -101;
    static final int ECONNABORTED = -103;
    static final int ECONNRESET = -104;
    public static final int ETIMEDOUT = -110;
    static final int ECONNREFUSED = -111;
    static final int EHOSTUNREACH = -113;

    /** One of the applications wanted it. */
    static final Ending ORDERLY = new Ending(CmEventType.CM_EVENT_TYPE_DISCONNECTED, 0, null, ByteString.EMPTY);

    Ending(CmEventType type, int status, @Nullable Reason reason, ByteString privateData) {
        this(type, status, reason, privateData, Rej.CONSUMER);
    }

    static Ending addressError(int errno, Reason reason) {
        return new Ending(CmEventType.CM_EVENT_TYPE_ADDR_ERROR, errno, reason, ByteString.EMPTY);
    }

    static Ending unreachable(Reason reason) {
        return new Ending(CmEventType.CM_EVENT_TYPE_UNREACHABLE, ETIMEDOUT, reason, ByteString.EMPTY);
    }

    public static Ending connectError(Reason reason) {
        return new Ending(CmEventType.CM_EVENT_TYPE_CONNECT_ERROR, ECONNABORTED, reason, ByteString.EMPTY);
    }

    /** This end cannot go on with a connection that the peer has accepted. */
    public static Ending refusedTerms(int rejReason, Reason reason) {
        return new Ending(CmEventType.CM_EVENT_TYPE_CONNECT_ERROR, ECONNABORTED, reason, ByteString.EMPTY, rejReason);
    }

    /** This end's application has rejected a request or a reply. */
    static Ending rejecting(int rejReason, ByteString privateData) {
        return new Ending(CmEventType.CM_EVENT_TYPE_REJECTED, 0, null, privateData, rejReason);
    }

    public static Ending qpRefused(int qpNumber, Refused refused) {
        return connectError(
                Reason.of(CmCause.QP_LOST, "QP %d could not be connected: %s", qpNumber, refused.sentence()));
    }

    static Ending rejected(int status, @Nullable Reason reason, ByteString privateData) {
        return new Ending(CmEventType.CM_EVENT_TYPE_REJECTED, status, reason, privateData);
    }

    static Ending broken(int errno, Reason reason) {
        return new Ending(CmEventType.CM_EVENT_TYPE_DISCONNECTED, errno, reason, ByteString.EMPTY);
    }
}
