package io.verbsim.agent.device;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.adapter.ReceiveSource;
import io.verbsim.agent.device.adapter.RecvWqe;
import io.verbsim.v1.QpType;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.Wc;
import io.verbsim.v1.WcStatus;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;

/**
 * QPs with their own receive queues and QPs on one SRQ share a small CQ. Receives complete at random, and QPs are reset
 * and destroyed with completions pending, all against a model that is a list of completions.
 */
public final class ReceiveTraffic {
    private final DeviceRig rig;
    private final boolean cqesHaveTime;
    private final SplittableRandom random;
    private final DeviceRig.Srq srq;
    private final Queue shared;
    private final List<Receiver> receivers = new ArrayList<>();

    /** What the CQ should hold. The first {@code peeked} have been peeked at. */
    private final List<Completion> pending = new ArrayList<>();

    private int peeked;
    private long nextId;

    public ReceiveTraffic(DeviceRig rig, boolean cqesHaveTime, long seed) {
        this.rig = rig;
        this.cqesHaveTime = cqesHaveTime;
        random = new SplittableRandom(seed);
        srq = rig.srq(7, 3);
        shared = new Queue(
                srq.driver()::postRecv, srq.adapter(), srq.driver().layout().maxWr());
        receivers.addAll(List.of(onOwnQueue(), onOwnQueue(), onSrq(), onSrq()));
    }

    public void run() {
        // The first QP is never reset, so that its counter wraps as the SRQ's does.
        while (shared.taken < 70_000 || receivers.get(0).queue.taken < 70_000) {
            step();
        }
    }

    private void step() {
        int which = random.nextBoolean() ? 0 : random.nextInt(receivers.size());
        Receiver receiver = receivers.get(which);
        switch (random.nextInt(8)) {
            case 0, 1 -> post(receiver.queue);
            case 2, 3, 4 -> advance(receiver);
            case 5 -> peek();
            case 6 -> consume(random.nextInt(peeked + 1));
            default -> {
                if (which != 0 && receiver.held == null && random.nextInt(10) == 0) {
                    clean(which);
                }
            }
        }
    }

    private void post(Queue queue) {
        for (int left = 4; left > 0; left--) {
            RecvWr.Builder request = RecvWr.newBuilder().setWrId(nextId++);
            random.longs(random.nextInt(4))
                    .forEach(address -> request.addSgList(Bench.sge(address, random.nextInt(), random.nextInt())));
            boolean accepted = Bench.refusalOf(() -> queue.post.accept(List.of(request.build())))
                    .isEmpty();
            assertThat(accepted).isEqualTo(queue.free > 0);
            if (!accepted) {
                return;
            }
            queue.free--;
            queue.posted.add(request.build());
        }
    }

    /** Completes the message under way and starts the next, so that the QPs of an SRQ finish out of order. */
    private void advance(Receiver receiver) {
        assertThat(rig.cqAdapter.full())
                .isEqualTo(pending.size() == rig.cq.layout().capacity());
        if (receiver.held != null && pending.size() < rig.cq.layout().capacity()) {
            Cqe cqe = Bench.cqe(receiver.qp.number, false, receiver.wqe.index);
            cqe.status = random.nextInt(10) == 0 ? WcStatus.WC_STATUS_LOC_LEN_ERR : WcStatus.WC_STATUS_SUCCESS;
            cqe.timestampNs = ++rig.nowNs;
            rig.cqAdapter.write(cqe);
            pending.add(new Completion(receiver, receiver.held.getWrId(), cqe.status, cqe.timestampNs));
            receiver.held = null;
        }
        if (receiver.held == null && random.nextInt(4) != 0) {
            assertThat(srq.adapter().available()).isEqualTo(shared.posted.size());
            receiver.held = receiver.queue.posted.poll();
            assertThat(receiver.queue.adapter.nextRecv(receiver.wqe)).isEqualTo(receiver.held != null);
            if (receiver.held != null) {
                receiver.queue.taken++;
                assertThat(Bench.sges(receiver.wqe.data)).isEqualTo(receiver.held.getSgListList());
            }
        }
    }

    private void peek() {
        for (int left = random.nextInt(10); left > 0; left--) {
            Wc.Builder actual = Wc.newBuilder();
            assertThat(rig.cq.peek(actual)).isEqualTo(peeked < pending.size());
            if (peeked == pending.size()) {
                return;
            }
            Completion expected = pending.get(peeked++);
            assertThat(actual.getQpNum()).isEqualTo(expected.receiver().qp.number);
            assertThat(actual.getWrId()).isEqualTo(expected.wrId());
            assertThat(actual.getStatus()).isEqualTo(expected.status());
            assertThat(actual.getTimestampNs()).isEqualTo(cqesHaveTime ? expected.timestampNs() : rig.nowNs);
        }
    }

    private void consume(int count) {
        rig.cq.consume(count);
        pending.subList(0, count).forEach(completion -> completion.receiver().queue.free++);
        pending.subList(0, count).clear();
        peeked -= count;
    }

    private void clean(int which) {
        Receiver old = receivers.get(which);
        for (int at = pending.size() - 1; at >= 0; at--) {
            if (pending.get(at).receiver().equals(old)) {
                pending.remove(at);
                old.queue.free++;
                peeked -= at < peeked ? 1 : 0;
            }
        }
        boolean onSrq = old.queue.equals(shared);
        if (random.nextBoolean()) {
            old.qp.reset();
            receivers.set(which, new Receiver(old.qp, onSrq ? shared : ownQueue(old.qp)));
        } else {
            old.qp.driver.destroy();
            receivers.set(which, onSrq ? onSrq() : onOwnQueue());
        }
    }

    private Receiver onSrq() {
        return new Receiver(rig.qpOn(srq.driver()), shared);
    }

    private Receiver onOwnQueue() {
        DeviceRig.Qp qp = rig.qp(QpType.QP_TYPE_RC, DeviceRig.cap(8, 3, 0), false, rig.allOperations());
        return new Receiver(qp, ownQueue(qp));
    }

    private static Queue ownQueue(DeviceRig.Qp qp) {
        return new Queue(
                qp.driver::postRecv, qp.adapter, qp.driver.layout().granted().getMaxRecvWr());
    }

    private record Completion(Receiver receiver, long wrId, WcStatus status, long timestampNs) {}

    private static final class Queue {
        final Consumer<List<RecvWr>> post;
        final ReceiveSource adapter;
        final Deque<RecvWr> posted = new ArrayDeque<>();
        int free;
        int taken;

        Queue(Consumer<List<RecvWr>> post, ReceiveSource adapter, int free) {
            this.post = post;
            this.adapter = adapter;
            this.free = free;
        }
    }

    private static final class Receiver {
        final DeviceRig.Qp qp;
        final Queue queue;
        final RecvWqe wqe = new RecvWqe();

        /** The receive that a message is being placed in. */
        RecvWr held;

        Receiver(DeviceRig.Qp qp, Queue queue) {
            this.qp = qp;
            this.queue = queue;
        }
    }
}
