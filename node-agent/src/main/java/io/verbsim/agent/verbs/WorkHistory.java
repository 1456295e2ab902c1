package io.verbsim.agent.verbs;

import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.internal.QpWork;
import io.verbsim.internal.WorkEvent;
import io.verbsim.runtime.incident.Histories;
import io.verbsim.v1.WcStatus;
import io.verbsim.v1.WrOpcode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The latest posts and completions of a node's QPs, living or ended, for ladder diagrams. Each life of a QP has a ring.
 * Once there are too many, a new life takes over the oldest ring, so that recording allocates nothing.
 */
final class WorkHistory {
    private static final int MAX_RINGS = Histories.capacity(1024);
    private static final int EVENTS_PER_RING = 128;

    /** A QP that is reset again and again has many lives, and all must fit in one report. */
    private static final int MAX_FOUND = 64;

    private final List<Ring> rings = new ArrayList<>(0);
    private int oldest;

    /** Writes down the work of one life of a QP. */
    final class Recorder {
        private final int qpNumber;
        private final long beginNs;
        private @Nullable Ring ring;

        private Recorder(int qpNumber, long beginNs) {
            this.qpNumber = qpNumber;
            this.beginNs = beginNs;
        }

        void onFetched(SendWqe wqe) {
            if (Histories.KEPT) {
                ring().add(wqe.postedNs, Event.post(wqe.opcode, (int) wqe.data.totalLength()), false);
            }
        }

        /** A flush is one event, so that it does not push out the failure that led to it. */
        void onCompleted(Cqe entry) {
            if (Histories.KEPT) {
                ring().add(entry.timestampNs, Event.completion(entry), entry.status == WcStatus.WC_STATUS_WR_FLUSH_ERR);
            }
        }

        private Ring ring() {
            if (ring == null || ring.owner != this) {
                ring = claim(this);
            }
            return ring;
        }
    }

    Recorder begin(int qpNumber, long beginNs) {
        return new Recorder(qpNumber, beginNs);
    }

    List<QpWork> find(Set<Integer> qpNumbers) {
        return rings.stream()
                .filter(ring -> qpNumbers.contains(ring.owner.qpNumber))
                .sorted(Comparator.<Ring>comparingLong(ring -> ring.owner.beginNs)
                        .reversed())
                .limit(MAX_FOUND)
                .map(Ring::toMessage)
                .toList();
    }

    private Ring claim(Recorder owner) {
        if (rings.size() < MAX_RINGS) {
            Ring fresh = new Ring(owner);
            rings.add(fresh);
            return fresh;
        }
        Ring ring = rings.get(oldest);
        oldest = (oldest + 1) % MAX_RINGS;
        ring.owner = owner;
        ring.added = 0;
        return ring;
    }

    /** Each event is two words: its time, and what {@link Event} packs. */
    private static final class Ring {
        private final long[] words = new long[2 * EVENTS_PER_RING];
        private Recorder owner;
        private long added;
        private long latestNs;

        Ring(Recorder owner) {
            this.owner = owner;
        }

        void add(long timeNs, long event, boolean atAnyTime) {
            int last = place(added - 1);
            if (added > 0 && (atAnyTime || latestNs == timeNs) && Event.canJoin(words[last + 1], event)) {
                words[last + 1]++;
            } else {
                int next = place(added++);
                words[next] = timeNs;
                latestNs = timeNs;
                words[next + 1] = event + 1;
            }
        }

        QpWork toMessage() {
            QpWork.Builder work = QpWork.newBuilder()
                    .setQpNum(owner.qpNumber)
                    .setBeginNs(owner.beginNs)
                    .setCut(added > EVENTS_PER_RING);
            for (long index = Math.max(0, added - EVENTS_PER_RING); index < added; index++) {
                work.addEvents(Event.unpack(words[place(index) + 1]).setTimeNs(words[place(index)]));
            }
            return work.build();
        }

        private static int place(long index) {
            return 2 * ((int) index & (EVENTS_PER_RING - 1));
        }
    }

    /** From the top bit down: a length, two flags, a status, an opcode, and how many like events it stands for. */
    private static final class Event {
        private static final long COMPLETION = 1L << 31;
        private static final long RECEIVE = 1L << 30;
        private static final int STATUS_SHIFT = 23;
        private static final int OPCODE_SHIFT = 16;
        private static final int CODE_MASK = 0x7f;
        private static final long COUNT_MASK = 0xffff;

        static long post(WrOpcode opcode, int length) {
            return (long) length << Integer.SIZE | (long) opcode.getNumber() << OPCODE_SHIFT;
        }

        /** A failure defines neither an opcode nor a length. */
        static long completion(Cqe entry) {
            return (entry.status == WcStatus.WC_STATUS_SUCCESS ? post(entry.opcode, entry.byteLength) : 0)
                    | COMPLETION
                    | (entry.send ? 0 : RECEIVE)
                    | (long) entry.status.getNumber() << STATUS_SHIFT;
        }

        static boolean canJoin(long run, long event) {
            return (run & ~COUNT_MASK) == event && (run & COUNT_MASK) != COUNT_MASK;
        }

        static WorkEvent.Builder unpack(long word) {
            WorkEvent.Builder event = WorkEvent.newBuilder()
                    .setOpcodeValue((int) (word >>> OPCODE_SHIFT) & CODE_MASK)
                    .setReceive((word & RECEIVE) != 0)
                    .setLength((int) (word >>> Integer.SIZE))
                    .setCount((int) (word & COUNT_MASK));
            return (word & COMPLETION) == 0 ? event : event.setStatusValue((int) (word >>> STATUS_SHIFT) & CODE_MASK);
        }
    }
}
