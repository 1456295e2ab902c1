package io.verbsim.agent.device.cxgb3.driver;

import io.verbsim.agent.device.cxgb3.format.Operation;
import io.verbsim.agent.device.driver.WorkQueue;
import io.verbsim.agent.device.driver.WorkRequests;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.WrOpcode;
import java.util.BitSet;
import java.util.List;

/** The software SQ: what the driver remembers of each request, and which have completed out of turn. */
public final class Cxgb3SendQueue {
    public final WorkQueue requests;

    private final QpProfile qp;
    private final WorkRing ring;
    private final WqeWriter writer;
    private final Operation[] operations;
    private final int[] readLengths;
    private final BitSet signaled = new BitSet();
    private final BitSet parked = new BitSet();

    /** No read before this count awaits its response. */
    private int nextRead;

    Cxgb3SendQueue(QpProfile qp, WorkRing ring) {
        this.qp = qp;
        this.ring = ring;
        this.requests = new WorkQueue(qp.layout().granted().getMaxSendWr());
        this.writer = new WqeWriter(qp);
        this.operations = new Operation[requests.places()];
        this.readLengths = new int[requests.places()];
    }

    /** The doorbell rings even after a refusal, unless the queue was full from the start or a bind came first. */
    void post(List<SendWr> chain, boolean rc) {
        int before = requests.posted();
        boolean bind = qp.kernel() && !chain.isEmpty() && chain.get(0).getOpcode() == WrOpcode.WR_OPCODE_BIND_MW;
        boolean ringsAnyway = !requests.full() && !bind;
        try {
            WorkRequests.postEach(chain, request -> postOne(request, rc));
        } finally {
            if (ringsAnyway || requests.posted() != before) {
                ring.ringDoorbell();
            }
        }
    }

    /** Whether the request has been posted, and no completion has yet reported it or passed over it. */
    boolean isPending(int count) {
        return Integer.compareUnsigned(count - requests.peeked(), requests.posted() - requests.peeked()) < 0;
    }

    Operation operation(int count) {
        return operations[requests.placeOf(count)];
    }

    int readLength(int count) {
        return readLengths[requests.placeOf(count)];
    }

    boolean isSignaled(int count) {
        return signaled.get(requests.placeOf(count));
    }

    /** The oldest read that no response has been matched with, now matched; or a count that is not pending. */
    int claimOldestRead() {
        int count = isPending(nextRead - 1) ? nextRead : requests.peeked();
        while (isPending(count) && !operation(count).isRead()) {
            count++;
        }
        nextRead = isPending(count) ? count + 1 : count;
        return count;
    }

    void park(int count) {
        parked.set(requests.placeOf(count));
    }

    /**
     * Takes out the first signaled request if it is parked, or returns a count that is not pending. On iWARP an
     * unsignaled read holds back what follows it until its response has come.
     */
    int unpark(boolean rc) {
        for (int count = requests.peeked(); !parked.isEmpty() && isPending(count); count++) {
            boolean done = parked.get(requests.placeOf(count));
            if (done && isSignaled(count)) {
                return count;
            }
            if (!done && (isSignaled(count) || (!rc && operation(count).isRead()))) {
                break;
            }
        }
        return requests.posted();
    }

    /** Moves past a request and all before it, and returns its wr_id. */
    long report(int count) {
        for (int passed = requests.peeked(); passed != count + 1; passed++) {
            parked.clear(requests.placeOf(passed));
        }
        nextRead = isPending(nextRead - 1) ? nextRead : count + 1;
        return requests.peek(count - requests.peeked());
    }

    void forgetParked() {
        parked.clear();
    }

    void startAt(int count) {
        requests.startAt(count);
        parked.clear();
        nextRead = count;
    }

    private void postOne(SendWr request, boolean rc) {
        if (requests.full()) {
            throw requests.sendQueueFull(qp.number(), qp.cq(true).countEntries(qp.number(), true));
        }
        Operation operation = writer.draft(request, requests.posted(), rc);
        ring.publish();
        int place = requests.placeOf(requests.posted());
        operations[place] = operation;
        readLengths[place] = operation.isRead() ? (int) WorkRequests.length(request) : 0;
        signaled.set(place, writer.signals(request));
        requests.post(request.getWrId(), writer.signals(request));
    }
}
