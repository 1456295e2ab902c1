package io.verbsim.agent.uverbs;

import com.google.common.base.Splitter;
import io.netty.buffer.ByteBuf;
import io.verbsim.agent.device.adapter.UserAbi;
import io.verbsim.v1.DeviceAttr;
import io.verbsim.v1.IbPortState;
import io.verbsim.v1.PortAttr;
import io.verbsim.v1.PortLinkLayer;

/** Writes what {@code ibv_query_device} and {@code ibv_query_port} return. */
final class Queries {
    private static final int PORT_ACTIVE_EVENT = 1 << 10;
    private static final int SYS_IMAGE_GUID = 1 << 11;
    private static final int RC_RNR_NAK_GEN = 1 << 12;
    private static final int MEM_WINDOW = 1 << 17;
    private static final int MEM_MGT_EXTENSIONS = 1 << 21;
    private static final int MEM_WINDOW_TYPE_2B = 1 << 24;
    private static final int CAPABILITIES =
            PORT_ACTIVE_EVENT | SYS_IMAGE_GUID | RC_RNR_NAK_GEN | MEM_WINDOW | MEM_MGT_EXTENSIONS | MEM_WINDOW_TYPE_2B;
    private static final int ATOMIC_HCA = 1;
    private static final int ODP_CAPS_LENGTH = 24;
    private static final int RSS_AND_TAG_MATCHING_LENGTH = 48;
    private static final int MAX_MODERATION = 0xffff;
    private static final long CLOCK_KHZ = 1_000_000;

    /** The entries after the port's own are empty, as most of a card's are. */
    static final int GID_TABLE_LENGTH = 8;

    private static final int CM_SUPPORTED = 1 << 16;
    private static final int IP_BASED_GIDS = 1 << 26;
    private static final int GRH_REQUIRED = 1;
    private static final int ONE_LANE = 1;
    private static final int WIDTH_4X = 2;
    private static final int SPEED_10_GBPS = 4;
    private static final int SPEED_14_GBPS = 16;
    private static final int POLLING = 2;
    private static final int LINK_UP = 5;

    private Queries() {}

    static void device(DeviceAttr device, Command command) {
        long firmware = Splitter.on('.')
                .splitToStream(device.getFwVer())
                .mapToLong(Long::parseLong)
                .reduce(0, (high, low) -> high << Short.SIZE | low);
        int none = 0;
        command.response
                .writeLongLE(firmware)
                .writeLong(device.getNodeGuid())
                .writeLong(device.getNodeGuid())
                .writeLongLE(device.getMaxMrSize())
                .writeLongLE(device.getPageSizeCap());
        command.add(device.getVendorId(), device.getVendorPartId(), device.getHwVer())
                .add(device.getMaxQp(), device.getMaxQpWr(), CAPABILITIES, device.getMaxSge(), device.getMaxSgeRd())
                .add(device.getMaxCq(), device.getMaxCqe(), device.getMaxMr(), device.getMaxPd())
                .add(device.getMaxQpRdAtom(), none, device.getMaxQpRdAtom() * device.getMaxQp())
                .add(device.getMaxQpInitRdAtom(), none, ATOMIC_HCA, none, none, device.getMaxMw(), none, none)
                .add(device.getMaxMcastGrp(), device.getMaxMcastQpAttach())
                .add(device.getMaxMcastGrp() * device.getMaxMcastQpAttach(), device.getMaxAh(), none, none)
                .add(device.getMaxSrq(), device.getMaxSrqWr(), device.getMaxSrqSge());
        command.response
                .writeShortLE(device.getMaxPkeys())
                .writeByte(device.getLocalCaAckDelay())
                .writeByte(device.getPhysPortCnt())
                .writeIntLE(none);
    }

    /** The struct has grown over the years, so the response says how much of it is filled in. */
    static void deviceExtended(DeviceAttr device, UserAbi abi, Command command) {
        device(device, command);
        ByteBuf response = command.response.writeIntLE(0);
        int lengthField = response.writerIndex();
        response.writeIntLE(0)
                .writeZero(ODP_CAPS_LENGTH)
                .writeLongLE(abi.timestampMask())
                .writeLongLE(abi.timestampMask() == 0 ? 0 : CLOCK_KHZ)
                .writeLongLE(CAPABILITIES)
                .writeZero(RSS_AND_TAG_MATCHING_LENGTH)
                .writeShortLE(MAX_MODERATION)
                .writeShortLE(MAX_MODERATION)
                .writeIntLE(0);
        response.writerIndex(Math.min(response.writerIndex(), command.room))
                .setIntLE(lengthField, response.writerIndex());
    }

    static int portCapabilities(boolean ethernet) {
        return CM_SUPPORTED | (ethernet ? IP_BASED_GIDS : 0);
    }

    /** The width and speed are the card's own, whatever the rate of its simulated link. */
    static void port(PortAttr port, Command command) {
        boolean ethernet = port.getLinkLayer() == PortLinkLayer.PORT_LINK_LAYER_ETHERNET;
        int none = 0;
        command.add(portCapabilities(ethernet), port.getMaxMsgSz(), none, none, GID_TABLE_LENGTH);
        command.response
                .writeShortLE(port.getPkeysCount())
                .writeShortLE(port.getLid())
                .writeShortLE(none)
                .writeByte(port.getStateValue())
                .writeByte(port.getMaxMtuValue())
                .writeByte(port.getActiveMtuValue())
                .writeByte(none)
                .writeByte(ONE_LANE)
                .writeMedium(none)
                .writeByte(WIDTH_4X)
                .writeByte(ethernet ? SPEED_10_GBPS : SPEED_14_GBPS)
                .writeByte(port.getState() == IbPortState.IB_PORT_STATE_ACTIVE ? LINK_UP : POLLING)
                .writeByte(port.getLinkLayerValue())
                .writeByte(ethernet ? GRH_REQUIRED : 0)
                .writeByte(none);
    }
}
