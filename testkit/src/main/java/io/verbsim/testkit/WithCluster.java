package io.verbsim.testkit;

import io.verbsim.sdk.LinkLayer;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Gives each JUnit 5 test a cluster of its own. On a method it takes the place of the one on the class.
 *
 * <pre>{@code
 * @Test
 * @WithCluster(virtualTime = true)
 * void survivesADeadPeer(TestCluster cluster, Context a, Context b) { ... }
 * }</pre>
 *
 * <p>A test, {@code @BeforeEach} or {@code @AfterEach} method may take the {@link TestCluster}, its {@link
 * io.verbsim.sdk.Cluster}, and {@link io.verbsim.sdk.Context}s: the first on the first node, the second on the second,
 * and so on, the same ones throughout a test. All is closed after the test. If it has failed, the seed and the recent
 * incidents go to standard error, and {@code -Dverbsim.seed=N} runs it again with that seed.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
@ExtendWith(ClusterExtension.class)
public @interface WithCluster {
    /** How many nodes there are, unless there are more {@link #devices}. */
    int nodes() default 2;

    /** The devices of the nodes in turn, starting again if there are more nodes. */
    String[] devices() default NodeSpec.DEFAULT_DEVICE;

    LinkLayer linkLayer() default LinkLayer.ETHERNET;

    /**
     * The text of a fabric file, whose hosts take the place of {@link #nodes}. What it leaves open about them comes from
     * {@link #devices} and {@link #linkLayer}.
     */
    String fabric() default "";

    /** As {@link #fabric}, but the path of the file, from the working directory. */
    String fabricFile() default "";

    /** See {@link TestCluster.Builder#virtualTime}. */
    boolean virtualTime() default false;

    /** Whether the checker runs, and fails the test if it finds an error. See {@link TestCluster.Builder#check}. */
    boolean check() default false;

    /** See {@link TestCluster.Builder#suppress}. */
    String[] suppress() default {};

    /** A fixed seed, in place of a new one for each run. At most one; {@code -Dverbsim.seed} overrides it. */
    long[] seed() default {};
}
