package io.verbsim.fabric.diagnosis;

import io.verbsim.fabric.diagnosis.Lives.Life;
import io.verbsim.fabric.history.Channel;
import io.verbsim.fabric.membership.Directory;
import io.verbsim.fabric.membership.Node;
import io.verbsim.internal.LadderEnd;
import io.verbsim.internal.QpLife;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.wire.Gid;
import io.verbsim.wire.mad.Mad;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The two ends of the connection that an incident is about, and the channels between them.
 *
 * @param outward from the near end to the far end
 * @param inward the other way, where there may be several, as QPs that are wired wrongly do not name each other
 */
record Conversation(End near, End far, List<Long> outward, List<Long> inward) {
    /** What is not known is null. */
    record End(
            @Nullable Node node,
            @Nullable Integer qpNumber,
            @Nullable Life life) {
        static End of(Life life) {
            return new End(life.node(), life.number(), life);
        }

        boolean saw(IncidentRecord incident) {
            return node != null
                    && incident.getNode().equals(node.name())
                    && incident.hasQpNum()
                    && Objects.equals(qpNumber, incident.getQpNum());
        }

        LadderEnd toMessage() {
            LadderEnd.Builder end = LadderEnd.newBuilder()
                    .setNode(node == null ? "" : node.name())
                    .setOwner(life == null ? "" : life.facts().getOwner());
            return (qpNumber == null ? end : end.setQpNum(qpNumber)).build();
        }
    }

    /** A drop in the fabric is seen from its sender. */
    static @Nullable Node nearNode(Directory directory, IncidentRecord about) {
        return directory.byName(about.getNode().isEmpty() ? about.getSender() : about.getNode());
    }

    /** The QPs of the two ends, as far as they are known. */
    Set<Integer> qpNumbers() {
        return Stream.of(near.qpNumber, far.qpNumber).filter(Objects::nonNull).collect(Collectors.toSet());
    }

    List<Node> nodes() {
        return Stream.of(near.node, far.node)
                .filter(Objects::nonNull)
                .distinct()
                .toList();
    }

    static Conversation find(Directory directory, Lives lives, Node node, IncidentRecord about, long timeNs) {
        Life life = (about.hasQpNum()
                        ? lives.during(node, about.getQpNum(), Long.MIN_VALUE, timeNs)
                        : lives.naming(node, about.getPeerQpNum(), timeNs).stream()
                                .filter(any -> about.hasPeerQpNum())
                                .findFirst())
                .orElse(null);
        End near = life != null ? End.of(life) : new End(node, about.hasQpNum() ? about.getQpNum() : null, null);
        Node peer = Evidence.peerOf(directory, about);
        if (life != null && life.facts().getTcpPort() != 0) {
            QpLife facts = life.facts();
            return onTcp(
                    lives,
                    near,
                    node,
                    facts.getTcpPort(),
                    directory.byGid(Gid.ofIpv4(facts.getPeerIpv4())),
                    facts.getPeerTcpPort());
        }
        if (about.getTcpPort() != 0) {
            return onTcp(lives, near, node, about.getTcpPort(), peer, about.getPeerTcpPort());
        }
        if (life != null && life.attr().hasDestQpNum()) {
            Conversation ends = connected(directory, lives, life, timeNs);
            return about.getKind() == IncidentKind.INCIDENT_KIND_CONNECTION && peer != null
                    ? ends.withHandshake(node, peer)
                    : ends;
        }
        if (peer == null) {
            return new Conversation(near, new End(null, null, null), List.of(), List.of());
        }
        if (about.getKind() == IncidentKind.INCIDENT_KIND_CONNECTION || !(about.hasQpNum() || about.hasPeerQpNum())) {
            return between(new End(node, Mad.GSI_QP, null), node, new End(peer, Mad.GSI_QP, null), peer);
        }
        Optional<Life> theirs = about.hasPeerQpNum()
                ? lives.during(peer, about.getPeerQpNum(), Long.MIN_VALUE, timeNs)
                : lives.naming(peer, about.getQpNum(), timeNs).stream().findFirst();
        return between(
                near,
                node,
                theirs.map(End::of).orElse(new End(peer, about.hasPeerQpNum() ? about.getPeerQpNum() : null, null)),
                peer);
    }

    private static Conversation connected(Directory directory, Lives lives, Life own, long timeNs) {
        int named = own.attr().getDestQpNum();
        List<Long> outward = List.of(Channel.toQp(own.node(), own.attr().getAhAttr(), named));
        Node peer = directory.nodes().stream().filter(own::addresses).findAny().orElse(null);
        if (peer == null) {
            return new Conversation(End.of(own), new End(null, named, null), outward, List.of());
        }
        long endNs = own.facts().getEndNs() == 0
                ? timeNs
                : Math.min(timeNs, own.facts().getEndNs());
        Optional<Life> theirs = lives.during(peer, named, own.facts().getBeginNs(), endNs);
        Stream<Long> answers = theirs.filter(life -> life.attr().hasDestQpNum() && life.addresses(own.node())).stream()
                .map(life -> Channel.toQp(peer, own.node(), life.attr().getDestQpNum()));
        return new Conversation(
                End.of(own),
                theirs.map(End::of).orElse(new End(peer, named, null)),
                outward,
                Stream.concat(Stream.of(Channel.toQp(peer, own.node(), own.number())), answers)
                        .distinct()
                        .toList());
    }

    /** Adds what the connection managers of the two nodes said to each other. */
    private Conversation withHandshake(Node node, Node peer) {
        return new Conversation(
                near,
                far,
                Stream.concat(outward.stream(), Stream.of(Channel.toQp(node, peer, Mad.GSI_QP)))
                        .toList(),
                Stream.concat(inward.stream(), Stream.of(Channel.toQp(peer, node, Mad.GSI_QP)))
                        .toList());
    }

    private static Conversation between(End near, Node node, End far, Node peer) {
        return new Conversation(
                near,
                far,
                far.qpNumber == null ? List.of() : List.of(Channel.toQp(node, peer, far.qpNumber)),
                near.qpNumber == null ? List.of() : List.of(Channel.toQp(peer, node, near.qpNumber)));
    }

    private static Conversation onTcp(Lives lives, End near, Node node, int port, @Nullable Node peer, int peerPort) {
        if (peer == null) {
            return new Conversation(near, new End(null, null, null), List.of(), List.of());
        }
        return new Conversation(
                near,
                lives.onTcp(peer, peerPort, port).map(End::of).orElse(new End(peer, null, null)),
                List.of(Channel.onTcp(node, port, peer, peerPort)),
                List.of(Channel.onTcp(peer, peerPort, node, port)));
    }
}
