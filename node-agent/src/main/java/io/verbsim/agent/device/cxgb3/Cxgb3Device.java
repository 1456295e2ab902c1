package io.verbsim.agent.device.cxgb3;

import io.verbsim.agent.device.Device;
import io.verbsim.agent.device.DeviceCause;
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
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.DeviceAttr;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.wire.AddressVector;
import io.verbsim.wire.LinkLayer;
import java.util.Set;
import java.util.function.LongSupplier;

/** Allocates the rings of each queue, and puts a driver on one end of them and an adapter on the other. */
public final class Cxgb3Device implements Device {
    public static final String NAME = "cxgb3";

    private static final DeviceTraits TRAITS = new DeviceTraits(
            true,
            Set.of(LinkLayer.ETHERNET),
            CqEntry.MAX_QP_NUMBER,
            ErrorNumber.ERROR_NUMBER_EINVAL,
            ErrorNumber.ERROR_NUMBER_ENOSYS);

    /** The firmware keeps the numbers below for itself. */
    private static final int FIRST_QP_NUMBER = 32;

    private final LongSupplier nowNs;
    private final Device management;
    private final CardMemory memory = new CardMemory();
    private final Stags stags = new Stags(memory, new PblPool());

    // One thread runs a node, so each side needs just one working buffer, however many queues there are.
    private final WqeBuffer driverBuffer = new WqeBuffer();
    private final WqeReader adapterReader = new WqeReader(memory);

    /** T3 has no UD, so another device must lend the rings of QP 1 for connections that run RC. */
    public Cxgb3Device(LongSupplier nowNs, Device management) {
        this.management = management;
        this.nowNs = nowNs;
    }

    @Override
    public DeviceAttr attributes() {
        return Cxgb3Limits.ATTRIBUTES;
    }

    @Override
    public DeviceTraits traits() {
        return TRAITS;
    }

    @Override
    public KeyScheme keyScheme() {
        return new KeyMirror(stags);
    }

    @Override
    public Device forManagement() {
        return management;
    }

    @Override
    public int firstQpNumber() {
        return FIRST_QP_NUMBER;
    }

    @Override
    public Ends<DriverCq, AdapterCq> createCq(DriverContext context, int cqNumber, int entries) {
        CqLayout layout = CqLayout.allocate(context.rings(), cqNumber, entries);
        Cxgb3AdapterCq adapter = new Cxgb3AdapterCq(context.rings(), layout, 0);
        return new Ends<>(new Cxgb3DriverCq(context.rings(), layout, 0, nowNs, adapter), adapter);
    }

    @Override
    public Ends<DriverQp, AdapterQp> createQp(DriverContext context, QpSpec spec, Runnable onDoorbell) {
        QpLayout layout = QpLayout.allocate(
                context.rings(),
                spec,
                ((Cxgb3DriverCq) spec.sendCq()).number(),
                ((Cxgb3DriverCq) spec.recvCq()).number());
        Cxgb3AdapterQp adapter = new Cxgb3AdapterQp(context.rings(), layout, adapterReader, onDoorbell);
        return new Ends<>(
                new Cxgb3DriverQp(new QpProfile(context, spec, layout, stags, driverBuffer, adapter)), adapter);
    }

    @Override
    public Ends<DriverSrq, AdapterSrq> createSrq(DriverContext context, int maxWr, int maxSge) {
        throw missing("SRQs");
    }

    @Override
    public DriverAh createAh(DriverContext context, int pd, AddressVector destination) {
        throw missing("address handles");
    }

    CardMemory memory() {
        return memory;
    }

    private static Refused missing(String objects) {
        return Refused.of(
                TRAITS.missingVerb(), Reason.of(DeviceCause.UNSUPPORTED_OPERATION, "cxgb3 has no %s", objects));
    }
}
