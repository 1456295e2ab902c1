package io.verbsim.agent.verbs;

import com.google.protobuf.ByteString;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.AhAttr;
import io.verbsim.v1.Wc;
import io.verbsim.v1.WcFlag;
import io.verbsim.v1.WcOpcode;
import io.verbsim.v1.WcStatus;
import io.verbsim.wire.AddressVector;
import io.verbsim.wire.Gid;
import io.verbsim.wire.Grh;
import io.verbsim.wire.Ipv4;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.Lrh;
import io.verbsim.wire.Mac;
import io.verbsim.wire.PortAddress;

/** From the address that an application gives to the one that goes into frames. */
final class Paths {
    private static final int DEFAULT_HOP_LIMIT = 64;
    private static final int MAX_BYTE = 0xff;

    private Paths() {}

    static AddressVector resolve(AhAttr attr, PortAddress port) {
        boolean ethernet = port.linkLayer() == LinkLayer.ETHERNET;
        AddressVector path = new AddressVector();
        path.sourceGidIndex = Checks.atMost("sgid_index", attr.getSgidIndex(), gidCount(port) - 1);
        path.trafficClass = Checks.atMost("traffic_class", attr.getTrafficClass(), MAX_BYTE);
        path.flowLabel = Checks.atMost("flow_label", attr.getFlowLabel(), Grh.MAX_FLOW_LABEL);
        path.serviceLevel = Checks.atMost("sl", attr.getSl(), ethernet ? 7 : 15);
        if (!attr.getDgid().isEmpty()) {
            path.gid(gid(attr.getDgid(), port));
            path.hopLimit = attr.getHopLimit() == 0
                    ? DEFAULT_HOP_LIMIT
                    : Checks.atMost("hop_limit", attr.getHopLimit(), MAX_BYTE);
        } else if (ethernet) {
            throw attr.getDlid() == 0
                    ? Refused.invalid(
                            VerbsCause.BAD_VALUE,
                            "an address on Ethernet needs a GRH: a dgid, and in libibverbs is_global set")
                    : otherLinkLayer("with no GRH (is_global), LID " + attr.getDlid(), port);
        }
        if (ethernet) {
            path.mac = Mac.ofIpv4(path.gid().ipv4());
            path.vlan = port.vlan();
        } else if (attr.getDlid() == 0 && path.gid().isMulticast()) {
            path.lid = Lrh.FIRST_MULTICAST_LID;
        } else {
            path.lid = Checks.inRange("dlid", attr.getDlid(), 1, Lrh.PERMISSIVE_LID - 1);
        }
        return path;
    }

    /** Each entry of the table is the port's one GID. Programs that were written for RoCE cards often name index 1 or 2. */
    static int gidCount(PortAddress port) {
        return port.linkLayer() == LinkLayer.ETHERNET ? 3 : 1;
    }

    /** Reads a GID of the port's own link layer. */
    static Gid gid(String text, PortAddress port) {
        Gid gid = Gid.parse(text)
                .orElseThrow(() -> Refused.invalid(
                        VerbsCause.BAD_VALUE, "%s is not a GID such as %s", Checks.quoted(text), port.gid()));
        if (gid.high() == 0 && gid.low() == 0 && port.linkLayer() == LinkLayer.ETHERNET) {
            throw Refused.invalid(
                    VerbsCause.BAD_VALUE,
                    "the dgid is all zeros, and on RoCE must be the peer's GID from ibv_query_gid");
        }
        if (gid.isIpv4() != (port.linkLayer() == LinkLayer.ETHERNET)) {
            throw otherLinkLayer("GID " + gid, port);
        }
        return gid;
    }

    static boolean isMulticast(AddressVector path) {
        return path.gid().isMulticast() || Lrh.isMulticast(path.lid);
    }

    /** The way back to the sender of a datagram. */
    static AhAttr toSender(Wc completion, ByteString routeHeader, PortAddress port) {
        if (completion.getStatus() != WcStatus.WC_STATUS_SUCCESS || completion.getOpcode() != WcOpcode.WC_OPCODE_RECV) {
            throw Refused.invalid(VerbsCause.BAD_VALUE, "only a successful receive tells who sent a datagram");
        }
        AhAttr.Builder attr = AhAttr.newBuilder().setDlid(completion.getSlid()).setSl(completion.getSl());
        if ((completion.getWcFlags() & WcFlag.WC_FLAG_GRH_VALUE) == 0) {
            return attr.build();
        }
        Checks.inRange("the length of grh", routeHeader.size(), Grh.LENGTH, Grh.LENGTH);
        ByteBuf bytes = Unpooled.wrappedBuffer(routeHeader.asReadOnlyByteBuffer());
        Ipv4 ip = new Ipv4();
        Grh grh = new Grh();
        ip.wrap(bytes, Grh.LENGTH - Ipv4.LENGTH);
        grh.wrap(bytes, 0);
        if (port.linkLayer() == LinkLayer.ETHERNET
                && ip.versionAndLength() == Ipv4.VERSION_4_NO_OPTIONS
                && ip.checksumIsValid()) {
            attr.setDgid(Gid.ofIpv4(ip.source()).toString()).setTrafficClass(ip.typeOfService());
        } else if (port.linkLayer() == LinkLayer.INFINIBAND && grh.version() == Grh.VERSION) {
            attr.setDgid(new Gid(grh.sourceHigh(), grh.sourceLow()).toString())
                    .setTrafficClass(grh.trafficClass())
                    .setFlowLabel(grh.flowLabel());
        } else {
            throw Refused.invalid(VerbsCause.BAD_VALUE, "the 40 bytes are not the route header of a datagram");
        }
        return attr.setHopLimit(MAX_BYTE).build();
    }

    private static Refused otherLinkLayer(String address, PortAddress port) {
        boolean ethernet = port.linkLayer() == LinkLayer.ETHERNET;
        return Refused.invalid(
                VerbsCause.WRONG_LINK_LAYER,
                "%s is %s address, but this port is on %s, and frames do not cross between link layers",
                address,
                ethernet ? "an InfiniBand" : "a RoCE",
                ethernet ? "Ethernet" : "InfiniBand");
    }
}
