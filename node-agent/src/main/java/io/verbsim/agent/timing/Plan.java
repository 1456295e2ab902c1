package io.verbsim.agent.timing;

import com.google.common.hash.Hashing;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.LongToIntFunction;
import java.util.stream.Collectors;

/** Says which occasions are awkward. The answer depends on which occasion it is, and not on when it comes. */
public sealed interface Plan {
    /** For each occasion of this queue, its delay in milliseconds, or 0. Empty if the queue has none. */
    Optional<LongToIntFunction> delays(Behaviour behaviour, String node, int queue);

    /** These choices and no others. */
    record Listed(List<Choice> choices) implements Plan {
        @Override
        public Optional<LongToIntFunction> delays(Behaviour behaviour, String node, int queue) {
            Map<Long, Integer> own = choices.stream()
                    .filter(choice ->
                            choice.behaviour() == behaviour && choice.node().equals(node) && choice.queue() == queue)
                    .collect(Collectors.toMap(Choice::occasion, Choice::delayMs, Math::max));
            return own.isEmpty() ? Optional.empty() : Optional.of(occasion -> own.getOrDefault(occasion, 0));
        }
    }

    /**
     * The nth occasion is chosen about once in n times. So each stretch of a program that doubles its length gets as
     * many choices as the one before, and a long program takes little longer than it does anyway.
     */
    record Seeded(long seed) implements Plan {
        private static final double MOST_LIKELY = 0.7;

        /** The delays in milliseconds, and up to which of a hundred draws each is taken. Most outlast a pause that a programmer takes for enough. */
        private static final int[] DELAYS = {2, 12, 60, 250};

        private static final int[] DRAWS = {30, 92, 99, 100};

        /** An odd constant that is not the generator's own step, so that neighbouring occasions share no draw. */
        private static final long STRIDE = 0x632b_e59b_d9b4_e019L;

        @Override
        public Optional<LongToIntFunction> delays(Behaviour behaviour, String node, int queue) {
            if (new SplittableRandom(hash(behaviour, node, 0)).nextInt(behaviour.rarity) != 0) {
                return Optional.empty();
            }
            long ofQueue = hash(behaviour, node, queue);
            return Optional.of(occasion -> draw(new SplittableRandom(ofQueue + occasion * STRIDE), occasion));
        }

        private static int draw(SplittableRandom random, long occasion) {
            if (random.nextDouble() >= Math.min(MOST_LIKELY, 1.0 / (double) occasion)) {
                return 0;
            }
            int at = Arrays.binarySearch(DRAWS, random.nextInt(100) + 1);
            return DELAYS[at < 0 ? -at - 1 : at];
        }

        private long hash(Behaviour behaviour, String node, int queue) {
            return Hashing.murmur3_128()
                    .newHasher()
                    .putLong(seed)
                    .putInt(queue)
                    .putUnencodedChars(behaviour + "@" + node)
                    .hash()
                    .asLong();
        }
    }
}
