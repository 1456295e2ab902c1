package io.verbsim.runtime.time;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

final class SoloClockTest {
    private record Ran(long dueNs, int added) {}

    @Test
    void eventsRunByTimeAndThenInTheOrderOfAdding() {
        SoloClock clock = new SoloClock();
        Random random = new Random(1);
        List<Ran> wanted = new ArrayList<>();
        List<Ran> ran = new ArrayList<>();
        for (int added = 0; added < 20_000; added++) {
            long delayNs = random.nextInt(random.nextBoolean() ? 30 : 20_000);
            int number = added;
            Scheduler.Scheduled task = clock.schedule(delayNs, () -> ran.add(new Ran(clock.nowNs(), number)));
            if (added % 7 == 0) {
                task.cancel();
            } else {
                wanted.add(new Ran(clock.nowNs() + delayNs, added));
            }
            if (random.nextInt(5) != 0) {
                clock.runNext();
            }
        }
        while (clock.runNext()) {
            assertThat(ran.size()).isLessThanOrEqualTo(wanted.size());
        }
        wanted.sort(Comparator.comparingLong(Ran::dueNs));
        assertThat(ran).isEqualTo(wanted);
    }
}
