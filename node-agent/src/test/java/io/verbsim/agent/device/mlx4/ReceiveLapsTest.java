package io.verbsim.agent.device.mlx4;

import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.ReceiveTraffic;
import io.verbsim.agent.device.mlx4.format.Mlx4Config;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class ReceiveLapsTest {
    @ParameterizedTest(name = "{0}-byte CQEs, seed {1}")
    @CsvSource({"32, 1", "64, 2"})
    void everyReceiveCompletesOnceUnlessItsQpIsCleanedAway(int cqeSize, long seed) {
        try (Rig rig = new Rig(Bench.INFINIBAND, new Mlx4Config(1, cqeSize, true, true, false), 15)) {
            new ReceiveTraffic(rig, true, seed).run();
        }
    }
}
