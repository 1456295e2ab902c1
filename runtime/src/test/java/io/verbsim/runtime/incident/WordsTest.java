package io.verbsim.runtime.incident;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

final class WordsTest {
    @Test
    void longListIsCutAndSaysByHowMuch() {
        assertThat(Words.some(List.of())).isEqualTo("none");
        assertThat(Words.some(List.of(1, 2, 3, 4, 5, 6, 7, 8))).isEqualTo("1, 2, 3, 4, 5, 6, 7, 8");
        assertThat(Words.some(List.of(1, 2, 3, 4, 5, 6, 7, 8, 9, 10))).isEqualTo("1, 2, 3, 4, 5, 6, 7, 8 and 2 more");
    }
}
