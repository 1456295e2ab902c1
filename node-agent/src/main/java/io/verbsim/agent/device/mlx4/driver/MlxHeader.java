package io.verbsim.agent.device.mlx4.driver;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.device.driver.DriverContext;
import io.verbsim.agent.device.driver.WorkRequests;
import io.verbsim.agent.device.format.Sizes;
import io.verbsim.agent.device.mlx4.format.Mlx4Ah;
import io.verbsim.agent.device.mlx4.format.WqeOpcode;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpState;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.WrFlag;
import io.verbsim.wire.AddressVector;
import io.verbsim.wire.Bth;
import io.verbsim.wire.Deth;
import io.verbsim.wire.Ethernet;
import io.verbsim.wire.Frame;
import io.verbsim.wire.FrameWriter;
import io.verbsim.wire.Grh;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.Lrh;
import io.verbsim.wire.Opcode;
import io.verbsim.wire.PortAddress;
import io.verbsim.wire.Psn;

/** Builds the packet headers of QP 0 or QP 1, for which the driver does the work of the UD transport. */
final class MlxHeader {
    private static final int MANAGEMENT_LANE = 15;

    private final DriverContext context;
    private final int qpNumber;
    private final FrameWriter frames;
    private final ByteBuf bytes = Unpooled.wrappedBuffer(new byte[Frame.MAX_OVERHEAD]);
    private final Ethernet ethernet = new Ethernet();
    private final Grh grh = new Grh();
    private final Bth bth = new Bth();
    private final Deth deth = new Deth();
    private int psn;
    private int qkey;
    private int pkeyIndex;

    MlxHeader(DriverContext context, int qpNumber) {
        this.context = context;
        this.qpNumber = qpNumber;
        this.frames = new FrameWriter(context.port());
    }

    void onModified(QpState from, QpAttr now) {
        qkey = now.getQkey();
        pkeyIndex = now.getPkeyIndex();
        if (from == QpState.QP_STATE_RTR) {
            psn = now.getSqPsn();
        }
    }

    /** Adds the headers inline, and their route to the control segment. */
    void addTo(WqeDraft draft, Mlx4Ah ah, WqeOpcode opcode, SendWr request) {
        AddressVector to = ah.destination();
        PortAddress port = context.port();
        Opcode wireOpcode = opcode.hasImmediate() ? Opcode.UD_SEND_ONLY_WITH_IMMEDIATE : Opcode.UD_SEND_ONLY;
        int payload = (int) WorkRequests.length(request);
        int bthOffset;
        if (port.linkLayer() == LinkLayer.INFINIBAND) {
            draft.mlxControl().routeInfiniband(to.lid, to.serviceLevel, qpNumber == 0);
            bthOffset = writeInfiniband(to, payload);
        } else {
            draft.mlxControl().routeEthernet(to.serviceLevel, to.mac == port.mac());
            bthOffset = to.gid().isIpv4()
                    ? writeRoceV2(to, request.getRemoteQpn(), wireOpcode, payload)
                    : writeRoceV1(to, payload);
        }

        int trailer = bthOffset + Bth.LENGTH + Deth.LENGTH;
        bytes.setZero(bthOffset, trailer - bthOffset).setInt(trailer, request.getImmData());
        bth.wrap(bytes, bthOffset);
        bth.opcode(wireOpcode.code())
                .solicited(WorkRequests.has(request, WrFlag.WR_FLAG_SOLICITED))
                .padCount(-payload & 3)
                .partitionKey(context.pkey(pkeyIndex))
                .destinationQp(request.getRemoteQpn())
                .psn(psn);
        deth.wrap(bytes, bthOffset + Bth.LENGTH);
        deth.qkey(request.getRemoteQkey() < 0 ? qkey : request.getRemoteQkey()).sourceQp(qpNumber);
        draft.addInline(bytes, bthOffset + Bth.LENGTH + wireOpcode.extensionsLength());
    }

    /** The packet last built is going out. */
    void advance() {
        psn = Psn.wrap(psn + 1L);
    }

    /**
     * Returns the offset of the BTH. The port adds its own LID to the path bits. As in the kernel driver, the lengths
     * leave out any immediate.
     */
    private int writeInfiniband(AddressVector to, int payload) {
        Frame frame = frames.begin(bytes, 0, to, qpNumber, 0, Opcode.UD_SEND_ONLY, payload);
        frame.lrh()
                .virtualLane(qpNumber == 0 ? MANAGEMENT_LANE : 0)
                .source(to.lid == Lrh.PERMISSIVE_LID ? to.lid : to.sourcePathBits);
        return frame.bth().offset();
    }

    private int writeRoceV2(AddressVector to, int remoteQp, Opcode opcode, int payload) {
        Frame frame = frames.begin(bytes, 0, to, qpNumber, remoteQp, opcode, payload);
        frame.ip().updateChecksum();
        return frame.bth().offset();
    }

    /** An InfiniBand packet with a GRH, and an Ethernet header in place of the LRH. */
    private int writeRoceV1(AddressVector to, int payload) {
        PortAddress port = context.port();
        ethernet.wrap(bytes, 0);
        ethernet.write(to.mac, port.mac(), to.vlan, to.serviceLevel, Ethernet.TYPE_ROCE_V1);
        grh.wrap(bytes, ethernet.length());
        grh.flow(to.trafficClass, to.flowLabel)
                .payloadLength(Bth.LENGTH + Deth.LENGTH + Sizes.align(payload, Integer.BYTES) + Frame.ICRC_LENGTH)
                .nextHeader(Grh.NEXT_BTH)
                .hopLimit(to.hopLimit)
                .sourceHigh(port.gid().high())
                .sourceLow(port.gid().low())
                .destinationHigh(to.gidHigh)
                .destinationLow(to.gidLow);
        return grh.offset() + Grh.LENGTH;
    }
}
