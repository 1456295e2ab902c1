package io.verbsim.sdk;

import io.verbsim.v1.CmEvent;
import io.verbsim.v1.CmEventType;
import io.verbsim.v1.Completions;
import io.verbsim.v1.Event;
import io.verbsim.v1.Update;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** Hands what the agent pushes to the objects that it concerns. Guarded by the session's monitor. */
final class Deliveries {
    static final int MAX_ASYNC_EVENTS = 1 << 16;
    static final int MAX_AUTO_ACKNOWLEDGED = 1 << 20;

    final Map<Integer, CompletionQueue> cqs = new HashMap<>();
    final Map<Integer, QueuePair> qps = new HashMap<>();
    final Map<Integer, SharedReceiveQueue> srqs = new HashMap<>();
    final Map<Integer, Listener> listeners = new HashMap<>();
    final Map<Integer, Connection> connections = new HashMap<>();
    final Inbox<AsyncEvent> asyncEvents;

    private final Session session;
    private final List<CompletionQueue> unreported = new ArrayList<>();
    private Optional<String> overflow = Optional.empty();

    Deliveries(Session session) {
        this.session = session;
        this.asyncEvents = new Inbox<>(session, "an asynchronous event");
    }

    /** Updates about objects that have gone, and kinds of update that only a newer agent knows, are ignored. */
    void deliver(Update update, Outbox outbox) {
        switch (update.getUpdateCase()) {
            case COMPLETIONS -> withCq(update.getCompletions().getCq(), cq -> push(cq, update.getCompletions()));
            case RETRACTION ->
                withCq(
                        update.getRetraction().getCq(),
                        cq -> cq.retract(update.getRetraction().getQpNum()));
            case COUNT_REQUEST ->
                withCq(update.getCountRequest().getCq(), cq -> {
                    outbox.add(cq.report(true));
                    outbox.urge();
                });
            case CQ_EVENT ->
                withCq(update.getCqEvent().getCq(), cq -> cq.events().items.add(cq));
            case EVENT -> onEvent(update.getEvent());
            case CM_EVENT -> onConnectionEvent(update.getCmEvent());
            default -> {}
        }
    }

    private void withCq(int number, Consumer<CompletionQueue> action) {
        CompletionQueue cq = cqs.get(number);
        if (cq != null) {
            action.accept(cq);
        }
    }

    private void push(CompletionQueue cq, Completions completions) {
        cq.push(completions.getCompletionsList());
        if (cq.autoAcknowledges() && cq.items.size() > MAX_AUTO_ACKNOWLEDGED) {
            overflow =
                    Optional.of(cq + " holds more than " + MAX_AUTO_ACKNOWLEDGED + " completions that nobody polls.");
        }
    }

    /** Why the context cannot go on, if the application has let too much pile up. */
    Optional<String> overflow() {
        return overflow;
    }

    private void onEvent(Event event) {
        Object element = switch (event.getElementCase()) {
            case CQ -> cqs.get(event.getCq());
            case QP_NUM -> qps.get(event.getQpNum());
            case SRQ -> srqs.get(event.getSrq());
            default -> null;
        };
        AsyncEvent delivered = new AsyncEvent(session.node, event, element);
        if (element instanceof CompletionQueue cq && delivered.type() == AsyncEvent.Type.CQ_ERR) {
            cq.failed(delivered);
        }
        if (asyncEvents.items.size() == MAX_ASYNC_EVENTS) {
            asyncEvents.dropOldest();
        }
        asyncEvents.items.add(delivered);
    }

    private void onConnectionEvent(CmEvent event) {
        Connection connection = connection(event.getCmId());
        connection.onEvent(event);
        Listener listener = listeners.get(event.getListenId());
        if (event.getType() == CmEventType.CM_EVENT_TYPE_CONNECT_REQUEST && listener != null) {
            listener.items.add(connection);
        }
    }

    /** A connection is first heard of in the reply to a connect or in an event, whichever comes first. */
    Connection connection(int id) {
        return connections.computeIfAbsent(id, unused -> new Connection(session, id));
    }

    /** As in libibverbs, the events of a destroyed object that nobody has taken go with it. */
    void forgetEvents(Object element) {
        asyncEvents.items.removeIf(event -> event.concerns(element));
    }

    void polled(CompletionQueue cq) {
        unreported.add(cq);
    }

    /** Puts the counts of polled completions ahead of whatever is added to the outbox next. */
    void reportPolled(Outbox outbox) {
        if (unreported.isEmpty()) {
            return;
        }
        for (CompletionQueue cq : unreported) {
            if (cq.hasUnreported()) {
                outbox.add(cq.report(false));
            }
        }
        unreported.clear();
    }
}
