package io.verbsim.agent.verbs;

import io.verbsim.agent.device.Device;
import io.verbsim.agent.device.DriverSrq;
import io.verbsim.agent.device.Queues;
import io.verbsim.agent.device.adapter.AdapterSrq;
import io.verbsim.agent.device.adapter.ReceiveSource;
import io.verbsim.agent.device.adapter.RecvWqe;
import io.verbsim.agent.memory.Accessor;
import io.verbsim.v1.Event;
import io.verbsim.v1.EventType;
import io.verbsim.v1.SrqAttr;

/** A shared receive queue, with its limit event. */
final class Srq implements ReceiveSource {
    final DriverSrq driver;
    final Pd pd;
    final Accessor accessor;
    final Users users;
    final int number;
    private final Context context;

    private final AdapterSrq adapter;
    private int limit;

    Srq(Context context, int number, Pd pd, int maxWr, int maxSge, Queues queues) {
        Device.Ends<DriverSrq, AdapterSrq> ends = queues.createSrq(context.forDriver, maxWr, maxSge);
        this.context = context;
        this.number = number;
        this.pd = pd;
        this.driver = ends.driver();
        this.adapter = ends.adapter();
        this.accessor = new Accessor(pd.domain(), "SRQ " + number);
        this.users = new Users(accessor.toString());
        pd.users().add(accessor.toString());
    }

    @Override
    public boolean nextRecv(RecvWqe wqe) {
        if (!adapter.nextRecv(wqe)) {
            return false;
        }
        if (limit > 0 && adapter.available() < limit) {
            limit = 0;
            context.events()
                    .add(Event.newBuilder()
                            .setType(EventType.EVENT_TYPE_SRQ_LIMIT_REACHED)
                            .setSrq(number)
                            .build());
        }
        return true;
    }

    void arm(int newLimit) {
        limit = Checks.atMost("srq_limit", newLimit, driver.maxWr());
    }

    SrqAttr attributes() {
        return SrqAttr.newBuilder()
                .setMaxWr(driver.maxWr())
                .setMaxSge(driver.maxSge())
                .setSrqLimit(limit)
                .build();
    }

    void destroy() {
        users.requireNone();
        driver.destroy();
        pd.users().remove(accessor.toString());
        context.events().removeIf(event -> event.getSrq() == number);
    }
}
