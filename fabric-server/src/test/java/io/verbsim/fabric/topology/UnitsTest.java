package io.verbsim.fabric.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

final class UnitsTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "100Gbps",
                "100 Gb/s",
                "100gbit",
                "100GBPS",
                "100 Gbit/s",
                "0.1Tbps",
                "100000 Mbps",
                "100\u00a0Gb/s"
            })
    void spellingsOfARateAreTheSame(String text) {
        assertThat(Units.bitsPerSecond(text)).isEqualTo(100_000_000_000L);
    }

    @ParameterizedTest
    @ValueSource(strings = {"5us", "5 \u00b5s", "5\u03bcs", "5US", "5000ns", "0.005 ms", ".000005s"})
    void spellingsOfATimeAreTheSame(String text) {
        assertThat(Units.nanoseconds(text)).isEqualTo(5000);
    }

    @ParameterizedTest
    @CsvSource({"9000B, 9000", "64KiB, 65536", "64 kib, 65536", "1MB, 1000000", "1.5MiB, 1572864"})
    void sizesAreBinaryOnlyWithAnI(String text, long bytes) {
        assertThat(Units.bytes(text)).isEqualTo(bytes);
    }

    @Test
    void bitsAndBytesAreNeverGuessed() {
        assertThatThrownBy(() -> Units.bitsPerSecond("12.5GB/s")).hasMessageContaining("may mean bytes");
        assertThatThrownBy(() -> Units.bytes("8Mb")).hasMessageContaining("may mean bits");
    }
}
