package io.verbsim.agent.uverbs;

import com.google.common.base.Ascii;
import io.verbsim.agent.verbs.Context;
import io.verbsim.agent.verbs.VerbsCause;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.CqEvent;
import io.verbsim.v1.Event;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Brings the events of a context to its program's descriptors, under the program's own names for the objects. */
final class Events {
    enum Kind {
        CQ,
        QP,
        SRQ
    }

    private static final int MAX_CQS_LOOKED_AT = 64;

    private record Name(Kind kind, int number) {}

    private record Subject(long element, @Nullable EventChannel completions) {}

    private final Context context;
    private final Upcalls upcalls;
    private final Map<Name, Subject> subjects = new HashMap<>();
    private final Map<Integer, EventChannel> channels = new HashMap<>();
    /** The objects whose destruction waits in libibverbs until so many events have been acknowledged. */
    private final Map<Name, Integer> unacknowledged = new LinkedHashMap<>();

    private @Nullable EventChannel async;

    Events(Context context, Upcalls upcalls) {
        this.context = context;
        this.upcalls = upcalls;
    }

    /** This and the next give the number of the new descriptor. */
    void openAsync(IntConsumer onOpen) {
        if (async != null) {
            throw Refused.invalid(VerbsCause.BAD_VALUE, "the device file already has its context");
        }
        upcalls.connect(EventChannel.ASYNC_EVENT, channel -> {
            async = channel;
            onOpen.accept(channel.descriptor());
        });
    }

    void openChannel(IntConsumer onOpen) {
        channels.values().removeIf(EventChannel::isClosed);
        upcalls.connect(EventChannel.COMPLETION_EVENT, channel -> {
            channels.put(channel.descriptor(), channel);
            onOpen.accept(channel.descriptor());
        });
    }

    /** A negative descriptor stands for no channel. */
    @Nullable
    EventChannel channel(int descriptor) {
        EventChannel channel = channels.get(descriptor);
        if (descriptor >= 0 && (channel == null || channel.isClosed())) {
            throw Refused.invalid(
                    VerbsCause.BAD_VALUE, "descriptor %d is no completion channel of this context", descriptor);
        }
        return channel;
    }

    void onCreated(Kind kind, int number, long element, @Nullable EventChannel completions) {
        subjects.put(new Name(kind, number), new Subject(element, completions));
    }

    /** Gives how many events of the object the program has read: for a CQ first its completion events. */
    void onDestroyed(Kind kind, int number, IntConsumer toResponse, Runnable then) {
        IntConsumer onCount = toResponse.andThen(count -> {
            if (count > 0) {
                unacknowledged.merge(new Name(kind, number), count, Integer::sum);
            }
        });
        Subject subject = Objects.requireNonNull(subjects.remove(new Name(kind, number)));
        Runnable withdrawAsync = () -> withdraw(async, subject, onCount.andThen(unused -> then.run()));
        if (kind == Kind.CQ) {
            withdraw(subject.completions(), subject, onCount.andThen(unused -> withdrawAsync.run()));
        } else {
            withdrawAsync.run();
        }
    }

    /** The program's call has returned. */
    void onGone(Kind kind, int number) {
        unacknowledged.remove(new Name(kind, number));
    }

    /** What an idle program may be waiting for. */
    Stream<IncidentRecord.Builder> waits() {
        Stream<Reason> blocked = unacknowledged.entrySet().stream()
                .map(object -> Reason.of(
                        UverbsCause.EVENTS_NOT_ACKNOWLEDGED,
                        "ibv_destroy_%s of %s %d waits until the program acknowledges the %s that it has read for it, by %s",
                        Ascii.toLowerCase(object.getKey().kind.name()),
                        object.getKey().kind,
                        object.getKey().number,
                        Words.count(object.getValue(), "event"),
                        object.getKey().kind == Kind.CQ
                                ? "ibv_ack_cq_events or ibv_ack_async_event"
                                : "ibv_ack_async_event"));
        Stream<Reason> unarmed = subjects.entrySet().stream()
                .filter(subject -> subject.getValue().completions() != null)
                .limit(MAX_CQS_LOOKED_AT)
                .map(subject -> context.cqs().get(subject.getKey().number))
                .filter(cq -> cq.unpolled() > 0 && cq.stalls().findAny().isEmpty())
                .map(cq -> Reason.of(
                        UverbsCause.CQ_NOT_ARMED,
                        "CQ %d holds %d completions that have not been polled, and is not armed for them, so it raises no further event",
                        cq.number(),
                        cq.unpolled()));
        return Stream.concat(blocked, unarmed).map(reason -> reason.toIncident(IncidentKind.INCIDENT_KIND_STALL));
    }

    boolean pending() {
        return !context.cqEvents().isEmpty() || !context.events().isEmpty();
    }

    void deliver() {
        while (pending()) {
            context.events().take().forEach(this::deliver);
            for (CqEvent event : context.cqEvents().take()) {
                Subject cq = subject(Kind.CQ, event.getCq());
                if (cq.completions() != null) {
                    cq.completions().send(cq.element(), 0);
                }
            }
        }
    }

    void close() {
        channels.values().forEach(EventChannel::close);
        if (async != null) {
            async.close();
        }
    }

    private void deliver(Event event) {
        long element = switch (event.getElementCase()) {
            case CQ -> subject(Kind.CQ, event.getCq()).element();
            case QP_NUM -> subject(Kind.QP, event.getQpNum()).element();
            case SRQ -> subject(Kind.SRQ, event.getSrq()).element();
            case PORT_NUM, ELEMENT_NOT_SET -> event.getPortNum();
        };
        if (async != null) {
            async.send(element, event.getTypeValue());
        }
    }

    private Subject subject(Kind kind, int number) {
        return Objects.requireNonNull(subjects.get(new Name(kind, number)));
    }

    private void withdraw(@Nullable EventChannel channel, Subject subject, IntConsumer onRead) {
        if (channel == null) {
            onRead.accept(0);
        } else {
            channel.withdraw(subject.element(), upcalls, onRead);
        }
    }
}
