package io.verbsim.agent.verbs;

import com.google.common.collect.Streams;
import io.verbsim.agent.check.Checker;
import io.verbsim.agent.device.adapter.Adapter;
import io.verbsim.agent.device.format.Doorbells;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.HeapShare;
import io.verbsim.agent.memory.Pinnable;
import io.verbsim.runtime.incident.Caller;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.CqEvent;
import io.verbsim.v1.Event;
import io.verbsim.v1.IncidentRecord;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What one client owns on a node. Its verbs are grouped by subject, and throw {@link Refused}. */
public final class Context implements Doorbells {
    /** The client's side. No call may come back into the context before it returns. */
    public interface Listener {
        /** There is a new event. */
        void onActivity();

        /** A QP has entered an error state, or may be about to. */
        default void onQpError() {}

        /** The driver is to flush this QP by itself, with completions that never were in a ring. */
        default void onFlushed(int qpNumber, IncidentRecord reason) {}

        default Caller caller() {
            return Caller.NONE;
        }

        /** The client's {@code ulimit -l} in bytes. */
        default long lockableBytes() {
            return Long.MAX_VALUE;
        }

        /** What only the client's side can tell is being waited for. */
        default Stream<IncidentRecord.Builder> waits() {
            return Stream.empty();
        }

        /** Every object is gone, so no adapter uses the context's memory any more. */
        default void onClosed() {}
    }

    /** How many QPs of an idle context are looked at, as each look reads its owner's memory. */
    private static final int MAX_IDLE_QPS = 64;

    long completions;
    final Node node;
    final Listener listener;
    final @Nullable Checker checker;

    /** Where the adapter finds rings, doorbell records and inline data. */
    final AddressSpace rings;

    private String departure = "was destroyed";
    private boolean killed;
    private final HeapShare heap;
    private final Mailbox<Event> events;
    private final Mailbox<CqEvent> cqEvents;
    private final KeyVerbs keyVerbs;
    private final CqVerbs cqVerbs;
    private final SrqVerbs srqVerbs;
    private final QpVerbs qpVerbs;
    private final DatagramVerbs datagramVerbs;
    private final Adapter.Queues doorbellTargets = new DoorbellTargets();

    Context(Node node, Listener listener, Pinnable data, AddressSpace rings) {
        this.node = node;
        this.listener = listener;
        this.rings = rings;
        this.heap = node.newHeapShare();
        heap.take(HeapCost.CONTEXT, "context");
        this.events = new Mailbox<>(heap, node.incidents, listener::onActivity);
        this.cqEvents = new Mailbox<>(heap, node.incidents, listener::onActivity);
        this.checker = node.findings == null
                ? null
                : new Checker(node.findings, node.keys, listener::caller, listener::lockableBytes);
        this.keyVerbs = new KeyVerbs(node, data, heap, checker);
        this.cqVerbs = new CqVerbs(this, node);
        this.srqVerbs = new SrqVerbs(this, node);
        this.qpVerbs = new QpVerbs(this, node);
        this.datagramVerbs = new DatagramVerbs(this, node);
    }

    public Node node() {
        return node;
    }

    /** Null unless the node runs the checker. */
    public @Nullable Checker checker() {
        return checker;
    }

    public HeapShare heap() {
        return heap;
    }

    public KeyVerbs keys() {
        return keyVerbs;
    }

    public CqVerbs cqs() {
        return cqVerbs;
    }

    public SrqVerbs srqs() {
        return srqVerbs;
    }

    public QpVerbs qps() {
        return qpVerbs;
    }

    public DatagramVerbs datagrams() {
        return datagramVerbs;
    }

    public Mailbox<Event> events() {
        return events;
    }

    public Mailbox<CqEvent> cqEvents() {
        return cqEvents;
    }

    @Override
    public void ring(int offset, long word) {
        if (offset != RECEIVES_POSTED) {
            node.adapter.onDoorbell(offset, word, doorbellTargets);
            return;
        }
        Qp qp = qpVerbs.handles.find((int) word);
        if (qp != null) {
            qp.onPosted();
        }
    }

    /** Changes whenever a packet is sent or accepted, or a completion is written. */
    public long progress() {
        return completions
                + qpVerbs.all()
                        .mapToLong(qp -> (long) qp.infiniband.sendPsn() + qp.infiniband.receivePsn())
                        .sum();
    }

    /** What its owner may be waiting for, after so long without progress. */
    public Stream<IncidentRecord.Builder> idleWaits(long idleNs) {
        return qpVerbs.all().limit(MAX_IDLE_QPS).flatMap(qp -> Waits.idle(qp, idleNs).stream());
    }

    /** Its program has ended without closing it. This may be called from inside a transport, and {@link #close} follows. */
    public void onProgramEnded(boolean exited) {
        killed = !exited;
        departure = exited ? "went when its program exited" : "went when its program was killed or crashed";
        qpVerbs.all().forEach(qp -> {
            qp.recordUnfinished();
            qp.infiniband.orphan();
        });
    }

    Caller caller() {
        return listener.caller();
    }

    boolean killed() {
        return killed;
    }

    /** What is said of a QP that is destroyed now. */
    String departure() {
        return departure;
    }

    Stream<IncidentRecord> stalls() {
        return Streams.concat(qpVerbs.all().flatMap(Waits::stalls), cqVerbs.stalls(), listener.waits())
                .map(stall -> caller().sign(stall).build());
    }

    /** Destroys every object, each before those that it uses. */
    public void close() {
        datagramVerbs.close();
        qpVerbs.close();
        srqVerbs.close();
        cqVerbs.close();
        keyVerbs.close();
        node.onClosed(this);
        listener.onClosed();
        heap.close();
    }

    /** A program's doorbell may arrive after another of its threads has destroyed the queue. */
    private final class DoorbellTargets implements Adapter.Queues {
        @Override
        public void ringQp(int number, long word) {
            Qp qp = qpVerbs.handles.find(number);
            if (qp != null && qp.adapter.onDoorbell(word)) {
                qp.onPosted();
            }
        }

        @Override
        public void ringCq(int number, long word) {
            Cq cq = cqVerbs.handles.find(number);
            if (cq != null && cq.adapter.onDoorbell(word)) {
                cq.raiseEvent();
            }
        }

        @Override
        public void ringSrq(int number, long word) {
            Srq srq = srqVerbs.handles.find(number);
            if (srq != null) {
                srq.adapter.onDoorbell(word);
            }
        }
    }
}
