package io.verbsim.sdk;

import io.verbsim.v1.Event;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** Something that happened outside any work request, as {@code ibv_async_event}. It needs no acknowledgement. */
public final class AsyncEvent {
    /** As {@code ibv_event_type}. */
    public enum Type {
        CQ_ERR,
        QP_FATAL,
        QP_REQ_ERR,
        QP_ACCESS_ERR,
        COMM_EST,
        SQ_DRAINED,
        DEVICE_FATAL,
        PORT_ACTIVE,
        PORT_ERR,
        SRQ_ERR,
        SRQ_LIMIT_REACHED,
        QP_LAST_WQE_REACHED,
        UNKNOWN
    }

    final String node;
    final Event event;
    private final Optional<Object> element;

    AsyncEvent(String node, Event event, @Nullable Object element) {
        this.node = node;
        this.event = event;
        this.element = Optional.ofNullable(element);
    }

    public Type type() {
        return Codes.EVENT.decode(event.getTypeValue());
    }

    /** The QP concerned, if it is about one. */
    public Optional<QueuePair> qp() {
        return element(QueuePair.class);
    }

    /** The CQ concerned, if it is about one. */
    public Optional<CompletionQueue> cq() {
        return element(CompletionQueue.class);
    }

    /** The SRQ concerned, if it is about one. */
    public Optional<SharedReceiveQueue> srq() {
        return element(SharedReceiveQueue.class);
    }

    /** The port concerned, if it is about one. */
    public OptionalInt port() {
        return Values.optional(event.hasPortNum(), event.getPortNum());
    }

    /** Present for errors. */
    public Optional<Incident> reason() {
        return Incident.optional(event.hasReason(), event.getReason());
    }

    private <T> Optional<T> element(Class<T> kind) {
        return element.filter(kind::isInstance).map(kind::cast);
    }

    boolean concerns(Object object) {
        return element.filter(object::equals).isPresent();
    }

    @Override
    public String toString() {
        String port = event.hasPortNum() ? " of port " + event.getPortNum() : "";
        return type() + element.map(object -> " of " + object).orElse(port) + Incident.suffix(reason());
    }
}
