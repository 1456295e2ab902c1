package io.verbsim.agent.device;

import io.verbsim.agent.device.adapter.AdapterCq;
import io.verbsim.agent.device.adapter.AdapterQp;
import io.verbsim.agent.device.adapter.AdapterSrq;

/** Makes the two ends of each kind of queue. */
public interface Queues {
    Device.Ends<DriverCq, AdapterCq> createCq(DriverContext context, int cqNumber, int entries);

    Device.Ends<DriverSrq, AdapterSrq> createSrq(DriverContext context, int maxWr, int maxSge);

    /** The adapter runs {@code onDoorbell} when the send doorbell rings, and it may fetch WQEs at once. */
    Device.Ends<DriverQp, AdapterQp> createQp(DriverContext context, QpSpec spec, Runnable onDoorbell);
}
