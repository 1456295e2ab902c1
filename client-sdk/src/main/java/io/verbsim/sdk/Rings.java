package io.verbsim.sdk;

import io.verbsim.v1.ReadRingsResponse;
import java.util.List;

/** The rings of one QP at one instant, as {@link Cluster#rings} read them from the device's memory. */
public final class Rings {
    private final ReadRingsResponse response;

    Rings(ReadRingsResponse response) {
        this.response = response;
    }

    /** The QP at that instant. */
    public QueuePairInfo queuePair() {
        return new QueuePairInfo(response.getQp());
    }

    /** Its work queues, then its send CQ, then its receive CQ if that is another. */
    public List<Ring> all() {
        return response.getRingsList().stream().map(Ring::new).toList();
    }

    @Override
    public String toString() {
        return "rings of " + queuePair();
    }
}
