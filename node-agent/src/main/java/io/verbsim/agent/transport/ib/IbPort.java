package io.verbsim.agent.transport.ib;

import io.micrometer.core.instrument.Counter;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.util.collection.IntObjectHashMap;
import io.netty.util.collection.IntObjectMap;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.link.FrameReceiver;
import io.verbsim.runtime.link.Link;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.wire.AddressVector;
import io.verbsim.wire.Bth;
import io.verbsim.wire.Defect;
import io.verbsim.wire.Frame;
import io.verbsim.wire.FrameWriter;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.Opcode;
import io.verbsim.wire.PortAddress;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A node's port. It checks arriving frames and hands them to their QPs, and gives the QPs turns at the link. */
public final class IbPort implements FrameReceiver {
    /** The largest payload of a packet. */
    public static final int MTU = 4096;

    /** How much all RC QPs together may have unacknowledged before each is held to one packet. */
    private static final long BUDGET_BYTES = 4 << 20;

    /** How many turns are given before the thread attends to other work. */
    private static final int TURNS_PER_TASK = 64;

    private static final int PARTITION_MASK = 0x7fff;

    private final PortSetup setup;
    private final IntObjectMap<IbQp> qps = new IntObjectHashMap<>();
    private final MulticastGroups groups = new MulticastGroups();
    private final Deque<IbQp> waiting = new ArrayDeque<>();
    private final Map<TransportCause, Counter> discards = new EnumMap<>(TransportCause.class);
    private final Runnable giveTurns = this::giveTurns;
    private final Frame arrived = new Frame();
    private final ByteBuf word = Unpooled.buffer(Long.BYTES);
    private PortAddress address;
    private FrameWriter writer;
    private @Nullable Link link;
    private boolean turnsScheduled;
    private long bytesInFlight;
    private long batch;

    /** Where frames are built while there is no link, so that timers and retries run as on a dead cable. */
    private final ByteBuf nowhere = Unpooled.buffer(0);

    public IbPort(PortSetup setup, PortAddress address) {
        this.setup = setup;
        this.address = address;
        this.writer = new FrameWriter(address);
    }

    public void linkUp(PortAddress address, Link link) {
        this.address = address;
        this.writer = new FrameWriter(address);
        this.link = link;
        onWritable();
    }

    public boolean isUp() {
        return link != null;
    }

    public PortAddress address() {
        return address;
    }

    public MulticastGroups groups() {
        return groups;
    }

    @Override
    public void onFrame(ByteBuf buffer, int offset, int length) {
        Frame frame = arrived;
        Defect defect = frame.parse(address.linkLayer(), buffer, offset, length);
        defect = defect != null ? defect : frame.verify();
        if (defect != null) {
            setup.incidents()
                    .record(Reason.of(
                                    TransportCause.BAD_FRAME,
                                    "a frame of %d bytes was dropped: %s",
                                    length,
                                    defect.clause())
                            .toIncident(IncidentKind.INCIDENT_KIND_DROP));
            return;
        }
        Reason misdelivery = misdelivery(frame);
        IbQp qp = qps.get(frame.bth().destinationQp());
        if (misdelivery != null) {
            drop(frame, misdelivery);
        } else if (frame.bth().destinationQp() == Bth.MULTICAST_QP) {
            List<IbQp> members = groups.members(Routes.destination(frame));
            members.forEach(member -> member.onPacket(frame));
            if (members.isEmpty()) {
                discard(TransportCause.UNKNOWN_QP);
            }
        } else if (qp == null) {
            drop(
                    frame,
                    Reason.of(
                            TransportCause.UNKNOWN_QP,
                            "there is no QP %d",
                            frame.bth().destinationQp()));
        } else {
            qp.onPacket(frame);
        }
    }

    @Override
    public void onBatchEnd() {
        batch++;
        takeTurns();
    }

    @Override
    public void onWritable() {
        scheduleTurns();
    }

    @Override
    public void onClosed() {
        link = null;
        scheduleTurns();
    }

    PortSetup setup() {
        return setup;
    }

    void add(IbQp qp) {
        qps.put(qp.number(), qp);
    }

