package io.verbsim.sdk.internal;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class AwakeClockTest {
    private static final long MILLISECOND = 1_000_000;

    private long realNs;
    private long stoppedNs;
    private final AwakeClock clock = new AwakeClock(() -> realNs, parkNs -> realNs += parkNs + stoppedNs);

    @Test
    void timeForWhichTheThreadWasStoppedDoesNotCount() {
        clock.park(30 * MILLISECOND);
        stoppedNs = 60_000 * MILLISECOND;
        clock.park(30 * MILLISECOND);
        stoppedNs = 0;
        clock.park(20 * MILLISECOND);

        assertThat(clock.nowNs()).isEqualTo(50 * MILLISECOND);
    }
}
