package io.verbsim.fabric.capture;

import io.verbsim.fabric.forwarding.Direction;
import io.verbsim.fabric.forwarding.Network;
import io.verbsim.fabric.forwarding.Station;
import io.verbsim.fabric.forwarding.Transit;
import io.verbsim.fabric.membership.Node;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.wire.Ethernet;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.Lrh;
import io.verbsim.wire.Mac;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Says which sightings of frames belong in a capture. Unless links are named, a frame is taken where its way ends, since
 * only there is it known what faults have made of it.
 */
final class Selection {
    private static final int MAX_NAMES = 1024;

    private final Network network;
    private final Set<String> nodes = new LinkedHashSet<>();
    private final Set<String> links = new LinkedHashSet<>();
    private final Ethernet ethernet = new Ethernet();
    private final Lrh lrh = new Lrh();

    Selection(Network network, List<String> nodeNames, List<String> linkNames) {
        this.network = network;
        if (Math.max(nodeNames.size(), linkNames.size()) > MAX_NAMES) {
            throw Refused.invalid(
                    CaptureCause.BAD_CAPTURE, "a capture may name at most %d nodes and as many links", MAX_NAMES);
        }
        for (String name : nodeNames) {
            if (!network.requireStation(name).isHost()) {
                throw Refused.invalid(
                        CaptureCause.BAD_CAPTURE, "'%s' is a switch and not a node; name its links instead", name);
            }
            nodes.add(name);
        }
        linkNames.forEach(name -> links.add(network.requireLink(name).name()));
    }

    boolean takesCrossing(Direction direction, Transit frame) {
        Node receiver = direction.to().node();
        if (receiver != null && receiver.link() == null) {
            // Its agent is down, so the frame will be taken when it is dropped.
            return false;
        }
        if (!links.isEmpty()) {
            return takesDrop(direction, frame);
        }
        if (isMulticast(frame) && isSenderChosen(frame)) {
            return direction.from().isHost();
        }
        return receiver != null && (isSenderChosen(frame) || nodes.contains(receiver.name()));
    }

    boolean takesDrop(Direction direction, Transit frame) {
        return (links.isEmpty() || links.contains(direction.link().name()))
                && (isSenderChosen(frame)
                        || nodes.contains(direction.to().name())
                        || nodes.stream().anyMatch(name -> isAddressedTo(name, frame)));
    }

    /** A PFC frame crosses one link, and belongs to its two ends. */
    boolean takesPause(Direction direction) {
        return (links.isEmpty() || links.contains(direction.link().name()))
                && (nodes.isEmpty()
                        || nodes.contains(direction.from().name())
                        || nodes.contains(direction.to().name()));
    }

    private boolean isSenderChosen(Transit frame) {
        return nodes.isEmpty() || nodes.contains(frame.source().name());
    }

    private boolean isMulticast(Transit frame) {
        return wrap(frame)
                && (frame.linkLayer() == LinkLayer.ETHERNET
                        ? Mac.isMulticast(ethernet.destination())
                        : Lrh.isMulticast(lrh.destination()));
    }

    /** By name, since a node may leave and come back with other addresses. */
    private boolean isAddressedTo(String name, Transit frame) {
        Station host = network.station(name);
        Node node = host == null ? null : host.node();
        if (node == null || node.address().linkLayer() != frame.linkLayer() || !wrap(frame)) {
            return false;
        }
        return frame.linkLayer() == LinkLayer.ETHERNET
                ? ethernet.destination() == node.address().mac()
                : lrh.destination() == node.address().lid();
    }

    /** Returns whether the frame is long enough to have a destination. */
    private boolean wrap(Transit frame) {
        ethernet.wrap(frame.buffer(), frame.offset());
        lrh.wrap(frame.buffer(), frame.offset());
        return frame.length() >= (frame.linkLayer() == LinkLayer.ETHERNET ? Ethernet.LENGTH : Lrh.LENGTH);
    }
}
