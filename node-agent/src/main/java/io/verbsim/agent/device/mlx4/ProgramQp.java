package io.verbsim.agent.device.mlx4;

import io.verbsim.agent.device.Bystander;
import io.verbsim.agent.device.EntryDump;
import io.verbsim.agent.device.QpSpec;
import io.verbsim.agent.device.Ring;
import io.verbsim.agent.device.RingDump;
import io.verbsim.agent.device.WorkQueue;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpCap;
import io.verbsim.v1.QpState;
import io.verbsim.v1.RingRecord;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What can be seen of a QP that a program posts to. Only the program knows what it has polled, so here a request is
 * outstanding from its post until a CQE covers it.
 */
final class ProgramQp implements Bystander.Qp {
    private final AddressSpace rings;
    private final QpLayout layout;
    private final QpSpec spec;
    private final SqGeometry sq;
    private int sendsCompleted;
    private int receivesCompleted;

    /** The driver sets up the owner bits only on the way to INIT. */
    private boolean inReset = true;

    ProgramQp(AddressSpace rings, QpLayout layout, QpSpec spec) {
        this.rings = rings;
        this.layout = layout;
        this.spec = spec;
        this.sq = SqGeometry.ofUserRing(spec, layout.send());
        cqs().forEach(cq -> cq.attach(spec.number(), this));
    }

    @Override
    public QpCap granted() {
        return sq.granted(layout);
    }

    /** Flags are read only from a full queue, where they tell whether it can ever drain. */
    @Override
    public WorkQueue outstandingSends() {
        WorkQueue sends = new WorkQueue(sq.maxPost());
        sends.startAt(sendsCompleted);
        try {
            int count = postedSends();
            boolean signaled = count < sq.maxPost();
            for (int done = 0; done < count; done++) {
                signaled = signaled || isSignaled(sendsCompleted + done);
                sends.post(0, signaled);
            }
        } catch (MemoryFault ringIsGone) {
            sends.reset();
        }
        return sends;
    }

    @Override
    public WorkQueue outstandingReceives() {
        WorkQueue receives = new WorkQueue(layout.recv().slots());
        receives.startAt(receivesCompleted);
        IntStream.range(0, postedReceives()).forEach(receives::post);
        return receives;
    }

    @Override
    public List<RingRecord> dump(int limit) {
        int producer = sendsCompleted + postedSends();
        RingRecord sends = dump(
                "SQ",
                layout.send(),
                sendsCompleted,
                producer,
                limit,
                (wqe, index) -> WqeDump.send(wqe, layout, sq.stampedFrom(index, producer)));
        if (spec.srq() != null) {
            return List.of(sends);
        }
        int posted = receivesCompleted + postedReceives();
        return List.of(
                sends,
                dump(
                        "RQ",
                        layout.recv(),
                        receivesCompleted,
                        posted,
                        limit,
                        (wqe, index) -> WqeDump.receive(wqe, 0, layout.maxRecvSge())));
    }

    @Override
    public void onModified(QpState from, QpAttr now) {
        inReset = now.getQpState() == QpState.QP_STATE_RESET;
        if (inReset) {
            sendsCompleted = 0;
            receivesCompleted = 0;
        }
    }

    @Override
    public void destroy() {
        cqs().forEach(cq -> cq.detach(spec.number()));
    }

    boolean isDatagram() {
        return layout.format() != WqeFormat.CONNECTED;
    }

    void onCompleted(Cqe entry) {
        if (entry.send) {
            sendsCompleted += ((entry.wqeIndex - sendsCompleted) & QpLayout.COUNTER_MASK) + 1;
        } else if (spec.srq() instanceof ProgramSrq srq) {
            srq.onCompleted();
        } else {
            receivesCompleted++;
        }
    }

    private RingRecord dump(
            String kind,
            Ring ring,
            int consumer,
            int producer,
            int limit,
            BiFunction<EntryDump, Integer, EntryDump> show) {
        return new RingDump(kind, ring, producer, limit)
                .consumer(consumer)
                .walk(index ->
                        show.apply(new EntryDump(rings, ring, index), index).outstanding(index - consumer >= 0))
                .build();
    }

    /** Owner bits are right up to the producer and wrong after it, so halving finds it. */
    private int postedSends() {
        int least = 0;
        for (int most = inReset ? 0 : sq.maxPost(); least < most; ) {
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

    private int postedReceives() {
        return ReceiveRecord.available(
                rings, layout.recvRecord(), receivesCompleted, layout.recv().slots());
    }

    private boolean isSignaled(int index) {
        return new EntryDump(rings, layout.send(), index, ControlSegment.LENGTH)
                .view(new ControlSegment(), 0)
                .signaled();
    }

    private Stream<ProgramCq> cqs() {
        return Stream.of(spec.sendCq(), spec.recvCq()).map(ProgramCq.class::cast);
    }
}
