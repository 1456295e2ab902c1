package io.verbsim.runtime.time;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

final class VirtualClockTest {
    private final VirtualClock clock = new VirtualClock();
    private final List<String> ran = new ArrayList<>();

    @Test
    void tasksRunByDueTimeAndThenInOrderOfSubmission() {
        clock.schedule(20, note("late"));
        clock.schedule(10, () -> clock.execute(note("third")));
        clock.schedule(10, note("second"));
        clock.execute(note("first"));
        assertThat(ran).isEmpty();

        clock.advanceTo(50);

        assertThat(ran).containsExactly("first@0", "second@10", "third@10", "late@20");
        assertThat(clock.nowNs()).isEqualTo(50);
    }

    @Test
    void taskBeyondTheDeadlineWaitsAndTimeStandsStill() {
        clock.schedule(10, note("due"));

        assertThat(clock.runNext(9)).isFalse();
        assertThat(clock.nowNs()).isZero();
        assertThat(clock.runNext(10)).isTrue();
        clock.advanceTo(5);
        assertThat(clock.nowNs()).isEqualTo(10);
    }

    @Test
    void cancelledTasksAndClosedScopesLeaveTheClockIdle() {
        VirtualClock.Scope scope = clock.newScope();
        scope.schedule(10, note("killed"));
        clock.schedule(10, note("cancelled")).cancel();
        assertThat(clock.idle()).isFalse();

        scope.close();
        scope.execute(note("posthumous"));

        assertThat(clock.idle()).isTrue();
    }

    @Test
    void endlessDelayDoesNotWrapIntoThePast() {
        clock.advanceTo(10);
        clock.schedule(Long.MAX_VALUE, note("never"));

        assertThat(clock.runNext(Long.MAX_VALUE - 1)).isFalse();
    }

    @Test
    void taskThatDrivesTheClockFailsAndTheClockGoesOn() {
        clock.execute(() -> clock.advanceTo(10));
        clock.execute(note("next"));

        assertThatThrownBy(() -> clock.runNext(0)).isInstanceOf(IllegalStateException.class);
        assertThat(clock.runNext(0)).isTrue();
    }

    @Test
    void timerFiresOnceAtItsLatestDeadline() {
        Timer timer = new Timer(clock, note("expired"));
        timer.start(10);
        clock.schedule(5, () -> timer.start(10));
        clock.schedule(20, () -> timer.start(100));
        clock.schedule(21, () -> timer.start(1));
        clock.schedule(30, () -> timer.start(10));
        clock.schedule(35, timer::stop);

        clock.advanceTo(1000);

        assertThat(ran).containsExactly("expired@15", "expired@22");
    }

    private Runnable note(String name) {
        return () -> ran.add(name + "@" + clock.nowNs());
    }
}
