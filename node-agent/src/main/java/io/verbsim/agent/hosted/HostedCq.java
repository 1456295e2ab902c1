package io.verbsim.agent.hosted;

import io.verbsim.agent.check.Checker;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.driver.DriverCq;
import io.verbsim.agent.memory.HeapShare;
import io.verbsim.agent.verbs.Cq;
import io.verbsim.agent.verbs.HeapCost;
import io.verbsim.agent.verbs.VerbsCause;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.Completions;
import io.verbsim.v1.Delivery;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.Wc;
import io.verbsim.v1.WcOpcode;
import io.verbsim.v1.WcStatus;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A CQ with its driver. Completions are sent to the client without being removed from the ring, and a slot is freed when
 * the client reports that the application has polled it. That report is a round trip away, so a ring that looks full may
 * not be. Entries that do not fit are held while the client is asked for its count, and the CQ overruns only if the
 * application has polled nothing meanwhile.
 */
public final class HostedCq {
    /** The most completions that go into one message. */
    public static final int MAX_BATCH = 1024;

    private record Held(Cqe entry, @Nullable IncidentRecord reason) {}

    final DriverCq driver;
    private final HostedContext context;
    private final Cq cq;
    private final Delivery delivery;

    private final PushedLog pushed = new PushedLog();

    /** Bounded by the work queues, where the request of each still takes a slot, and by the heap. */
    private final Deque<Held> held = new ArrayDeque<>(0);

    private final FailureReasons reasons = new FailureReasons();

    private final Wc.Builder decoded = Wc.newBuilder();

    /** For the checker: the completions that have left the driver, and that the application has yet to poll. */
    private final Deque<Wc> unpolled = new ArrayDeque<>(0);

    private @Nullable Wc peeked;
    private boolean armed;
    private boolean awaitingCount;
    private boolean freedSinceAsking;
    boolean awaitsPush;

    HostedCq(HostedContext context, Cq cq, DriverCq driver, Delivery delivery) {
        this.context = context;
        this.cq = cq;
        this.driver = driver;
        this.delivery = delivery;
        cq.divert(this::onCompletion, driver);
        if (delivery == Delivery.DELIVERY_PUSH_AUTO_ACK) {
            cq.load().unbound();
        }
    }

    public int number() {
        return cq.number();
    }

    public int capacity() {
        return cq.capacity();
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
        Completions.Builder batch = Completions.newBuilder().setCq(number());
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
                discardHeld(entry -> true);
                cq.overrun();
            }
            announce();
        }
    }

    /** The driver is to flush this QP by itself, with completions that never were in the ring. */
    void onFlushed(int qpNumber, IncidentRecord reason) {
        reasons.addForFlush(qpNumber, reason);
        if (armed) {
            onEvent();
            cq.raiseEvent();
        }
        announce();
    }

    /** The driver has removed this QP's entries from the ring. */
    void onCleaned(int qpNumber) {
        discardHeld(entry -> entry.qpNumber == qpNumber);
        reasons.forget(qpNumber);
        unpolled.removeIf(completion -> completion.getQpNum() == qpNumber);
        if (peeked != null && peeked.getQpNum() == qpNumber) {
            peeked = null;
        }
        if (pushed.retract(qpNumber)) {
            context.listener.onRetraction(number(), qpNumber);
        }
        writeHeld();
    }

    private @Nullable Wc peek() {
        while (!driver.peek(decoded.clear())) {
            // Entries that yield no completion free their slots as they are read.
            if (held.isEmpty() || !cq.hasRoom()) {
                return null;
            }
            writeHeld();
        }
        context.services.afterDriverCall();
        if (decoded.getStatus() != WcStatus.WC_STATUS_SUCCESS && !decoded.hasReason()) {
            reasons.attach(decoded);
        }
        Wc completion = decoded.build();
        if (context.verbs().checker() != null) {
            unpolled.add(completion);
        }
        return completion;
    }

    private void free(int count) {
        Checker checker = context.verbs().checker();
        for (int left = count; checker != null && left > 0; left--) {
            Wc polled = unpolled.remove();
            checker.onPolled(
                    polled.getQpNum(),
                    polled.getWrId(),
                    polled.getStatus(),
                    polled.getOpcodeValue() >= WcOpcode.WC_OPCODE_RECV_VALUE);
        }
        if (count > 0) {
            driver.consume(count);
            writeHeld();
        }
    }

    private void writeHeld() {
        while (!held.isEmpty() && cq.hasRoom()) {
            Held next = held.remove();
            heap().give(HeapCost.NOTICE);
            write(next.entry(), next.reason());
            freedSinceAsking = true;
        }
    }

    private void onCompletion(Cqe entry, @Nullable IncidentRecord reason) {
        if (held.isEmpty() && cq.hasRoom()) {
            write(entry, reason);
        } else if (delivery == Delivery.DELIVERY_POLL
                || cq.overrunReason() != null
                || !heap().borrow(HeapCost.NOTICE)) {
            discard(entry);
            cq.overrun();
        } else {
            held.add(new Held(entry.copy(), reason));
            announce();
        }
    }

    private void write(Cqe entry, @Nullable IncidentRecord reason) {
        if (reason != null) {
            reasons.add(entry.qpNumber, entry.status, reason);
        }
        if (cq.write(entry)) {
            onEvent();
        }
        announce();
    }

    private void onEvent() {
        armed = false;
        driver.onEvent();
    }

    private void announce() {
        if (delivery != Delivery.DELIVERY_POLL) {
            context.queueForPush(this);
        }
        context.listener.onActivity();
    }

    private void discardHeld(Predicate<Cqe> doomed) {
        held.stream().map(Held::entry).filter(doomed).forEach(this::discard);
        int before = held.size();
        held.removeIf(waiting -> doomed.test(waiting.entry()));
        heap().give((long) (before - held.size()) * HeapCost.NOTICE);
    }

    private HeapShare heap() {
        return context.verbs().heap();
    }

    private void discard(Cqe entry) {
        context.qp(entry.qpNumber).onDiscarded(entry);
    }

    private void requireDelivery(Delivery needed, String use) {
        if (delivery != needed) {
            throw Refused.invalid(
                    VerbsCause.BAD_VALUE,
                    "CQ %d has the delivery %s, so it cannot be %s",
                    number(),
                    Words.name(delivery),
                    use);
        }
    }
}
