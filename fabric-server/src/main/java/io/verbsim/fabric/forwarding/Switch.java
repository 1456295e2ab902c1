package io.verbsim.fabric.forwarding;

import io.netty.buffer.ByteBuf;
import io.verbsim.fabric.membership.Directory;
import io.verbsim.fabric.membership.Node;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.runtime.link.Link;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.wire.Ethernet;
import io.verbsim.wire.Gid;
import io.verbsim.wire.Grh;
import io.verbsim.wire.Ipv4;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.Lrh;
import io.verbsim.wire.Mac;
import io.verbsim.wire.PortAddress;
import org.jspecify.annotations.Nullable;

/**
 * One ideal switch with a port for every node: no latency, no rate, and no check of checksums, which is the receiver's
 * job. It never holds a sender back.
 */
public final class Switch {
    public static final int MAX_QUEUED_BYTES = 32 << 20;

    private final Directory directory;
    private final Drops drops;
    private final Ethernet ethernet = new Ethernet();
    private final Ipv4 ip = new Ipv4();
    private final Lrh lrh = new Lrh();
    private final Grh grh = new Grh();

    public Switch(Directory directory, Journal journal, Scheduler scheduler) {
        this.directory = directory;
        drops = new Drops(journal, scheduler);
    }

    public void forward(Node from, ByteBuf buffer, int offset, int length) {
        if (from.address().linkLayer() == LinkLayer.ETHERNET) {
            forwardEthernet(from, buffer, offset, length);
        } else {
            forwardInfiniband(from, buffer, offset, length);
        }
    }

    private void forwardEthernet(Node from, ByteBuf buffer, int offset, int length) {
        ethernet.wrap(buffer, offset);
        if (length < Ethernet.LENGTH || length < ethernet.length()) {
            drops.drop(DropCause.RUNT_FRAME, from, null, buffer, offset, length);
            return;
        }
        ip.wrap(buffer, offset + ethernet.length());
        boolean hasIp = ethernet.type() == Ethernet.TYPE_IPV4 && length >= ethernet.length() + Ipv4.LENGTH;
        PortAddress source = from.address();
        long destination = ethernet.destination();
        if (ethernet.source() != source.mac() || (hasIp && ip.source() != source.ipv4())) {
            drops.drop(DropCause.FORGED_SOURCE, from, null, buffer, offset, length);
        } else if (Mac.isMulticast(destination)) {
            replicate(from, ethernet.vlan(), buffer, offset, length);
        } else {
            Node to = Mac.ofIpv4((int) destination) == destination ? directory.byIpv4((int) destination) : null;
            deliver(from, to, buffer, offset, length);
        }
    }

    private void forwardInfiniband(Node from, ByteBuf buffer, int offset, int length) {
        if (length < Lrh.LENGTH) {
            drops.drop(DropCause.RUNT_FRAME, from, null, buffer, offset, length);
            return;
        }
        lrh.wrap(buffer, offset);
        grh.wrap(buffer, offset + Lrh.LENGTH);
        boolean hasGrh = lrh.nextHeader() == Lrh.NEXT_GRH && length >= Lrh.LENGTH + Grh.LENGTH;
        Gid gid = from.address().gid();
        if (lrh.source() != from.address().lid()
                || (hasGrh && (grh.sourceHigh() != gid.high() || grh.sourceLow() != gid.low()))) {
            drops.drop(DropCause.FORGED_SOURCE, from, null, buffer, offset, length);
        } else if (Lrh.isMulticast(lrh.destination())) {
            replicate(from, 0, buffer, offset, length);
        } else {
            Node to = directory.byLid(lrh.destination());
            deliver(from, to == null && hasGrh ? ethernetNodeInGrh() : to, buffer, offset, length);
        }
    }

    /** An Ethernet port has no LID, so only the GRH can show that a frame was meant for one. */
    private @Nullable Node ethernetNodeInGrh() {
        Node node = directory.byGid(new Gid(grh.destinationHigh(), grh.destinationLow()));
        return node != null && node.address().linkLayer() == LinkLayer.ETHERNET ? node : null;
    }

    private void replicate(Node from, int vlan, ByteBuf buffer, int offset, int length) {
        for (Node to : directory.nodes()) {
            PortAddress port = to.address();
            if (to.link() != null && port.linkLayer() == from.address().linkLayer() && port.vlan() == vlan) {
                deliver(from, to, buffer, offset, length);
            }
        }
    }

    private void deliver(Node from, @Nullable Node to, ByteBuf buffer, int offset, int length) {
        Link link = to == null ? null : to.link();
        if (to == null) {
            drops.drop(DropCause.NO_ROUTE, from, null, buffer, offset, length);
        } else if (to.address().linkLayer() != from.address().linkLayer()) {
            drops.drop(DropCause.LINK_LAYER_MISMATCH, from, to, buffer, offset, length);
        } else if (link == null) {
            drops.drop(DropCause.DESTINATION_DOWN, from, to, buffer, offset, length);
        } else if (link.queuedBytes() + length > MAX_QUEUED_BYTES) {
            drops.drop(DropCause.PORT_QUEUE_FULL, from, to, buffer, offset, length);
        } else {
            ByteBuf out = link.begin(length);
            out.setBytes(out.writerIndex(), buffer, offset, length);
            link.commit(length);
        }
    }
}
