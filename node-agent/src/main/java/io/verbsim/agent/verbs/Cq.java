package io.verbsim.agent.verbs;

import io.verbsim.agent.device.Device;
import io.verbsim.agent.device.DriverCq;
import io.verbsim.agent.device.Queues;
import io.verbsim.agent.device.adapter.AdapterCq;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.Completions;
import io.verbsim.v1.CqEvent;
import io.verbsim.v1.Delivery;
import io.verbsim.v1.Event;
import io.verbsim.v1.EventType;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.Wc;
import io.verbsim.v1.WcStatus;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A completion queue. Its client is a round trip away, so a ring that looks full may not be. Entries that do not fit
 * are held while the client is asked for its count, and the CQ overruns only if it has polled nothing meanwhile.
 */
public final class Cq {
    /** The most completions that go into one message. */
    public static final int MAX_BATCH = 1024;

    private record Held(Cqe entry, @Nullable IncidentRecord reason) {}

    final Users users;
    private final Context context;
    private final int number;
    private final Delivery delivery;
    private final DriverCq driver;
    private final AdapterCq adapter;
    private final PushedLog pushed = new PushedLog();

    /** Bounded by the work queues, since the request of each still takes a slot there. */
    private final Deque<Held> held = new ArrayDeque<>(0);

    private final FailureReasons reasons = new FailureReasons();

    private final Wc.Builder decoded = Wc.newBuilder();
    private @Nullable Reason overrun;
    private @Nullable Wc peeked;
    private boolean armed;
    private boolean awaitingCount;
    private boolean freedSinceAsking;
    boolean awaitsPush;

    Cq(Context context, int number, int entries, Delivery delivery, Queues queues) {
        Device.Ends<DriverCq, AdapterCq> ends = queues.createCq(context.forDriver, number, entries);
        this.context = context;
        this.number = number;
        this.delivery = delivery;
        this.driver = ends.driver();
        this.adapter = ends.adapter();
        this.users = new Users("CQ " + number);
    }

    public int number() {
        return number;
    }

    public void arm(boolean solicitedOnly) {
        armed = true;
        driver.arm(solicitedOnly);
    }

    /** Whether {@link #poll} would return something. */
    public boolean hasCompletion() {
        requireDelivery(Delivery.DELIVERY_POLL, "polled by a call");
        peeked = peeked != null ? peeked : peek();
        return peeked != null;
    }

    public List<Wc> poll(int maxEntries) {
        List<Wc> completions = new ArrayList<>();
        while (completions.size() < maxEntries && hasCompletion()) {
            completions.add(Objects.requireNonNull(peeked));
            peeked = null;
        }
        free(completions.size());
        return completions;
    }

    /** The next completions to push. Unless they are acknowledged automatically, their slots stay taken. */
    public Completions push() {
        Completions.Builder batch = Completions.newBuilder().setCq(number);
        for (Wc completion; batch.getCompletionsCount() < MAX_BATCH && (completion = peek()) != null; ) {
            batch.addCompletions(completion);
            if (delivery == Delivery.DELIVERY_PUSH) {
                pushed.add(completion.getQpNum());
            }
        }
        if (delivery == Delivery.DELIVERY_PUSH_AUTO_ACK) {
            free(batch.getCompletionsCount());
        }
        if (batch.getCompletionsCount() == MAX_BATCH) {
            announce();
        }
        return batch.build();
    }

    /** Whether the client is to be asked for its count now, having been pushed all that the ring holds. */
    public boolean askForCount() {
        if (delivery != Delivery.DELIVERY_PUSH || held.isEmpty() || awaitingCount || awaitsPush) {
            return false;
        }
        awaitingCount = true;
        freedSinceAsking = false;
        return true;
    }

    public void onPolled(long count, boolean answer) {
        requireDelivery(Delivery.DELIVERY_PUSH, "acknowledged");
        free(pushed.advanceTo(count));
        if (answer && awaitingCount) {
            awaitingCount = false;
            if (!held.isEmpty() && !freedSinceAsking) {
                overrun();
            }
            announce();
        }
    }

