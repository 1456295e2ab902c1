package io.verbsim.agent.device.hns;

import io.verbsim.agent.device.Device;
import io.verbsim.agent.device.DeviceTraits;
import io.verbsim.agent.device.DriverAh;
import io.verbsim.agent.device.DriverContext;
import io.verbsim.agent.device.DriverCq;
import io.verbsim.agent.device.DriverQp;
import io.verbsim.agent.device.DriverSrq;
import io.verbsim.agent.device.QpSpec;
import io.verbsim.agent.device.adapter.AdapterCq;
import io.verbsim.agent.device.adapter.AdapterQp;
import io.verbsim.agent.device.adapter.AdapterSrq;
import io.verbsim.agent.memory.KeyScheme;
import io.verbsim.v1.DeviceAttr;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.wire.AddressVector;
import io.verbsim.wire.LinkLayer;
import java.util.Set;
import java.util.function.LongSupplier;

/** Allocates the rings of each queue, and puts a driver on one end of them and an adapter on the other. */
public final class HnsDevice implements Device {
    public static final String NAME = "hns";

    private static final DeviceTraits TRAITS = new DeviceTraits(
            false,
            Set.of(LinkLayer.ETHERNET),
            DeviceTraits.USUAL.lastNumber(),
            ErrorNumber.ERROR_NUMBER_EOPNOTSUPP,
            ErrorNumber.ERROR_NUMBER_EOPNOTSUPP);

    private final LongSupplier nowNs;

    // One thread runs a node, so each side needs just one set of working buffers, however many queues there are.
    private final WqeCopy driverDraft = new WqeCopy();
    private final ScatterList driverList = new ScatterList();
    private final WqeReader adapterReader = new WqeReader();
    private final ScatterList adapterList = new ScatterList();
    private int lastSrqNumber;

    public HnsDevice(LongSupplier nowNs) {
        this.nowNs = nowNs;
    }

    @Override
    public DeviceAttr attributes() {
        return HnsLimits.ATTRIBUTES;
    }

    @Override
    public DeviceTraits traits() {
        return TRAITS;
    }

    @Override
    public boolean flushesByItself() {
        return false;
    }

    /** A new key is its index in the table, rotated left by 8. */
    @Override
    public KeyScheme keyScheme() {
        return new KeyScheme() {
            @Override
            public int newTag(int proposed) {
                return 0;
            }
        };
    }

    @Override
    public int firstQpNumber() {
        return HnsLimits.FIRST_QP_NUMBER;
    }

    @Override
    public Ends<DriverCq, AdapterCq> createCq(DriverContext context, int cqNumber, int entries) {
        CqLayout layout = CqLayout.allocate(context.rings(), cqNumber, entries);
        HnsAdapterCq adapter = new HnsAdapterCq(context.rings(), layout, 0);
        return new Ends<>(new HnsDriverCq(context, layout, 0, nowNs, adapter::onDoorbell), adapter);
    }

    @Override
    public Ends<DriverSrq, AdapterSrq> createSrq(DriverContext context, int maxWr, int maxSge) {
        SrqLayout layout = SrqLayout.allocate(context.rings(), ++lastSrqNumber, maxWr, maxSge);
        HnsAdapterSrq adapter = new HnsAdapterSrq(context.rings(), layout, 0, adapterList);
        return new Ends<>(new HnsDriverSrq(context.rings(), layout, 0, driverList, adapter::onDoorbell), adapter);
    }

    @Override
    public Ends<DriverQp, AdapterQp> createQp(DriverContext context, QpSpec spec, Runnable onDoorbell) {
        QpProfile profile = QpProfile.allocate(context, spec, QpGeometry.of(spec), true);
        HnsAdapterQp adapter =
                new HnsAdapterQp(context.rings(), profile.layout(), adapterReader, adapterList, onDoorbell);
        return new Ends<>(new HnsDriverQp(profile, spec, driverDraft, driverList, adapter::onDoorbell), adapter);
    }

    @Override
    public DriverAh createAh(DriverContext context, int pd, AddressVector destination) {
        return HnsAh.of(context.port(), destination);
    }
}
