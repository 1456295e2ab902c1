package io.verbsim.fabric.fault;

import com.google.common.collect.Sets;
import io.verbsim.fabric.fault.PacketKind.Service;
import io.verbsim.fabric.forwarding.Direction;
import io.verbsim.fabric.forwarding.Network;
import io.verbsim.fabric.forwarding.Transit;
import io.verbsim.fabric.membership.Node;
import io.verbsim.v1.FaultRule;
import io.verbsim.v1.QpRecord;
import io.verbsim.v1.TransportType;
import io.verbsim.wire.LinkLayer;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Picks frames by all the selectors of a rule. */
final class FrameSelector implements Selector {
    private final LocationSelector location;
    private final @Nullable QpSelector qp;
    private final int psn;

    /** Null for any frame, even one that cannot be read. */
    private final @Nullable Set<PacketKind> kinds;

    FrameSelector(FaultRule rule, @Nullable QpRecord record, Network network) {
        location = new LocationSelector(rule, network);
        qp = rule.hasQp() ? new QpSelector(rule.getQp(), record, location, network) : null;
        psn = rule.hasPsn() ? rule.getPsn() : Packet.NONE;
        if (rule.hasPsn() && qp != null && qp.isOnIwarp()) {
            throw BadRule.cannotMatch("psn", "%s is on iWARP, which has no PSNs", qp);
        }
        kinds = rule.getOpcodeCount() == 0 ? null : Sets.newIdentityHashSet();
        if (kinds != null) {
            rule.getOpcodeList().forEach(name -> kinds.addAll(possibleKinds(name)));
        }
    }

    @Override
    public boolean matches(Direction direction, Transit frame, Packet packet) {
        return location.matches(direction, frame, packet)
                && (psn == Packet.NONE || psn == packet.psn())
                && (kinds == null || kinds.contains(packet.kind()))
                && (qp == null || qp.matches(direction, frame, packet));
    }

    private List<PacketKind> possibleKinds(String name) {
        List<PacketKind> named = PacketKind.named(name);
        if (named.isEmpty()) {
            throw BadRule.invalid(
                    "opcode",
                    "there is no opcode '%.80s'; use a wire name such as RC_RDMA_WRITE_FIRST, or a family such as SEND,"
                            + " RDMA_WRITE, RDMA_READ, READ_RESPONSE, ATOMIC, ATOMIC_ACKNOWLEDGE, ACK, NAK or CM",
                    name);
        }
        String obstacle = obstacle(named.get(0).service());
        if (obstacle != null && named.stream().allMatch(kind -> obstacle(kind.service()) != null)) {
            throw BadRule.cannotMatch("opcode", "%s is %s", name, obstacle);
        }
        return named;
    }

    /** Why the other selectors rule out the frames of a service, if they do. */
    private @Nullable String obstacle(Service service) {
        if (qp != null && !qp.takes(service)) {
            return "never sent to or from " + qp;
        }
        if (service != Service.IWARP) {
            return null;
        }
        if (psn != Packet.NONE) {
            return "on iWARP, which has no PSNs";
        }
        for (Node node : Arrays.asList(location.node, location.sender, location.receiver)) {
            if (node != null && lacksIwarp(node)) {
                return "on iWARP, which " + node.name() + " does not speak";
            }
        }
        return null;
    }

    /** What a node speaks is not known until its agent has joined. */
    private static boolean lacksIwarp(Node node) {
        List<TransportType> spoken = node.toMember().getTransportsList();
        return node.address().linkLayer() == LinkLayer.INFINIBAND
                || (!spoken.isEmpty() && !spoken.contains(TransportType.TRANSPORT_TYPE_IWARP));
    }
}