    DriverCq driver() {
        return driver;
    }

    /** Null unless the CQ has overrun, after which it takes no more entries. */
    @Nullable
    Reason overrunReason() {
        return overrun;
    }

    void add(Cqe entry, @Nullable IncidentRecord reason) {
        if (overrun != null) {
            discard(entry);
        } else if (held.isEmpty() && !adapter.full()) {
            write(entry, reason);
        } else if (delivery == Delivery.DELIVERY_POLL) {
            discard(entry);
            overrun();
        } else {
            held.add(new Held(entry.copy(), reason));
            announce();
        }
    }

    /** The driver has flushed this QP by itself, with completions that never were in the ring. */
    void onFlushed(int qpNumber, IncidentRecord reason) {
        reasons.addForFlush(qpNumber, reason);
        if (armed) {
            fire();
        }
        announce();
    }

    /** The driver has removed this QP's entries from the ring. */
    void onCleaned(int qpNumber) {
        discardHeld(entry -> entry.qpNumber == qpNumber);
        reasons.forget(qpNumber);
        if (peeked != null && peeked.getQpNum() == qpNumber) {
            peeked = null;
        }
        if (pushed.retract(qpNumber)) {
            context.listener.onRetraction(number, qpNumber);
        }
        writeHeld();
    }

    private @Nullable Wc peek() {
        while (!driver.peek(decoded.clear())) {
            // Entries that yield no completion free their slots as they are read.
            if (held.isEmpty() || adapter.full()) {
                return null;
            }
            writeHeld();
        }
        if (decoded.getStatus() != WcStatus.WC_STATUS_SUCCESS && !decoded.hasReason()) {
            reasons.attach(decoded);
        }
        return decoded.build();
    }

    private void free(int count) {
        if (count > 0) {
            driver.consume(count);
            writeHeld();
        }
    }

    private void writeHeld() {
        while (!held.isEmpty() && !adapter.full()) {
            Held next = held.remove();
            write(next.entry(), next.reason());
            freedSinceAsking = true;
        }
    }

    private void write(Cqe entry, @Nullable IncidentRecord reason) {
        // A program polls by itself, so it would never collect the reason.
        if (reason != null && context.foreign == null) {
            reasons.add(entry.qpNumber, entry.status, reason);
        }
        if (adapter.write(entry)) {
            fire();
        }
        announce();
    }

    private void fire() {
        armed = false;
        driver.onEvent();
        context.cqEvents().add(CqEvent.newBuilder().setCq(number).build());
    }

    private void announce() {
        if (delivery != Delivery.DELIVERY_POLL) {
            context.cqs().queueForPush(this);
        }
        context.listener.onActivity();
    }

    private void discardHeld(Predicate<Cqe> doomed) {
        held.stream().map(Held::entry).filter(doomed).forEach(this::discard);
        held.removeIf(waiting -> doomed.test(waiting.entry()));
    }

    private void discard(Cqe entry) {
        context.qps().get(entry.qpNumber).onDiscarded(entry);
    }

    private void overrun() {
        discardHeld(entry -> true);
        overrun = Reason.of(
                VerbsCause.CQ_OVERRUN,
                "CQ %d overran: a completion came while %d were waiting to be polled",
                number,
                driver.capacity());
        IncidentRecord reason =
                context.node.incidents.record(overrun.toIncident(IncidentKind.INCIDENT_KIND_ASYNC_ERROR));
        context.events()
                .add(Event.newBuilder()
                        .setType(EventType.EVENT_TYPE_CQ_ERR)
                        .setCq(number)
                        .setReason(reason)
                        .build());
        context.qps().onOverrun();
    }

    private void requireDelivery(Delivery needed, String use) {
        if (delivery != needed) {
            throw Refused.invalid(
                    VerbsCause.BAD_VALUE,
                    "CQ %d has the delivery %s, so it cannot be %s",
                    number,
                    Words.name(delivery),
                    use);
        }
    }
}
