package io.verbsim.agent.device;

import com.google.common.collect.ImmutableMap;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.cxgb3.adapter.Cxgb3Adapter;
import io.verbsim.agent.device.cxgb3.driver.Cxgb3Driver;
import io.verbsim.agent.device.cxgb3.format.Cxgb3Limits;
import io.verbsim.agent.device.hns.adapter.HnsAdapter;
import io.verbsim.agent.device.hns.driver.HnsDriver;
import io.verbsim.agent.device.hns.format.HnsLimits;
import io.verbsim.agent.device.mlx4.adapter.Mlx4Adapter;
import io.verbsim.agent.device.mlx4.driver.Mlx4Driver;
import io.verbsim.agent.device.mlx4.format.Mlx4Config;
import io.verbsim.agent.device.mlx4.format.Mlx4Limits;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.LongSupplier;

/** The devices that a node can emulate. */
public final class Devices {
    private static final Map<String, Function<LongSupplier, Device>> BY_NAME = ImmutableMap.of(
            Mlx4Limits.NAME, Devices::mlx4, HnsLimits.NAME, Devices::hns, Cxgb3Limits.NAME, Devices::cxgb3);

    private Devices() {}

    /**
     * Makes a device for one node, whose thread alone may use it.
     *
     * @param nowNs the clock of {@link Cqe#timestampNs}
     * @throws IllegalArgumentException if no device has the name, in any letter case
     */
    public static Device create(String name, LongSupplier nowNs) {
        Function<LongSupplier, Device> factory = BY_NAME.get(name.toLowerCase(Locale.ROOT));
        if (factory == null) {
            throw new IllegalArgumentException(
                    "unknown device '" + name + "': the known devices are " + String.join(", ", names()));
        }
        return factory.apply(nowNs);
    }

    public static List<String> names() {
        return List.copyOf(BY_NAME.keySet());
    }

    private static Device mlx4(LongSupplier nowNs) {
        return new Device(new Mlx4Adapter(Mlx4Config.CONNECTX_3_PRO), new Mlx4Driver(Mlx4Config.CONNECTX_3_PRO, nowNs));
    }

    private static Device hns(LongSupplier nowNs) {
        return new Device(new HnsAdapter(), new HnsDriver(nowNs));
    }

    private static Device cxgb3(LongSupplier nowNs) {
        Cxgb3Adapter adapter = new Cxgb3Adapter();
        return new Device(adapter, new Cxgb3Driver(adapter.memory(), nowNs), mlx4(nowNs));
    }
}
