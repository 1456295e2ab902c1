package io.verbsim.agent.device.dump;

import io.verbsim.v1.RingRecord;
import java.util.List;

/**
 * What {@code verbsim qps} and {@code verbsim rings} show of a queue. A Java driver can tell wr_ids and what has been
 * polled. Of a program's queue, only what the adapter knows is shown. A dump has up to so many of the latest entries.
 */
public interface QueueView {
    interface OfQp {
        int outstandingSends();

        int outstandingReceives();

        /** Whether the send queue is full of requests that will have no completion. */
        boolean fullOfUnsignaled();

        List<RingRecord> dump(int limit);
    }

    interface OfCq {
        /** Shows the entries of one QP. */
        RingRecord dump(int qpNumber, boolean datagram, int limit);
    }

    interface OfSrq {
        /** Counting may take a walk of the ring. */
        int outstanding();

        RingRecord dump(int limit);
    }
}
