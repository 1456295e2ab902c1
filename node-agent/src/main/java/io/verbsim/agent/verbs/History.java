package io.verbsim.agent.verbs;

import io.verbsim.internal.QpLife;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** The lives of a node's QPs, by which the fabric compares the two ends of a connection. It keeps the latest that ended. */
final class History {
    private static final int CAPACITY = 8192;
    private static final int MAX_FOUND = 2048;

    private final Deque<QpLife> endedNewestFirst = new ArrayDeque<>(0);

    void add(QpLife ended) {
        if (endedNewestFirst.size() == CAPACITY) {
            endedNewestFirst.removeLast();
        }
        endedNewestFirst.addFirst(ended);
    }

    /** Those that have one of the numbers, or are connected to a QP that has. */
    List<QpLife> find(Stream<Qp> living, Set<Integer> numbers) {
        if (numbers.isEmpty()) {
            return List.of();
        }
        return Stream.concat(
                        living.filter(qp -> numbers.contains(qp.number())
                                        || numbers.contains(
                                                qp.infiniband.context().destQp()))
                                .map(qp -> qp.life().build()),
                        endedNewestFirst.stream()
                                .filter(life -> numbers.contains(life.getQpNum())
                                        || numbers.contains(life.getAttr().getDestQpNum())))
                .limit(MAX_FOUND)
                .toList();
    }
}
