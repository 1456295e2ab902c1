package io.verbsim.agent.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import org.junit.jupiter.api.Test;

final class PostTimesTest {
    private final PostTimes times = new PostTimes();

    @Test
    void eachSendGetsTheTimeOfItsOwnChain() {
        Random random = new Random(1);
        Queue<Long> model = new ArrayDeque<>();
        for (long nowNs = 1; nowNs < 2000; nowNs++) {
            int sends = random.nextInt(4);
            post(sends, nowNs);
            model.addAll(Collections.nCopies(sends, nowNs));
            for (int fetches = random.nextInt(nowNs < 500 ? 3 : 6); fetches > 0 && !model.isEmpty(); fetches--) {
                assertThat(times.next()).isEqualTo(model.remove());
            }
        }
    }

    @Test
    void wqeFromOutsideAChainGetsTheLatestDoorbellAndShiftsNoOther() {
        times.onDoorbell(10);
        assertThat(times.next()).isEqualTo(10);
        post(1, 20);
        post(1, 30);

        assertThat(List.of(times.next(), times.next())).containsExactly(20L, 30L);
    }

    @Test
    void resetForgetsWhatWasNeverFetched() {
        post(3, 10);
        times.reset();
        post(1, 20);
        post(1, 30);

        assertThat(times.next()).isEqualTo(20);
    }

    private void post(int sends, long nowNs) {
        times.onDoorbell(nowNs);
        times.onChain(sends);
    }
}
