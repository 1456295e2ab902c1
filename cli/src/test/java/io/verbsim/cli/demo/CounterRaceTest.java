package io.verbsim.cli.demo;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.PrintWriter;
import java.io.Writer;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class CounterRaceTest {
    @ParameterizedTest
    @CsvSource({
        "5, 0, 2, 1, 3, the counter is 4",
        "4, 0, 1, 1, 3, 'the fetched values are 0 to 3, each exactly once'",
        "4, 2, 0, 1, 3, each node's values rise"
    })
    void wrongResultFailsTheDemo(long counter, long a0, long a1, long b0, long b1, String claim) {
        List<long[]> fetched = List.of(new long[] {a0, a1}, new long[] {b0, b1});

        assertThatThrownBy(() -> CounterRace.judge(counter, fetched, new Account(new PrintWriter(Writer.nullWriter()))))
                .hasMessageContaining("it is not true that " + claim);
    }
}
