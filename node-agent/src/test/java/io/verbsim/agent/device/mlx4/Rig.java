package io.verbsim.agent.device.mlx4;

import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.Device;
import io.verbsim.agent.device.DeviceRig;
import io.verbsim.agent.device.mlx4.adapter.Mlx4Adapter;
import io.verbsim.agent.device.mlx4.driver.Mlx4Driver;
import io.verbsim.agent.device.mlx4.format.Mlx4Config;
import io.verbsim.agent.device.mlx4.format.Mlx4Limits;
import io.verbsim.agent.device.mlx4.format.QpLayout;
import io.verbsim.agent.verbs.Qp;
import io.verbsim.v1.WrOpcode;
import io.verbsim.wire.PortAddress;
import java.util.Set;
import java.util.stream.Collectors;

/** An mlx4 on real arenas. */
final class Rig extends DeviceRig {
    static final Set<WrOpcode> ALL = Set.copyOf(Mlx4Limits.ATTRIBUTES.getOperationsList());
    static final Set<WrOpcode> USER = ALL.stream()
            .filter(operation -> !operation.name().matches(".*(MASKED|FAST_REG).*"))
            .collect(Collectors.toUnmodifiableSet());

    Rig() {
        this(Bench.INFINIBAND, Mlx4Config.CONNECTX_3_PRO, 255);
    }

    Rig(PortAddress port, Mlx4Config config, int cqEntries) {
        super(nowNs -> new Device(new Mlx4Adapter(config), new Mlx4Driver(config, nowNs)), port, cqEntries);
    }

    static QpLayout layout(Qp qp) {
        return (QpLayout) qp.driver.layout();
    }
}
