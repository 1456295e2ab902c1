package io.verbsim.fabric.fault;

import io.verbsim.fabric.fault.PacketKind.Service;
import io.verbsim.fabric.forwarding.Direction;
import io.verbsim.fabric.forwarding.Network;
import io.verbsim.fabric.forwarding.Transit;
import io.verbsim.fabric.membership.Node;
import io.verbsim.v1.QpRecord;
import io.verbsim.v1.TransportType;
import io.verbsim.wire.Gid;
import io.verbsim.wire.mad.Mad;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Picks the frames to and from one QP. A connected frame names only the QP that it is for, and an iWARP frame none, so
 * the rest comes from what the QP's agent said of it when the fault was added.
 */
final class QpSelector implements Selector {
    private final Node owner;
    private final int number;
    private final QpRecord record;
    private final @Nullable Node peer;

    /** Null if the QP has yet to be made. */
    private final @Nullable Service service;

    /** The record is null if no agent was asked. */
    QpSelector(int number, @Nullable QpRecord record, LocationSelector location, Network network) {
        this.number = number;
        this.record = Objects.requireNonNullElse(record, QpRecord.getDefaultInstance());
        owner = owner(location);
        service = number == Mad.GSI_QP ? Service.GSI : record == null ? null : service(record);
        boolean namesItsSender = service == Service.GSI || service == Service.UD;
        peer = namesItsSender ? null : peer(this.record, network);
        if (!namesItsSender && peer == null && !owner.equals(location.receiver)) {
            throw BadRule.invalid(
                    "qp",
                    "%s is not connected to any node yet, so the frames that it sends cannot be told from others; add"
                            + " the fault later, or select only those with 'to' %s",
                    this,
                    owner.name());
        }
        for (Node end : Arrays.asList(location.sender, location.receiver)) {
            if (peer != null && end != null && !end.equals(owner) && !end.equals(peer)) {
                throw BadRule.cannotMatch("qp", "%s is connected to %s, not to %s", this, peer.name(), end.name());
            }
        }
    }

    /** The rule's node, or else the one node that it names as sender or receiver. */
    static Node owner(LocationSelector named) {
        Node owner = named.node;
        if (owner == null && (named.sender == null || named.receiver == null)) {
            owner = named.sender != null ? named.sender : named.receiver;
        }
        if (owner == null) {
            throw BadRule.invalid("qp", "a qp needs the node that it is on");
        }
        return owner;
    }

    boolean isOnIwarp() {
        return service == Service.IWARP;
    }

    /** Whether frames of that service can be to or from this QP. */
    boolean takes(Service wanted) {
        if (service == null) {
            return wanted != Service.GSI && wanted != Service.IWARP;
        }
        return wanted == service || (service == Service.GSI && wanted == Service.UD);
    }

    @Override
    public boolean matches(Direction direction, Transit frame, Packet packet) {
        boolean inbound = LocationSelector.reaches(owner, direction, packet);
        boolean outbound = frame.source().equals(owner);
        boolean toPeer = outbound && peer != null && packet.isFor(peer);
        if (isOnIwarp()) {
            return (toPeer && packet.hasTcpPorts(record.getTcpPort(), record.getPeerTcpPort()))
                    || (inbound
                            && frame.source().equals(peer)
                            && packet.hasTcpPorts(record.getPeerTcpPort(), record.getTcpPort()));
        }
        return (inbound && packet.destinationQp() == number)
                || (outbound && packet.sourceQp() == number)
                || (toPeer && packet.destinationQp() == record.getPeerQpNum());
    }

    @Override
    public String toString() {
        return "QP " + number + " of " + owner.name();
    }

    private static Service service(QpRecord record) {
        if (record.getTransport() == TransportType.TRANSPORT_TYPE_IWARP) {
            return Service.IWARP;
        }
        return switch (record.getQpType()) {
            case QP_TYPE_RC -> Service.RC;
            case QP_TYPE_UC -> Service.UC;
            default -> Service.UD;
        };
    }

    /** An InfiniBand packet goes where its LID says, whatever its GID. */
    private static @Nullable Node peer(QpRecord record, Network network) {
        Gid gid = Gid.parse(record.getPeerGid()).orElse(null);
        return network.hosts().stream()
                .map(host -> Objects.requireNonNull(host.node()))
                .filter(node -> record.getPeerLid() != 0
                        ? node.address().lid() == record.getPeerLid()
                        : node.address().gid().equals(gid))
                .findAny()
                .orElse(null);
    }
}
