package io.verbsim.agent.transport.ib;

import com.google.errorprone.annotations.FormatMethod;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.agent.memory.MessageCursor;
import io.verbsim.agent.transport.TransportCause;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.v1.WcStatus;
import org.jspecify.annotations.Nullable;

/** A fetched send WQE and its progress. Instances are reused. PSNs here count on without wrapping. */
final class Request {
    static final long NO_PSN = -1;

    final SendWqe wqe = new SendWqe();
    final MessageCursor data = new MessageCursor();
    boolean started;
    long firstPsn;

    /** One past the last PSN; the first PSN itself if the request sends nothing. */
    long endPsn;

    /** Where the request begins in the stream of bytes that the send window measures. */
    long firstByte;

    /** Whether it is a read or an atomic, which only its own response completes. */
    boolean awaitsData;

    WcStatus status = WcStatus.WC_STATUS_SUCCESS;

    @Nullable
    Reason failure;

    /** The PSN at which it failed, or {@link #NO_PSN}. */
    long failedPsn;

    private long length;

    /** The WQE has been fetched. */
    void clear() {
        length = wqe.data.totalLength();
        started = false;
        awaitsData = false;
        failure = null;
    }

    long length() {
        return length;
    }

    /** The payload of the packet with this PSN, whichever way the data goes. */
    int payloadLength(long psn, int mtu) {
        return (int) Math.min(mtu, length() - (psn - firstPsn) * mtu);
    }

    /** Fails a request that has sent nothing. */
    @FormatMethod
    void fail(WcStatus status, TransportCause cause, String format, Object... values) {
        fail(status, Reason.of(cause, format, values), NO_PSN);
    }

    void fail(WcStatus status, Reason failure, long psn) {
        this.status = status;
        this.failure = failure;
        this.failedPsn = psn;
    }
}
