package io.verbsim.cli.soak;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class HistoryTest {
    private static final Vitals COLD = new Vitals(0, 0, 0, 0, 0);
    private static final Vitals WARM = new Vitals(50_000_000, 50_000_000, 20, 20, 0);

    @Test
    void growthInTheFirstHalfIsWarmingUp() {
        assertThat(new History("a", List.of(COLD, WARM, WARM, WARM)).failures()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "51100000 50000000 20 20 0, a grew from 50000000 to 51100000 bytes of heap",
        "50000000 70000000 20 20 0, bytes of direct memory",
        "50000000 50000000 37 20 0, from 20 to 37 threads",
        "50000000 50000000 20 37 0, from 20 to 37 open files",
        "50000000 50000000 20 20 1, a leaked Netty buffers"
    })
    void growthInTheSecondHalfFails(String last, String failure) {
        assertThat(new History("a", List.of(COLD, WARM, WARM, Vitals.parse(last))).failures())
                .singleElement()
                .asString()
                .contains(failure);
    }
}
