package io.verbsim.sdk;

import io.verbsim.v1.Command;
import io.verbsim.v1.CreateCqResponse;
import io.verbsim.v1.DestroyCqRequest;
import io.verbsim.v1.Polled;
import io.verbsim.v1.ReqNotifyCqRequest;
import io.verbsim.v1.Wc;
import java.util.List;

/**
 * A completion queue. As on hardware, a completion keeps its slot here, and its request a slot in the send or receive
 * queue, until it is polled: a program that does not poll fills its queues and overruns the CQ. Slots that a poll frees
 * are free for every later call of the context. Resetting or closing a QP discards its unpolled completions.
 */
public final class CompletionQueue extends Inbox<Completion> implements AutoCloseable {
    /** When the slots of a completion become free. */
    public enum Acknowledgement {
        /** When the application polls it, as on hardware. */
        ON_POLL,
        /**
         * As soon as the agent hands it to the client, so the CQ cannot overrun. More than 1,048,576 unpolled
         * completions cost the context.
         */
        AUTOMATIC
    }

    final Handle handle;

    private final int capacity;
    private final boolean autoAcknowledges;
    private final Inbox<CompletionQueue> events;
    private long pushed;
    private long polled;
    private long reported;
    private String hint = "";

    CompletionQueue(Session session, CreateCqResponse created, Acknowledgement acknowledgement) {
        super(session, "a completion of CQ " + created.getCq());
        this.handle = new Handle(session, "CQ", created.getCq());
        this.capacity = created.getCqe();
        this.autoAcknowledges = acknowledgement == Acknowledgement.AUTOMATIC;
        this.events = new Inbox<>(session, "an event of CQ " + created.getCq());
    }

    /** How many completions it holds: at least what was asked. */
    public int capacity() {
        return capacity;
    }

    /** Asks for one event on the next completion. Those already there raise none, so poll after arming. */
    public void arm() {
        arm(false);
    }

    /** Asks for one event on the next solicited receive or failure. */
    public void armSolicited() {
        arm(true);
    }

    private void arm(boolean solicitedOnly) {
        session.run(Command.newBuilder()
                .setReqNotifyCq(
                        ReqNotifyCqRequest.newBuilder().setCq(handle.use()).setSolicitedOnly(solicitedOnly)));
    }

    /** The completion channel. This CQ arrives there each time that it fires, after the completion that fired it. */
    public Inbox<CompletionQueue> events() {
        return events;
    }

    /** Destroys the CQ. Refused with EBUSY while a QP uses it. */
    @Override
    public void close() {
        handle.close(
                Command.newBuilder().setDestroyCq(DestroyCqRequest.newBuilder().setCq(handle.number)), () -> {
                    session.deliveries.cqs.remove(handle.number);
                    session.deliveries.forgetEvents(this);
                    reported = polled;
                    shut(handle);
                    events.shut(handle);
                });
    }

    @Override
    public String toString() {
        return handle.toString();
    }

    boolean autoAcknowledges() {
        return autoAcknowledges;
    }

    void push(List<Wc> completions) {
        for (Wc completion : completions) {
            items.add(new Completion(session.node, completion, ++pushed));
        }
    }

    void retract(int qpNumber) {
        items.removeIf(completion -> completion.qpNumber() == qpNumber);
    }

    void failed(AsyncEvent event) {
        hint = " The CQ had failed: " + event;
    }

    @Override
    void onTaken(Completion last) {
        if (autoAcknowledges) {
            return;
        }
        if (!hasUnreported()) {
            session.deliveries.polled(this);
        }
        polled = last.position;
        // Spares the agent a round trip to ask for the count when no post follows.
        if (polled - reported > capacity / 2) {
            session.reportPolled();
        }
    }

    boolean hasUnreported() {
        return polled != reported;
    }

    Command report(boolean answer) {
        reported = polled;
        return Command.newBuilder()
                .setQuiet(true)
                .setPolled(Polled.newBuilder()
                        .setCq(handle.number)
                        .setCount(polled)
                        .setAnswer(answer))
                .build();
    }

    @Override
    int mostHeld() {
        return autoAcknowledges ? Deliveries.MAX_AUTO_ACKNOWLEDGED : capacity;
    }

    @Override
    String hint() {
        return hint;
    }
}
