package io.verbsim.cli.run;

import io.verbsim.agent.timing.Choice;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Finds a few of a failed run's choices that are enough to make it fail again. Live programs are not deterministic, so
 * one failure proves little, and an answer must fail many times in a row.
 */
final class Shrinker {
    /** A delay this long outlasts the noise of a busy machine. */
    private static final int AMPLE_MS = 250;

    private static final int REPEATS = 12;

    /** A program that mostly fails by itself is better shown with the timing that makes it certain. */
    private static final int REPEATS_WITH_NO_CHOICE = 24;

    /** A longer list helps nobody, and the seed stands for it. */
    private static final int MAX_LISTED = 16;

    /** Runs the programs under these choices alone, and says whether they failed in the same way. */
    private final Predicate<List<Choice>> fails;

    private final BooleanSupplier timeIsUp;

    /** @param repeats how many runs in a row have failed under the choices */
    record Answer(List<Choice> choices, int repeats) {}

    Shrinker(Predicate<List<Choice>> fails, BooleanSupplier timeIsUp) {
        this.fails = fails;
        this.timeIsUp = timeIsUp;
    }

    /**
     * Empty if no short list fails reliably.
     *
     * @param byChecker whether the checker has found an error, which seldom depends on luck
     */
    Optional<Answer> shrink(List<Choice> made, boolean byChecker) {
        Optional<Answer> none = confirm(List.of(), byChecker ? REPEATS / 2 : REPEATS_WITH_NO_CHOICE);
        if (none.isPresent()) {
            return none;
        }
        List<Choice> few = reduce(made);
        Stream<List<Choice>> singles =
                Stream.concat(few.stream(), made.stream()).distinct().map(choice -> lengthen(List.of(choice)));
        return Stream.concat(Stream.of(lengthen(few), few), singles)
                .filter(choices -> !choices.isEmpty() && choices.size() <= MAX_LISTED)
                .distinct()
                .map(choices -> confirm(choices, REPEATS))
                .filter(Optional::isPresent)
                .findFirst()
                .flatMap(Function.identity());
    }

    /** Delta debugging: it leaves out ever smaller parts, for as long as the rest still fails twice in a row. */
    private List<Choice> reduce(List<Choice> made) {
        List<Choice> kept = made;
        for (int part = (made.size() + 1) / 2;
                part > 0 && !timeIsUp.getAsBoolean();
                part = part == 1 ? 0 : (part + 1) / 2) {
            for (int at = 0; at < kept.size() && part < kept.size() && !timeIsUp.getAsBoolean(); ) {
                List<Choice> rest = new ArrayList<>(kept);
                rest.subList(at, Math.min(kept.size(), at + part)).clear();
                if (confirm(rest, 2).isPresent()) {
                    kept = rest;
                } else {
                    at += part;
                }
            }
        }
        return kept;
    }

    /** When the time runs out, the failures so far must do. */
    private Optional<Answer> confirm(List<Choice> choices, int wanted) {
        int repeats = 0;
        while (repeats < wanted && !timeIsUp.getAsBoolean()) {
            if (!fails.test(choices)) {
                return Optional.empty();
            }
            repeats++;
        }
        return repeats >= Math.min(wanted, 2) ? Optional.of(new Answer(choices, repeats)) : Optional.empty();
    }

    private static List<Choice> lengthen(List<Choice> choices) {
        return choices.stream()
                .map(choice -> choice.lasting(Math.max(AMPLE_MS, choice.delayMs())))
                .toList();
    }
}
