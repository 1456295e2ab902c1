package io.verbsim.agent.transport.ib;

import com.google.common.collect.MapMaker;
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
import io.verbsim.v1.WcStatus;
import io.verbsim.v1.WrOpcode;
import io.verbsim.wire.AddressVector;
import io.verbsim.wire.Bth;
import io.verbsim.wire.Cnp;
import io.verbsim.wire.Defect;
import io.verbsim.wire.Destinations;
import io.verbsim.wire.Frame;
import io.verbsim.wire.FrameWriter;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.Opcode;
import io.verbsim.wire.PortAddress;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The InfiniBand transports' side of a port. It checks arriving packets and hands them to their QPs. */
public final class IbPort implements Port.Protocol {
    private static final int PARTITION_MASK = 0x7fff;

    final Port physical;
    final PortSetup setup;
    final String deviceName;
    final Set<WrOpcode> operations;
    final WcStatus shortReceive;
    final NumberMap<IbQp> qps = new NumberMap<>();
    final RequestRing.Pool requests = new RequestRing.Pool();

    /** Scratch space for the value of an atomic. */
    final ByteBuf word = Unpooled.buffer(Long.BYTES);

    boolean acknowledgeEach;

    private final MulticastGroups groups = new MulticastGroups();

    private final Frame arrived;
    private final Frame leaving;
    private final Map<Integer, SendWindow.Budget> budgets =
            new MapMaker().concurrencyLevel(1).weakValues().makeMap();
    private PortAddress address;
    private FrameWriter writer;

    /** The views of the frame that has arrived and of the one being built. Ports that never call each other may share them. */
    public record Views(Frame arrived, Frame leaving) {
        public Views() {
            this(new Frame(), new Frame());
        }
    }

    public IbPort(Port physical, String deviceName, List<WrOpcode> operations, WcStatus shortReceive, Views views) {
        arrived = views.arrived;
        leaving = views.leaving;
        this.shortReceive = shortReceive;
        this.deviceName = deviceName;
        this.operations = Sets.immutableEnumSet(operations);
        this.physical = physical;
        this.setup = physical.setup();
        this.address = physical.address();
        this.writer = new FrameWriter(address, leaving);
        physical.serveInfiniband(this);
    }

    /** Otherwise one acknowledge stands for all the messages of a batch. */
    public void acknowledgeEach(boolean on) {
        acknowledgeEach = on;
    }

    public MulticastGroups groups() {
        return groups;
    }

    SendWindow.Budget budget(AddressVector path) {
        return budgets.computeIfAbsent(
                Destinations.of(physical.address().linkLayer(), path), unused -> new SendWindow.Budget());
    }

    /** Lends the buffer in which the next frame is built, from its writer index on. */
    ByteBuf frameBuffer(int payloadLength) {
        return physical.begin(payloadLength + Frame.MAX_OVERHEAD);
    }

    Frame begin(AddressVector to, int sourceQp, int destinationQp, Opcode opcode, int payloadLength) {
        if (!physical.address().equals(address)) {
            address = physical.address();
            writer = new FrameWriter(address, leaving);
        }
        ByteBuf buffer = frameBuffer(payloadLength);
        return writer.begin(buffer, buffer.writerIndex(), to, sourceQp, destinationQp, opcode, payloadLength);
    }

    void send(Frame frame) {
        physical.commit(physical.carriesPayloads() ? frame.seal() : frame.length());
    }

    /** Drops an arrived packet, and records why. */
    void drop(Frame frame, Reason reason) {
        IncidentRecord.Builder incident = reason.toIncident(IncidentKind.INCIDENT_KIND_DROP)
                .setService(frame.opcode().service().name())
                .setQpNum(frame.bth().destinationQp())
                .setPsn(frame.bth().psn())
                .setOperation(Operations.name(frame.opcode()));
        if (frame.opcode().service() == Opcode.Service.UD) {
            incident.setPeerQpNum(frame.deth().sourceQp());
        }
        setup.incidents().record(Routes.withPeer(incident, Routes.replyTo(frame)));
    }

    @Override
    public @Nullable IbQp responder(ByteBuf buffer, int offset, int length) {
        boolean parsed = arrived.parse(physical.address().linkLayer(), buffer, offset, length) == null;
        IbQp qp = parsed ? qps.find(arrived.bth().destinationQp()) : null;
        return qp != null && qp.refusal(arrived) == null ? qp : null;
    }

    @Override
    public void onFrame(ByteBuf buffer, int offset, int length) {
        Frame frame = arrived;
        Defect defect = frame.parse(physical.address().linkLayer(), buffer, offset, length);
        boolean cnp = Cnp.matches(frame, defect);
        if (defect == null || cnp) {
            defect = physical.carriesPayloads() ? frame.verify() : null;
        }
        if (defect != null) {
            physical.drop(defect, length);
            return;
        }
        Reason wrongPort = wrongPort(frame);
        int number = frame.bth().destinationQp();
        IbQp qp = qps.find(number);
        if (cnp) {
            physical.stats()
                    .count(wrongPort == null && qp != null && qp.onCnp() ? Stat.RP_CNP_HANDLED : Stat.RP_CNP_IGNORED);
        } else if (wrongPort != null) {
            drop(frame, wrongPort);
        } else if (number == Bth.MULTICAST_QP) {
            List<IbQp> members = groups.members(Routes.destination(frame));
            members.forEach(member -> member.onMulticast(frame));
            if (members.isEmpty()) {
                physical.discard(TransportCause.UNKNOWN_QP);
            }
        } else if (qp == null) {
            drop(frame, noSuchQp(number));
        } else {
            qp.onPacket(frame);
        }
    }

    static Reason noSuchQp(int number) {
        return Reason.of(TransportCause.UNKNOWN_QP, "there is no QP %d", number);
    }

    private @Nullable Reason wrongPort(Frame frame) {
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
