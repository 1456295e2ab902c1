package io.verbsim.agent.device.hns.driver;

import io.verbsim.agent.device.driver.Driver;
import io.verbsim.agent.device.driver.DriverContext;
import io.verbsim.agent.device.driver.DriverCq;
import io.verbsim.agent.device.driver.DriverQp;
import io.verbsim.agent.device.driver.DriverSrq;
import io.verbsim.agent.device.format.EncodedAh;
import io.verbsim.agent.device.format.QpSpec;
import io.verbsim.agent.device.hns.format.CqEntry;
import io.verbsim.agent.device.hns.format.CqLayout;
import io.verbsim.agent.device.hns.format.HnsAh;
import io.verbsim.agent.device.hns.format.QpGeometry;
import io.verbsim.agent.device.hns.format.ScatterList;
import io.verbsim.agent.device.hns.format.SrqLayout;
import io.verbsim.agent.device.hns.format.WqeCopy;
import io.verbsim.wire.AddressVector;
import java.util.function.LongSupplier;

/** Makes the software end of each queue. */
public final class HnsDriver implements Driver {
    private final LongSupplier nowNs;

    // One thread runs a node, so one set of working buffers serves all its queues.
    private final WqeCopy draft = new WqeCopy();
    private final ScatterList list = new ScatterList();

    public HnsDriver(LongSupplier nowNs) {
        this.nowNs = nowNs;
    }

    @Override
    public DriverCq createCq(DriverContext context, int number, int entries) {
        return new HnsDriverCq(context, CqLayout.allocate(context.rings(), number, entries), new CqEntry(), 0, nowNs);
    }

    @Override
    public DriverSrq createSrq(DriverContext context, int number, int maxWr, int maxSge) {
        return new HnsDriverSrq(context, SrqLayout.allocate(context.rings(), number, maxWr, maxSge), 0, list);
    }

    @Override
    public DriverQp createQp(DriverContext context, QpSpec spec, Attached attached) {
        return new HnsDriverQp(QpProfile.allocate(context, spec, QpGeometry.of(spec), true), attached, draft, list);
    }

    @Override
    public EncodedAh createAh(DriverContext context, int pd, AddressVector destination) {
        return HnsAh.of(context.port(), destination);
    }
}
