package io.verbsim.agent.device.mlx4.driver;

import io.verbsim.agent.device.driver.Driver;
import io.verbsim.agent.device.driver.DriverContext;
import io.verbsim.agent.device.driver.DriverCq;
import io.verbsim.agent.device.driver.DriverQp;
import io.verbsim.agent.device.driver.DriverSrq;
import io.verbsim.agent.device.format.EncodedAh;
import io.verbsim.agent.device.format.QpSpec;
import io.verbsim.agent.device.mlx4.format.CqEntry;
import io.verbsim.agent.device.mlx4.format.CqLayout;
import io.verbsim.agent.device.mlx4.format.Mlx4Ah;
import io.verbsim.agent.device.mlx4.format.Mlx4Config;
import io.verbsim.agent.device.mlx4.format.ScatterList;
import io.verbsim.agent.device.mlx4.format.SrqLayout;
import io.verbsim.wire.AddressVector;
import java.util.function.LongSupplier;

/** Makes the software end of each queue. */
public final class Mlx4Driver implements Driver {
    private final Mlx4Config config;
    private final LongSupplier nowNs;

    // One thread runs a node, so one set of working buffers serves all its queues.
    private final WqeDraft draft = new WqeDraft();
    private final ScatterList list = new ScatterList();

    public Mlx4Driver(Mlx4Config config, LongSupplier nowNs) {
        this.config = config;
        this.nowNs = nowNs;
    }

    @Override
    public DriverCq createCq(DriverContext context, int number, int entries) {
        CqLayout layout = CqLayout.allocate(context.rings(), context.port().linkLayer(), config, number, entries);
        return new Mlx4DriverCq(context, layout, new CqEntry(), nowNs);
    }

    @Override
    public DriverSrq createSrq(DriverContext context, int number, int maxWr, int maxSge) {
        return new Mlx4DriverSrq(context.rings(), SrqLayout.allocate(context.rings(), maxWr, maxSge), list);
    }

    @Override
    public DriverQp createQp(DriverContext context, QpSpec spec, Attached attached) {
        return new Mlx4DriverQp(QpProfile.allocate(context, config, spec), attached, draft, list);
    }

    @Override
    public EncodedAh createAh(DriverContext context, int pd, AddressVector destination) {
        return Mlx4Ah.resolve(context.port(), config, pd, destination);
    }
}
