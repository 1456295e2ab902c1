package io.verbsim.agent.table;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

final class NumberMapTest {
    private final NumberMap<String> map = new NumberMap<>();

    @Test
    void numbersComeBackAsTheyWereGivenInAscendingOrder() {
        IntStream.of(72, Integer.MAX_VALUE, 0, 5, -1, 1 << 23).forEach(number -> map.put(number, "QP " + number));

        assertThat(map.remove(5)).isEqualTo("QP 5");
        assertThat(map.find(5)).isNull();
        assertThat(map.get(72)).isEqualTo("QP 72");
        assertThat(map.numbers()).containsExactly(-1, 0, 72, 1 << 23, Integer.MAX_VALUE);
    }

    /** A walk of the rest at each removal would take minutes. */
    @Test
    @Timeout(20)
    void consecutiveNumbersAreRemovedInLinearTime() {
        IntStream.range(0, 500_000).forEach(number -> map.put(number, "MR"));

        assertThat(map.numbers().filter(number -> map.remove(number) != null).count())
                .isEqualTo(500_000);
        assertThat(map.values()).isEmpty();
    }
}
