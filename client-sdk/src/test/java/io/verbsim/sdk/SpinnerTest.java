package io.verbsim.sdk;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.sdk.internal.TimeBase;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SpinnerTest {
    private final Ticks time = new Ticks();
    private final Spinner spinner = new Spinner(time);

    /** Returns how many of the waits spun. */
    private long waits(int count, long lengthNs) {
        return IntStream.range(0, count)
                .filter(unused -> {
                    long startNs = time.nowNs;
                    spinner.spin(() -> time.nowNs - startNs >= lengthNs, TimeBase.FOREVER);
                    return time.nowNs > startNs;
                })
                .count();
    }

    @Test
    void longWaitsSoonStopSpinningAndShortOnesStartAgain() {
        assertThat(waits(1000, 5)).isEqualTo(1000);
        assertThat(waits(10_000, 50)).isLessThan(20);
        assertThat(waits(10_000, 5)).isGreaterThan(8900);
    }

    @Test
    void spinNeverOutlastsTheTimeout() {
        spinner.spin(() -> false, 3);
        assertThat(time.nowNs).isLessThanOrEqualTo(3);
    }

    /** Each yield takes a nanosecond, and a spin may take ten. */
    private static final class Ticks implements TimeBase {
        long nowNs;

        @Override
        public long nowNs() {
            return nowNs;
        }

        @Override
        public void idle() {
            nowNs++;
        }

        @Override
        public long spinNs() {
            return 10;
        }

        @Override
        public void park(long timeoutNs, Supplier<String> awaited) {}

        @Override
        public void unpark(Thread thread) {}

        @Override
        public void onActivity() {}
    }
}
