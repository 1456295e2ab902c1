package io.verbsim.testkit;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.TestTemplate;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/**
 * Takes the place of {@code @Test}. It runs the test once for each of many seeds, in virtual time, with the checker and
 * with {@linkplain TestCluster.Builder#awkwardTiming awkward timing}, and stops at the first failure.
 *
 * <pre>{@code
 * @Hunt
 * void noWriteIsLost(Context a, Context b) { ... }
 * }</pre>
 *
 * <p>The test takes what one with {@link WithCluster} does, and that annotation may shape its cluster. The seeds count
 * up from the annotation's seed, or from 1. With {@code -Dverbsim.seed=N} it runs only that one.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
@TestTemplate
@Execution(ExecutionMode.SAME_THREAD)
@ExtendWith({HuntExtension.class, ClusterExtension.class})
public @interface Hunt {
    /** How many seeds are tried, from 1 to 1,000,000. */
    int runs() default 100;
}
