package io.verbsim.sdk;

import io.verbsim.v1.CmEvent;
import java.util.Optional;

/** A turn in the life of a {@link Connection}, as {@code rdma_cm_event}. */
public final class ConnectionEvent {
    /** As {@code rdma_cm_event_type}. A request is no event here: it arrives at its {@link Listener}. */
    public enum Type {
        ADDR_ERROR,
        CONNECT_ERROR,
        UNREACHABLE,
        REJECTED,
        ESTABLISHED,
        DISCONNECTED,
        UNKNOWN
    }

    private final CmEvent event;

    ConnectionEvent(CmEvent event) {
        this.event = event;
    }

    public Type type() {
        return Codes.CM_EVENT.decode(event.getTypeValue());
    }

    /**
     * For {@code REJECTED} the reason code of the REJ, such as 8 for no listener or 28 for a reject by the application.
     * For other failures, and on iWARP, a negative errno.
     */
    public int status() {
        return event.getStatus();
    }

    /** What the other end sent with its accept or reject, padded with zeros, except on iWARP. */
    public byte[] privateData() {
        return event.getParam().getPrivateData().toByteArray();
    }

    /** Present for failures. */
    public Optional<Incident> reason() {
        return Incident.optional(event.hasReason(), event.getReason());
    }

    @Override
    public String toString() {
        return type() + (status() == 0 ? "" : " with status " + status()) + Incident.suffix(reason());
    }
}