    void remove(IbQp qp) {
        qps.remove(qp.number());
    }

    /** Counts the groups of frames that arrived together. No frame can be an answer to one sent during its group. */
    long batch() {
        return batch;
    }

    /** Scratch space for the value of an atomic. */
    ByteBuf word() {
        return word;
    }

    boolean writable() {
        return link == null || link.writable();
    }

    boolean overBudget() {
        return bytesInFlight >= BUDGET_BYTES;
    }

    void addInFlight(long bytes) {
        bytesInFlight += bytes;
    }

    /** Queues the QP for a turn. */
    void wake(IbQp qp) {
        if (!qp.awaitsTurn) {
            qp.awaitsTurn = true;
            waiting.add(qp);
            scheduleTurns();
        }
    }

    /** Lends the buffer in which the next frame is built, from its writer index on. */
    ByteBuf frameBuffer(int payloadLength) {
        int maxLength = payloadLength + Frame.MAX_OVERHEAD;
        return link == null ? nowhere.ensureWritable(maxLength) : link.begin(maxLength);
    }

    Frame begin(AddressVector to, int sourceQp, int destinationQp, Opcode opcode, int payloadLength) {
        ByteBuf buffer = frameBuffer(payloadLength);
        return writer.begin(buffer, buffer.writerIndex(), to, sourceQp, destinationQp, opcode, payloadLength);
    }

    void send(Frame frame) {
        if (link == null) {
            discard(TransportCause.NO_LINK);
        } else {
            link.commit(frame.seal());
        }
    }

    /** Drops an arrived packet, and records why. */
    void drop(Frame frame, Reason reason) {
        IncidentRecord.Builder incident = reason.toIncident(IncidentKind.INCIDENT_KIND_DROP)
                .setQpNum(frame.bth().destinationQp())
                .setPsn(frame.bth().psn())
                .setOperation(Operations.name(frame.opcode()));
        if (frame.opcode().service() == Opcode.Service.UD) {
            incident.setPeerQpNum(frame.deth().sourceQp());
        }
        setup.incidents().record(Routes.withPeer(incident, Routes.replyTo(frame)));
    }

    /** Drops a packet that is no news: one of a run whose first was recorded, or a repeat. It is only counted. */
    void discard(TransportCause cause) {
        discards.computeIfAbsent(cause, this::discardCounter).increment();
    }

    private Counter discardCounter(TransportCause cause) {
        return Counter.builder("verbsim.packets.discarded")
                .description("Packets dropped without an incident of their own")
                .tag("cause", cause.name())
                .register(setup.meters());
    }

    private @Nullable Reason misdelivery(Frame frame) {
        if (frame.bth().destinationQp() != Bth.MULTICAST_QP && !Routes.isFor(frame, address)) {
            return Reason.of(
                    TransportCause.WRONG_DESTINATION,
                    "the packet is for %s, but this port is %s",
                    Routes.destination(frame),
                    address.gid());
        }
        if (frame.linkLayer() == LinkLayer.ETHERNET && frame.ethernet().vlan() != address.vlan()) {
            return Reason.of(
                    TransportCause.WRONG_VLAN,
                    "the frame has VLAN id %d, but this port has %d",
                    frame.ethernet().vlan(),
                    address.vlan());
        }
        if ((frame.bth().partitionKey() & PARTITION_MASK) != PARTITION_MASK) {
            return Reason.of(
                    TransportCause.WRONG_PKEY,
                    "P_Key 0x%x is not in the port's table",
                    frame.bth().partitionKey());
        }
        return null;
    }

    private void scheduleTurns() {
        if (!turnsScheduled && !waiting.isEmpty()) {
            turnsScheduled = true;
            setup.scheduler().execute(giveTurns);
        }
    }

    private void giveTurns() {
        turnsScheduled = false;
        takeTurns();
    }

    private void takeTurns() {
        for (int turn = 0; turn < TURNS_PER_TASK && writable() && !waiting.isEmpty(); turn++) {
            IbQp qp = waiting.remove();
            qp.awaitsTurn = false;
            if (qp.takeTurn()) {
                wake(qp);
            }
        }
        if (writable()) {
            scheduleTurns();
        }
    }
}
