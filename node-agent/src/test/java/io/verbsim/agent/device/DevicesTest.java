package io.verbsim.agent.device;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Locale;
import org.junit.jupiter.api.Test;

final class DevicesTest {
    @Test
    void everyNameMakesItsDeviceInAnyLetterCase() {
        assertThat(Devices.names()).contains("mlx4").allSatisfy(name -> {
            Device device = Devices.create(name.toUpperCase(Locale.ROOT), () -> 0);
            assertThat(device.adapter().attributes().getDevice()).isEqualTo(name);
        });
    }

    @Test
    void unknownNameIsAnsweredWithTheKnownOnes() {
        assertThatThrownBy(() -> Devices.create("mlx9", () -> 0))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContainingAll("mlx9", "mlx4");
    }
}
