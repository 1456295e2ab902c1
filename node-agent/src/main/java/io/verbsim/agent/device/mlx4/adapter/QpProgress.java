package io.verbsim.agent.device.mlx4.adapter;

import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.dump.EntryDump;
import io.verbsim.agent.device.dump.QueueView;
import io.verbsim.agent.device.dump.RingDump;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.device.mlx4.format.ControlSegment;
import io.verbsim.agent.device.mlx4.format.QpLayout;
import io.verbsim.agent.device.mlx4.format.ReceiveRecord;
import io.verbsim.agent.device.mlx4.format.WqeDump;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.v1.QpState;
import io.verbsim.v1.RingRecord;
import java.util.List;
import java.util.stream.IntStream;

/**
 * How far a QP has got, by its rings and the CQEs written for it. Only the driver knows what has been polled, so here a
 * request is outstanding from its post until a CQE covers it.
 */
final class QpProgress implements QueueView.OfQp {
    private final AddressSpace rings;
    private final QpLayout layout;
    private int sendsCompleted;
    private int receivesCompleted;

    /** The real driver sets up the owner bits only on the way to INIT. */
    private boolean inReset = true;

    QpProgress(AddressSpace rings, QpLayout layout) {
        this.rings = rings;
        this.layout = layout;
    }

    @Override
    public int outstandingSends() {
        try {
            return postedSends();
        } catch (MemoryFault ringIsGone) {
            return 0;
        }
    }

    @Override
    public int outstandingReceives() {
        return ReceiveRecord.available(
                rings, layout.recvRecord(), receivesCompleted, layout.recv().slots());
    }

    @Override
    public boolean fullOfUnsignaled() {
        try {
            int count = postedSends();
            return count >= layout.sq().maxPost() && IntStream.range(0, count).noneMatch(this::isSignaled);
        } catch (MemoryFault ringIsGone) {
            return false;
        }
    }

    @Override
    public List<RingRecord> dump(int limit) {
        int producer = sendsCompleted + postedSends();
        RingRecord sends = new RingDump("SQ", layout.send(), producer, limit)
                .consumer(sendsCompleted)
                .walk(index -> WqeDump.send(
                        entry(layout.send(), index, sendsCompleted),
                        layout,
                        layout.sq().stampedFrom(index, producer)))
                .build();
        if (layout.recv().slots() == 0) {
            return List.of(sends);
        }
        RingRecord receives = new RingDump("RQ", layout.recv(), receivesCompleted + outstandingReceives(), limit)
                .consumer(receivesCompleted)
                .walk(index -> WqeDump.receive(entry(layout.recv(), index, receivesCompleted), 0, layout.maxRecvSge()))
                .build();
        return List.of(sends, receives);
    }

    void onModified(QpState now) {
        inReset = now == QpState.QP_STATE_RESET;
        if (inReset) {
            sendsCompleted = 0;
            receivesCompleted = 0;
        }
    }

    void onCompleted(Cqe entry) {
        if (entry.send) {
            sendsCompleted += ((entry.wqeIndex - sendsCompleted) & QpLayout.COUNTER_MASK) + 1;
        } else {
            receivesCompleted++;
        }
    }

    private EntryDump entry(Ring ring, int index, int completed) {
        return new EntryDump(rings, ring, index).outstanding(index - completed >= 0);
    }

    /** Owner bits are right up to the producer and wrong after it, so a binary search finds it. */
    private int postedSends() {
        int least = 0;
        for (int most = inReset ? 0 : layout.sq().maxPost(); least < most; ) {
            int middle = (least + most) / 2;
            int index = sendsCompleted + middle;
            if (ControlSegment.isHandedOver(rings.readInt(layout.send().addressOf(index)), layout.send(), index)) {
                least = middle + 1;
            } else {
                most = middle;
            }
        }
        return least;
    }

    private boolean isSignaled(int outstanding) {
        return new EntryDump(rings, layout.send(), sendsCompleted + outstanding, ControlSegment.LENGTH)
                .view(new ControlSegment(), 0)
                .signaled();
    }
}
