package io.verbsim.fabric.diagnosis;

import com.google.common.collect.Streams;
import io.verbsim.fabric.membership.Node;
import io.verbsim.internal.QpLife;
import io.verbsim.internal.QpWork;
import io.verbsim.v1.AhAttr;
import io.verbsim.v1.QpAttr;
import io.verbsim.wire.Gid;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What agents have said of the QPs that a question is about. A QP number is used again, so a life is found by its time. */
final class Lives {
    /** One life of one QP. */
    record Life(Node node, QpLife facts) {
        int number() {
            return facts.getQpNum();
        }

        QpAttr attr() {
            return facts.getAttr();
        }

        boolean endedBy(long timeNs) {
            return facts.getEndNs() != 0 && facts.getEndNs() <= timeNs;
        }

        boolean overlaps(long fromNs, long toNs) {
            return facts.getBeginNs() <= toNs && (facts.getEndNs() == 0 || facts.getEndNs() >= fromNs);
        }

        /** Whether its address leads to the node. An InfiniBand packet goes where its LID says. */
        boolean addresses(Node other) {
            AhAttr path = attr().getAhAttr();
            return path.getDlid() != 0
                    ? path.getDlid() == other.address().lid()
                    : Gid.parse(path.getDgid())
                            .equals(Optional.of(other.address().gid()));
        }

        boolean isConnectedTo(Node other, int qpNumber) {
            return attr().hasDestQpNum() && attr().getDestQpNum() == qpNumber && addresses(other);
        }

        /** Such as {@code node-a QP 72 of rping (pid 12)}. */
        String withOwner() {
            return this + (facts.getOwner().isEmpty() ? "" : " of " + facts.getOwner());
        }

        @Override
        public String toString() {
            return node.name() + " QP " + number();
        }
    }

    /** Those of each node are newest first. */
    private final List<Life> all = new ArrayList<>();

    private final Map<List<Object>, QpWork> work = new HashMap<>();

    void add(Node node, List<QpLife> lives) {
        lives.forEach(life -> all.add(new Life(node, life)));
    }

    void addWork(Node node, List<QpWork> found) {
        found.forEach(one -> work.put(List.of(node, one.getQpNum(), one.getBeginNs()), one));
    }

    /** It has no events unless the question asked for them, and the agent still had them. */
    QpWork work(Life life) {
        return work.getOrDefault(
                List.of(life.node, life.number(), life.facts.getBeginNs()), QpWork.getDefaultInstance());
    }

    /** The numbers of all these QPs. */
    Set<Integer> numbers() {
        return all.stream().map(Life::number).collect(Collectors.toSet());
    }

    /**
     * The life that an incident of its own node lies in. In virtual time one life can end at the very instant at which the
     * next begins, and a failure is then the earlier one's.
     */
    Optional<Life> at(Node node, int number, long timeNs) {
        return Streams.findLast(of(node, number).filter(life -> life.overlaps(timeNs, timeNs)));
    }

    /** The latest life of a QP in a stretch of time. */
    Optional<Life> during(Node node, int number, long fromNs, long toNs) {
        return of(node, number).filter(life -> life.overlaps(fromNs, toNs)).findFirst();
    }

    /** The QPs of any node that were connected to this one in a stretch of time. */
    List<Life> connectedTo(Node node, int number, long fromNs, long toNs) {
        return all.stream()
                .filter(life -> life.isConnectedTo(node, number) && life.overlaps(fromNs, toNs))
                .toList();
    }

    /** The QPs of a node that had this dest_qp_num at the time. */
    List<Life> naming(Node node, int destQpNumber, long timeNs) {
        return all.stream()
                .filter(life -> life.node == node
                        && life.attr().getDestQpNum() == destQpNumber
                        && life.overlaps(timeNs, timeNs))
                .toList();
    }

    /** The QP of a node that had these ends of a TCP connection. */
    Optional<Life> onTcp(Node node, int port, int peerPort) {
        return all.stream()
                .filter(life ->
                        life.node == node && life.facts.getTcpPort() == port && life.facts.getPeerTcpPort() == peerPort)
                .findFirst();
    }

    private Stream<Life> of(Node node, int number) {
        return all.stream().filter(life -> life.node == node && life.number() == number);
    }
}
