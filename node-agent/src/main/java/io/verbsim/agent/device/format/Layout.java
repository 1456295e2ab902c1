package io.verbsim.agent.device.format;

import io.verbsim.v1.QpCap;

/**
 * Where a driver has put the rings of a queue. Each device has a record of addresses and sizes for each kind, which
 * verbs passes to the adapter unread, as Linux passes a driver's private data.
 */
public interface Layout {
    interface OfCq {
        int capacity();
    }

    interface OfQp {
        QpCap granted();
    }

    interface OfSrq {
        int maxWr();

        int maxSge();
    }
}
