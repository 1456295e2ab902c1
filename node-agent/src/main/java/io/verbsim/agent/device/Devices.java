package io.verbsim.agent.device;

import com.google.common.collect.ImmutableMap;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.cxgb3.Cxgb3Device;
import io.verbsim.agent.device.hns.HnsDevice;
import io.verbsim.agent.device.mlx4.Mlx4Device;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.LongSupplier;

/** The devices that a node can emulate. */
public final class Devices {
    private static final Map<String, Function<LongSupplier, Device>> BY_NAME = ImmutableMap.of(
            Mlx4Device.NAME,
            Mlx4Device::new,
            HnsDevice.NAME,
            HnsDevice::new,
            Cxgb3Device.NAME,
            nowNs -> new Cxgb3Device(nowNs, new Mlx4Device(nowNs)));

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
}
