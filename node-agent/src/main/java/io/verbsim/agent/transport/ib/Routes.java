package io.verbsim.agent.transport.ib;

import io.verbsim.v1.IncidentRecord;
import io.verbsim.wire.AddressVector;
import io.verbsim.wire.Frame;
import io.verbsim.wire.Gid;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.PortAddress;

/** Reads the addresses of an arrived frame, whichever link layer it has. */
final class Routes {
    private Routes() {}

    static boolean isFor(Frame frame, PortAddress port) {
        if (frame.linkLayer() == LinkLayer.ETHERNET) {
            return frame.ip().destination() == port.ipv4();
        }
        return frame.lrh().destination() == port.lid()
                && (!frame.hasGrh()
                        || (frame.grh().destinationHigh() == port.gid().high()
                                && frame.grh().destinationLow() == port.gid().low()));
    }

    static boolean isFrom(Frame frame, AddressVector peer) {
        return frame.linkLayer() == LinkLayer.ETHERNET
                ? frame.ip().source() == (int) peer.gidLow
                : frame.lrh().source() == peer.lid;
    }

    static boolean isFrom(Frame frame, PortAddress port) {
        return frame.linkLayer() == LinkLayer.ETHERNET
                ? frame.ip().source() == port.ipv4()
                : frame.lrh().source() == port.lid();
    }

    /** The zero GID if the frame has none. */
    static Gid destination(Frame frame) {
        if (frame.linkLayer() == LinkLayer.ETHERNET) {
            return Gid.ofIpv4(frame.ip().destination());
        }
        return frame.hasGrh()
                ? new Gid(frame.grh().destinationHigh(), frame.grh().destinationLow())
                : new Gid(0, 0);
    }

    /** The sender's GID and LID, as far as the frame has them. */
    static AddressVector replyTo(Frame frame) {
        AddressVector sender = new AddressVector();
        if (frame.linkLayer() == LinkLayer.ETHERNET) {
            sender.gid(Gid.ofIpv4(frame.ip().source()));
        } else {
            sender.lid = frame.lrh().source();
            if (frame.hasGrh()) {
                sender.gid(new Gid(frame.grh().sourceHigh(), frame.grh().sourceLow()));
            }
        }
        return sender;
    }

    static IncidentRecord.Builder withPeer(IncidentRecord.Builder incident, AddressVector peer) {
        return incident.setPeerGid(peer.global ? peer.gid().toString() : "").setPeerLid(peer.lid);
    }

    static String describe(AddressVector peer) {
        return peer.global ? peer.gid().toString() : "LID " + peer.lid;
    }
}
