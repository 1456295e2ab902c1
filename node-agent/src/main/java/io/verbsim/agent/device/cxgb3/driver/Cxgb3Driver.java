package io.verbsim.agent.device.cxgb3.driver;

import io.verbsim.agent.device.cxgb3.format.CqLayout;
import io.verbsim.agent.device.cxgb3.format.Cxgb3Limits;
import io.verbsim.agent.device.cxgb3.format.PblPool;
import io.verbsim.agent.device.cxgb3.format.QpLayout;
import io.verbsim.agent.device.cxgb3.format.QpStatus;
import io.verbsim.agent.device.cxgb3.format.WqeBuffer;
import io.verbsim.agent.device.driver.Driver;
import io.verbsim.agent.device.driver.DriverContext;
import io.verbsim.agent.device.driver.DriverCq;
import io.verbsim.agent.device.driver.DriverQp;
import io.verbsim.agent.device.driver.DriverSrq;
import io.verbsim.agent.device.format.EncodedAh;
import io.verbsim.agent.device.format.QpSpec;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.wire.AddressVector;
import java.util.function.LongSupplier;

/** Makes the software end of each queue. */
public final class Cxgb3Driver implements Driver {
    private final Regions regions;
    private final LongSupplier nowNs;

    // One thread runs a node, so one working buffer serves all its queues.
    private final WqeBuffer draft = new WqeBuffer();

    public Cxgb3Driver(AddressSpace cardMemory, LongSupplier nowNs) {
        this.regions = new Regions(cardMemory, new PblPool(PblPool.FIRST_FOR_STAG0));
        this.nowNs = nowNs;
    }

    @Override
    public DriverCq createCq(DriverContext context, int number, int entries) {
        return new Cxgb3DriverCq(context, CqLayout.allocate(context.rings(), number, entries), 0, nowNs);
    }

    @Override
    public DriverQp createQp(DriverContext context, QpSpec spec, Attached attached) {
        Cxgb3DriverCq sendCq = (Cxgb3DriverCq) attached.sendCq();
        Cxgb3DriverCq recvCq = (Cxgb3DriverCq) attached.recvCq();
        QpLayout layout = QpLayout.allocate(context.rings(), spec, sendCq.layout(), recvCq.layout());
        QpStatus status = new QpStatus(context.rings(), layout);
        return new Cxgb3DriverQp(new QpProfile(context, spec, status, sendCq, recvCq, regions, draft));
    }

    @Override
    public DriverSrq createSrq(DriverContext context, int number, int maxWr, int maxSge) {
        throw Cxgb3Limits.missing("SRQs");
    }

    @Override
    public EncodedAh createAh(DriverContext context, int pd, AddressVector destination) {
        throw Cxgb3Limits.missing("address handles");
    }
}
