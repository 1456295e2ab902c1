package io.verbsim.agent.device.mlx4;

import io.verbsim.agent.device.Device;
import io.verbsim.agent.device.DriverAh;
import io.verbsim.agent.device.DriverContext;
import io.verbsim.agent.device.DriverCq;
import io.verbsim.agent.device.DriverQp;
import io.verbsim.agent.device.DriverSrq;
import io.verbsim.agent.device.QpSpec;
import io.verbsim.agent.device.UserAbi;
import io.verbsim.agent.device.adapter.AdapterCq;
import io.verbsim.agent.device.adapter.AdapterQp;
import io.verbsim.agent.device.adapter.AdapterSrq;
import io.verbsim.v1.DeviceAttr;
import io.verbsim.wire.AddressVector;
import java.util.Optional;
import java.util.function.LongSupplier;

/** Allocates the rings of each queue, and puts a driver on one end of them and an adapter on the other. */
public final class Mlx4Device implements Device {
    public static final String NAME = "mlx4";

    private final Mlx4Config config;
    private final LongSupplier nowNs;

    // One thread runs a node, so each side needs just one set of working buffers, however many queues there are.
    private final WqeDraft driverDraft = new WqeDraft();
    private final ScatterList driverList = new ScatterList();
    private final WqeReader adapterReader = new WqeReader();
    private final ScatterList adapterList = new ScatterList();

    public Mlx4Device(LongSupplier nowNs) {
        this(Mlx4Config.CONNECTX_3_PRO, nowNs);
    }

    Mlx4Device(Mlx4Config config, LongSupplier nowNs) {
        this.config = config;
        this.nowNs = nowNs;
    }

    @Override
    public DeviceAttr attributes() {
        return Mlx4Limits.ATTRIBUTES;
    }

    @Override
    public Optional<UserAbi> userAbi() {
        return Optional.of(new Mlx4UserAbi(config, adapterReader, adapterList));
    }

    @Override
    public int firstQpNumber() {
        return QpLayout.FIRST_ORDINARY_NUMBER;
    }

    @Override
    public Ends<DriverCq, AdapterCq> createCq(DriverContext context, int cqNumber, int entries) {
        CqLayout layout = CqLayout.allocate(context, config, cqNumber, entries);
        Mlx4AdapterCq adapter = new Mlx4AdapterCq(context.rings(), layout);
        return new Ends<>(new Mlx4DriverCq(context.rings(), layout, nowNs, adapter::onArmDoorbell), adapter);
    }

    @Override
    public Ends<DriverSrq, AdapterSrq> createSrq(DriverContext context, int maxWr, int maxSge) {
        SrqLayout layout = SrqLayout.allocate(context.rings(), maxWr, maxSge);
        return new Ends<>(
                new Mlx4DriverSrq(context.rings(), layout, driverList),
                new Mlx4AdapterSrq(context.rings(), layout, adapterList));
    }

    @Override
    public Ends<DriverQp, AdapterQp> createQp(DriverContext context, QpSpec spec, Runnable onDoorbell) {
        QpProfile profile = QpProfile.allocate(context, config, spec);
        Mlx4AdapterQp adapter =
                new Mlx4AdapterQp(context.rings(), profile.layout(), adapterReader, adapterList, onDoorbell);
        return new Ends<>(new Mlx4DriverQp(profile, spec, driverDraft, driverList, adapter::onSendDoorbell), adapter);
    }

    @Override
    public DriverAh createAh(DriverContext context, int pd, AddressVector destination) {
        return Mlx4Ah.resolve(context.port(), config, pd, destination);
    }
}
