package io.verbsim.agent.ucma;

import com.google.protobuf.ByteString;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.cm.CmParams;
import io.verbsim.agent.cm.Peer;
import io.verbsim.agent.cm.Route;
import io.verbsim.agent.verbs.Node;
import io.verbsim.wire.Bth;
import io.verbsim.wire.Gid;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.PortAddress;
import java.util.stream.IntStream;

/** Writes the structs that responses are made of. All are little-endian but for what comes from the wire. */
final class Structs {
    static final int MAX_PRIVATE_DATA = 256;

    /** Linux's for RoCE. A QP's ACK timeout is one more, so 537 ms. */
    static final int PACKET_LIFE_TIME = 16;

    private static final int HOP_LIMIT = 64;
    private static final int EXACTLY = 2;
    private static final int RATE_40_GBPS = 7;
    private static final int RATE_56_GBPS = 12;
    private static final int PATH_LENGTH = 64;

    private Structs() {}

    /** An ib_uverbs_ah_attr. It has a GRH if the route has a GID. */
    static void addressVector(ByteBuf out, Route route, int flowLabel, int trafficClass) {
        boolean global = !route.gid().isEmpty();
        gid(out, Gid.parse(route.gid()).orElse(Address.NONE.ip()))
                .writeIntLE(flowLabel)
                .writeByte(0)
                .writeByte(global ? HOP_LIMIT : 0)
                .writeShortLE(global ? trafficClass : 0)
                .writeShortLE(route.lid())
                .writeMediumLE(0)
                .writeBoolean(global)
                .writeShortLE(Node.PORT_NUMBER);
    }

    /** The two ib_user_path_recs of a route, of which the alternate is empty. */
    static void paths(ByteBuf out, PortAddress from, PortAddress to, int mtuCode, int trafficClass) {
        boolean ethernet = from.linkLayer() == LinkLayer.ETHERNET;
        int rawTraffic = 0;
        int flowLabel = 0;
        int reversible = 1;
        int paths = 1;
        int level = 0;
        int preference = 0;
        gid(gid(out, to.gid()), from.gid())
                .writeShort(to.lid())
                .writeShort(from.lid())
                .writeIntLE(rawTraffic)
                .writeInt(flowLabel)
                .writeIntLE(reversible)
                .writeIntLE(mtuCode)
                .writeShort(Bth.DEFAULT_PARTITION_KEY);
        IntStream.of(
                        ethernet ? HOP_LIMIT : 0,
                        trafficClass,
                        paths,
                        level,
                        EXACTLY,
                        EXACTLY,
                        ethernet ? RATE_40_GBPS : RATE_56_GBPS,
                        EXACTLY,
                        PACKET_LIFE_TIME,
                        preference)
                .forEach(out::writeByte);
        out.writeZero(PATH_LENGTH);
    }

    static void noPaths(ByteBuf out) {
        out.writeZero(2 * PATH_LENGTH);
    }

    /** An rdma_ucm_conn_param, as an event has it. */
    static ByteBuf connection(Peer peer) {
        CmParams params = peer.params();
        return privateData(Unpooled.buffer().writeLongLE(peer.qpNumber()), params.privateData())
                .writeBoolean(peer.usesSrq())
                .writeByte(params.responderResources())
                .writeByte(params.initiatorDepth())
                .writeBoolean(params.flowControl())
                .writeByte(params.retryCount())
                .writeByte(params.rnrRetryCount());
    }

    /** An rdma_ucm_ud_param. */
    static ByteBuf datagram(int qpNumber, int qkey, Route route, int trafficClass, ByteString data) {
        ByteBuf out = Unpooled.buffer().writeIntLE(qpNumber).writeIntLE(qkey);
        addressVector(out, route, 0, trafficClass);
        return privateData(out, data);
    }

    /** Either of the two, with only private data in it. */
    static ByteBuf onlyPrivateData(boolean datagram, ByteString data) {
        return datagram
                ? datagram(0, 0, new Route("", 0), 0, data)
                : privateData(Unpooled.buffer().writeLongLE(0), data);
    }

    private static ByteBuf privateData(ByteBuf out, ByteString data) {
        return out.writeBytes(data.toByteArray())
                .writeZero(MAX_PRIVATE_DATA - data.size())
                .writeByte(data.size());
    }

    private static ByteBuf gid(ByteBuf out, Gid gid) {
        return out.writeLong(gid.high()).writeLong(gid.low());
    }
}
