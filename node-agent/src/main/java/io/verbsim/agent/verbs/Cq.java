package io.verbsim.agent.verbs;

import io.verbsim.agent.check.CqLoad;
import io.verbsim.agent.device.adapter.AdapterCq;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.dump.QueueView;
import io.verbsim.agent.device.format.Layout;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.agent.timing.Behaviour;
import io.verbsim.agent.timing.LateQueue;
import io.verbsim.agent.timing.Timing;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.v1.CqEvent;
import io.verbsim.v1.Event;
import io.verbsim.v1.EventType;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A completion queue. A completion that finds its ring full overruns it, which ends the QPs that use it. */
public final class Cq {
    /** Where the completions of the CQ's QPs go. The entry is reused afterwards, and a failure has a reason. */
    public interface Inlet {
        void accept(Cqe entry, @Nullable IncidentRecord reason);
    }

    final Users users;
    final AdapterCq adapter;
    final CqLoad load;
    Inlet inlet = (entry, reason) -> write(entry);
    QueueView.@Nullable OfCq view;
    private final Context context;
    private final int number;
    private final @Nullable LateQueue lateCompletions;
    private final @Nullable LateQueue lateEvents;
    private Layout.OfCq layout;
    private @Nullable Reason overrun;
    private boolean diverted;

    /** The ring's memory has gone, of which its owner tells. It takes no more entries, and does not overrun. */
    private boolean unreachable;

    Cq(Context context, int number, Layout.OfCq layout) {
        this.context = context;
        this.number = number;
        this.layout = layout;
        this.adapter = context.node.adapter.createCq(context.rings, layout);
        this.view = adapter.view();
        this.users = new Users("CQ " + number);
        this.load = new CqLoad(number, this::capacity);
        Timing timing = context.node.timing;
        this.lateCompletions = timing == null ? null : new LateQueue(timing, Behaviour.LATE_COMPLETION);
        this.lateEvents = timing == null ? null : new LateQueue(timing, Behaviour.LATE_EVENT);
    }

    public int number() {
        return number;
    }

    public int capacity() {
        return layout.capacity();
    }

    public CqLoad load() {
        return load;
    }

    /** Takes a completion of one of its QPs. */
    void accept(Cqe entry, @Nullable IncidentRecord reason) {
        if (lateCompletions == null) {
            inlet.accept(entry, reason);
        } else {
            Cqe kept = entry.copy();
            lateCompletions.add(() -> inlet.accept(kept, reason));
        }
    }

    void resize(UnaryOperator<Layout.OfCq> rings) {
        Layout.OfCq next = rings.apply(layout);
        adapter.resize(next);
        layout = next;
    }

    /** A program that sleeps on a CQ without having emptied it may never wake.  An SDK client has been sent the entries. */
    public Stream<IncidentRecord.Builder> stalls() {
        int waiting;
        try {
            waiting = diverted ? 0 : adapter.unannounced();
        } catch (MemoryFault ringIsGone) {
            waiting = 0;
        }
        return waiting == 0
                ? Stream.empty()
                : Stream.of(Reason.of(
                                VerbsCause.ARMED_WITH_ENTRIES,
                                "CQ %d is armed, but holds %d completions from before its last event, which raise no"
                                        + " other; poll a CQ until it is empty after arming it",
                                number,
                                waiting)
                        .toIncident(IncidentKind.INCIDENT_KIND_STALL));
    }

    /** How many completions a stock program has yet to poll. */
    public int unpolled() {
        try {
            return adapter.unpolled();
        } catch (MemoryFault ringIsGone) {
            return 0;
        }
    }

    /** Hands each completion to the owner, which then chooses when to {@link #write} it, and shows the owner's view. */
    public void divert(Inlet inlet, QueueView.OfCq view) {
        this.inlet = inlet;
        diverted = true;
        this.view = view;
    }

    public boolean hasRoom() {
        try {
            return overrun == null && !unreachable && !adapter.full();
        } catch (MemoryFault fault) {
            unreachable = true;
            return false;
        }
    }

    /** Null unless the CQ has overrun, after which it takes no more entries. */
    public @Nullable Reason overrunReason() {
        return overrun;
    }

    /** Writes the entry or overruns the CQ, and returns whether that raised the completion event. */
    public boolean write(Cqe entry) {
        if (!hasRoom()) {
            if (!unreachable) {
                overrun();
            }
            return false;
        }
        try {
            if (!adapter.write(entry)) {
                return false;
            }
        } catch (MemoryFault fault) {
            unreachable = true;
            return false;
        }
        raiseEvent();
        return true;
    }

    /** It has no completion channel. */
    public void raiseNoEvents() {
        adapter.raiseNoEvents();
    }

    public void raiseEvent() {
        if (lateEvents == null) {
            sendEvent();
        } else {
            lateEvents.add(this::sendEvent);
        }
    }

    private void sendEvent() {
        context.cqEvents().add(CqEvent.newBuilder().setCq(number).build());
    }

    /** A completion is lost. */
    public void overrun() {
        if (overrun == null) {
            overrun = Reason.of(
                    VerbsCause.CQ_OVERRUN,
                    "CQ %d overran: a completion came while %d were waiting to be polled",
                    number,
                    capacity());
            IncidentRecord reason =
                    context.node.incidents.record(overrun.toIncident(IncidentKind.INCIDENT_KIND_ASYNC_ERROR));
            context.events()
                    .add(Event.newBuilder()
                            .setType(EventType.EVENT_TYPE_CQ_ERR)
                            .setCq(number)
                            .setReason(reason)
                            .build());
        }
        context.qps().onOverrun();
    }
}
