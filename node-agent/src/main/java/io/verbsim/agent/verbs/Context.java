package io.verbsim.agent.verbs;

import io.verbsim.agent.device.DriverAh;
import io.verbsim.agent.device.DriverContext;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.Arena;
import io.verbsim.agent.memory.Heap;
import io.verbsim.agent.memory.Key;
import io.verbsim.agent.memory.Quota;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.v1.CqEvent;
import io.verbsim.v1.Event;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpState;
import io.verbsim.wire.Bth;
import io.verbsim.wire.PortAddress;
import org.jspecify.annotations.Nullable;

/** What one client owns on a node. Its verbs are grouped by subject, and throw {@link Refused}. */
public final class Context {
    /** Addresses then look like those of a process. */
    private static final int FIRST_SLOTS = 0x1000;

    /** The client's side. No call may come back into the context before it returns. */
    public interface Listener {
        /** There is a new completion or event, or a CQ needs the client's count. */
        void onActivity();

        default void onBufferWritten() {}

        /** Completions of this QP that were pushed and not yet polled no longer exist. */
        default void onRetraction(int cq, int qpNumber) {}

        /** A QP has entered an error state, or may be about to. */
        default void onQpError() {}
    }

    final Node node;
    final Arena buffers;
    final Arena rings;
    final Listener listener;

    /** Null unless the driver is a program's own, which then has no use for the two arenas. */
    final @Nullable ForeignMemory foreign;

    final DriverContext forDriver = new ForDriver();

    private final Mailbox<Event> events;
    private final Mailbox<CqEvent> cqEvents;
    private final BufferVerbs bufferVerbs;
    private final KeyVerbs keyVerbs;
    private final CqVerbs cqVerbs;
    private final SrqVerbs srqVerbs;
    private final QpVerbs qpVerbs;
    private final DatagramVerbs datagramVerbs;

    Context(Node node, Quota quota, Listener listener, @Nullable ForeignMemory foreign) {
        this.foreign = foreign;
        this.node = node;
        this.listener = listener;
        this.buffers = new Arena(quota, FIRST_SLOTS + node.random.nextInt(FIRST_SLOTS), listener::onBufferWritten);
        this.rings = new Arena(quota, 1, () -> {});
        this.events = new Mailbox<>(node.incidents, listener::onActivity);
        this.cqEvents = new Mailbox<>(node.incidents, listener::onActivity);
        this.bufferVerbs = new BufferVerbs(buffers, node.bufferNumbers);
        this.keyVerbs = new KeyVerbs(node, foreign == null ? buffers : foreign.data(), foreign == null);
        this.cqVerbs = new CqVerbs(this, node);
        this.srqVerbs = new SrqVerbs(this, node);
        this.qpVerbs = new QpVerbs(this, node);
        this.datagramVerbs = new DatagramVerbs(this, node);
    }

    public Node node() {
        return node;
    }

    public BufferVerbs buffers() {
        return bufferVerbs;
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

    /** Destroys every object, each before those that it uses. */
    public void close() {
        datagramVerbs.close();
        qpVerbs.close();
        srqVerbs.close();
        cqVerbs.close();
        keyVerbs.close();
        bufferVerbs.close();
        rings.close();
        node.onClosed(this);
    }

    private final class ForDriver implements DriverContext {
        @Override
        public Heap rings() {
            return rings;
        }

        @Override
        public AddressSpace buffers() {
            return buffers;
        }

        @Override
        public PortAddress port() {
            return node.port.address();
        }

        @Override
        public int pkey(int index) {
            return Bth.DEFAULT_PARTITION_KEY;
        }

        @Override
        public DriverAh addressHandle(int handle) {
            return datagramVerbs.driverAh(handle);
        }

        @Override
        public boolean isType2Window(int rkey) {
            return node.keys.is(rkey, Key.Kind.WINDOW_2);
        }

        @Override
        public void moveToError(int qpNumber) {
            qpVerbs.get(qpNumber)
                    .modify(QpAttr.newBuilder().setQpState(QpState.QP_STATE_ERR).build());
        }

        @Override
        public IncidentRecord report(int qpNumber, Reason reason) {
            return node.incidents.record(
                    reason.toIncident(IncidentKind.INCIDENT_KIND_COMPLETION).setQpNum(qpNumber));
        }
    }
}
