package io.verbsim.agent.transport.ib;

import com.google.common.collect.Sets;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.table.NumberMap;
import io.verbsim.agent.transport.Port;
import io.verbsim.agent.transport.PortSetup;
import io.verbsim.agent.transport.Stat;
import io.verbsim.agent.transport.TransportCause;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.WrOpcode;
import io.verbsim.wire.AddressVector;
import io.verbsim.wire.Bth;
import io.verbsim.wire.Defect;
import io.verbsim.wire.Frame;
import io.verbsim.wire.FrameWriter;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.Opcode;
import io.verbsim.wire.PortAddress;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The InfiniBand transports' side of a port. It checks arriving packets and hands them to their QPs. */
public final class IbPort {
    /** How much all RC QPs together may have unacknowledged before each is held to one packet. */
    static final long BUDGET_BYTES = 4 << 20;

    private static final int PARTITION_MASK = 0x7fff;

    private final Port physical;
    private final String deviceName;
    private final Set<WrOpcode> operations;
    private final NumberMap<IbQp> qps = new NumberMap<>();
    private final MulticastGroups groups = new MulticastGroups();

    private final Frame arrived = new Frame();
    private final ByteBuf word = Unpooled.buffer(Long.BYTES);
    private PortAddress address;
    private FrameWriter writer;
    private long bytesInFlight;

    public IbPort(Port physical, String deviceName, List<WrOpcode> operations) {
        this.deviceName = deviceName;
        this.operations = Sets.immutableEnumSet(operations);
        this.physical = physical;
        this.address = physical.address();
        this.writer = new FrameWriter(address);
        physical.serveInfiniband(this::onFrame);
    }

    public MulticastGroups groups() {
        return groups;
    }

    Port physical() {
        return physical;
    }

    /** A device carries out for its peers only what it can ask of them. */
    void checkDeviceHas(Opcode request) {
        if (!operations.contains(Operations.posted(request))) {
            throw Rejection.invalid(
                    TransportCause.OPERATION_NOT_FOR_DEVICE, "%s has no %s", deviceName, Operations.name(request));
        }
    }

    PortSetup setup() {
        return physical.setup();
    }

    void add(IbQp qp) {
        qps.put(qp.number(), qp);
    }

    void remove(IbQp qp) {
        qps.remove(qp.number());
    }

    /** Scratch space for the value of an atomic. */
    ByteBuf word() {
        return word;
    }

    boolean overBudget() {
        return bytesInFlight >= BUDGET_BYTES;
    }

    long bytesInFlight() {
        return bytesInFlight;
    }

    void addInFlight(long bytes) {
        bytesInFlight += bytes;
    }

    /** Lends the buffer in which the next frame is built, from its writer index on. */
    ByteBuf frameBuffer(int payloadLength) {
        return physical.begin(payloadLength + Frame.MAX_OVERHEAD);
    }

    Frame begin(AddressVector to, int sourceQp, int destinationQp, Opcode opcode, int payloadLength) {
        if (!address.equals(physical.address())) {
            address = physical.address();
            writer = new FrameWriter(address);
        }
        ByteBuf buffer = frameBuffer(payloadLength);
        return writer.begin(buffer, buffer.writerIndex(), to, sourceQp, destinationQp, opcode, payloadLength);
    }

    void send(Frame frame) {
        physical.commit(frame.seal());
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
        setup().incidents().record(Routes.withPeer(incident, Routes.replyTo(frame)));
    }

    void count(Stat stat) {
        physical.stats().count(stat);
    }

    void discard(TransportCause cause) {
        physical.discard(cause);
    }

    private void onFrame(ByteBuf buffer, int offset, int length) {
        Frame frame = arrived;
        Defect defect = frame.parse(physical.address().linkLayer(), buffer, offset, length);
        defect = defect != null ? defect : frame.verify();
        if (defect != null) {
            physical.drop(defect, length);
            return;
        }
        Reason misdelivery = misdelivery(frame);
        IbQp qp = qps.find(frame.bth().destinationQp());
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

    private @Nullable Reason misdelivery(Frame frame) {
        if (frame.bth().destinationQp() != Bth.MULTICAST_QP && !Routes.isFor(frame, physical.address())) {
            return physical.wrongDestination(Routes.destination(frame));
        }
        if ((frame.bth().partitionKey() & PARTITION_MASK) != PARTITION_MASK) {
            return Reason.of(
                    TransportCause.WRONG_PKEY,
                    "P_Key 0x%x is not in the port's table",
                    frame.bth().partitionKey());
        }
        return frame.linkLayer() == LinkLayer.ETHERNET ? physical.wrongVlan(frame.ethernet()) : null;
    }
}
