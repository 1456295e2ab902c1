package io.verbsim.agent.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbsim.runtime.incident.Refused;
import org.junit.jupiter.api.Test;

class HeapShareTest {
    private final HeapShare.Budget budget = new HeapShare.Budget(1600);
    private final HeapShare first = new HeapShare(budget);
    private final HeapShare second = new HeapShare(budget);

    @Test
    void eachContextLeavesAQuarterOfWhatItFinds() {
        first.take(1200, "QP");
        assertThatThrownBy(() -> first.take(1, "QP")).hasMessageContaining("no room for another QP");

        second.take(300, "QP");
        assertThatThrownBy(() -> second.take(1, "QP")).isInstanceOf(Refused.class);
    }

    @Test
    void contextAtItsShareMayStillBorrowUpToTheBudget() {
        first.take(1200, "QP");

        assertThat(first.borrow(400)).isTrue();
        assertThat(first.borrow(1)).isFalse();
    }

    @Test
    void closingReturnsEverythingOnce() {
        first.take(1200, "QP");
        first.close();
        first.give(1200);

        assertThat(second.borrow(1600)).isTrue();
        assertThat(second.borrow(1)).isFalse();
    }
}
