package io.verbsim.agent.device.hns.adapter;

import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.dump.EntryDump;
import io.verbsim.agent.device.dump.QueueView;
import io.verbsim.agent.device.dump.RingDump;
import io.verbsim.agent.device.hns.format.Doorbell;
import io.verbsim.agent.device.hns.format.ListDump;
import io.verbsim.agent.device.hns.format.QpLayout;
import io.verbsim.agent.device.hns.format.SendHeader;
import io.verbsim.agent.device.hns.format.WqeDump;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.v1.RingRecord;
import java.util.List;
import java.util.stream.IntStream;

/**
 * How far a QP has got, by its doorbells and the CQEs written for it. Only the driver knows what has been polled, so here
 * a request is outstanding from its post until a CQE covers it.
 */
final class QpProgress implements QueueView.OfQp {
    private final AddressSpace rings;
    private final QpLayout layout;
    private final DoorbellCounter sendHead;
    private final DoorbellCounter recvHead;
    private int sendsCompleted;
    private int receivesCompleted;

    QpProgress(AddressSpace rings, QpLayout layout, DoorbellCounter sendHead, DoorbellCounter recvHead) {
        this.rings = rings;
        this.layout = layout;
        this.sendHead = sendHead;
        this.recvHead = recvHead;
    }

    @Override
    public int outstandingSends() {
        return sendHead.ahead(sendsCompleted, layout.send());
    }

    @Override
    public int outstandingReceives() {
        try {
            return recvHead.ahead(receivesCompleted, layout.recv());
        } catch (MemoryFault ringIsGone) {
            return 0;
        }
    }

    @Override
    public boolean fullOfUnsignaled() {
        int count = outstandingSends();
        try {
            return count == layout.send().slots()
                    && !layout.signalAll()
                    && IntStream.range(0, count)
                            .noneMatch(index ->
                                    new SendHeader(new EntryDump(rings, layout.send(), index).bytes).signaled());
        } catch (MemoryFault ringIsGone) {
            return false;
        }
    }

    @Override
    public List<RingRecord> dump(int limit) {
        RingRecord sends = new RingDump("SQ", layout.send(), sendsCompleted + outstandingSends(), limit)
                .consumer(sendsCompleted)
                .walk(index -> WqeDump.of(rings, layout, index).outstanding(index - sendsCompleted >= 0))
                .build();
        if (layout.recv().slots() == 0) {
            return List.of(sends);
        }
        return List.of(
                sends,
                new RingDump("RQ", layout.recv(), receivesCompleted + outstandingReceives(), limit)
                        .consumer(receivesCompleted)
                        .walk(index -> ListDump.of(new EntryDump(rings, layout.recv(), index))
                                .outstanding(index - receivesCompleted >= 0))
                        .build());
    }

    void startAt(int send, int recv) {
        sendsCompleted = send;
        receivesCompleted = recv;
    }

    void onCompleted(Cqe entry) {
        if (entry.send) {
            sendsCompleted += Doorbell.SEND.wrap(entry.wqeIndex - sendsCompleted) + 1;
        } else {
            receivesCompleted++;
        }
    }
}
