package io.verbsim.cli.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.agent.timing.Behaviour;
import io.verbsim.agent.timing.Choice;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

final class ShrinkerTest {
    private static final List<Choice> MADE = IntStream.rangeClosed(1, 40)
            .mapToObj(occasion -> new Choice(Behaviour.LATE_REQUEST, "node-a", 1, occasion, 12))
            .toList();

    private static boolean has(List<Choice> choices, int occasion) {
        return choices.stream().anyMatch(choice -> choice.occasion() == occasion);
    }

    private static Optional<List<Long>> shrink(Predicate<List<Choice>> fails) {
        return new Shrinker(fails, () -> false)
                .shrink(MADE, false)
                .map(answer -> answer.choices().stream().map(Choice::occasion).toList());
    }

    @Test
    void choicesThatAreNeededTogetherAreKept() {
        assertThat(shrink(choices -> has(choices, 7) && has(choices, 31))).contains(List.of(7L, 31L));
    }

    @Test
    void failureThatNeedsNoChoiceGetsNone() {
        assertThat(shrink(choices -> true)).contains(List.of());
    }

    @Test
    void chanceFailuresDoNotHideTheChoiceThatMakesItCertain() {
        SplittableRandom random = new SplittableRandom(1);

        assertThat(shrink(choices -> has(choices, 23) || random.nextInt(100) < 40))
                .contains(List.of(23L));
    }

    @Test
    void failureThatDoesNotRepeatHasNoAnswer() {
        assertThat(shrink(choices -> false)).isEmpty();
    }

    @Test
    void delayIsNotLengthenedIfThatLosesTheFailure() {
        assertThat(new Shrinker(choices -> choices.contains(MADE.get(4)), () -> false)
                        .shrink(MADE, false)
                        .orElseThrow()
                        .choices())
                .containsExactly(MADE.get(4));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void shardsCoverEveryRunOnce(int base) {
        List<Shard> shards = IntStream.range(base, base + 4)
                .mapToObj(index -> new Shard.Reader().convert(index + "/4"))
                .toList();

        assertThat(shards).map(Shard::first).containsExactlyInAnyOrder(0, 1, 2, 3);
        assertThat(shards).map(shard -> shard.share(10)).containsExactlyInAnyOrder(3, 3, 2, 2);
    }
}
