package io.verbsim.testkit;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.Extension;
import org.junit.jupiter.api.extension.ExtensionConfigurationException;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContextProvider;
import org.junit.jupiter.api.extension.TestWatcher;
import org.junit.platform.commons.support.AnnotationSupport;

/** Makes the runs of a {@link Hunt}. */
final class HuntExtension implements TestTemplateInvocationContextProvider {
    private static final ExtensionContext.Namespace NAMESPACE = ExtensionContext.Namespace.create(HuntExtension.class);
    private static final int MAX_RUNS = 1_000_000;

    /** JUnit asks for a run only when the one before it has ended. */
    private static final class Search implements TestWatcher {
        long seed;
        boolean failed;

        @Override
        public void testFailed(ExtensionContext run, @Nullable Throwable cause) {
            failed = true;
        }
    }

    private record Run(long seed, Search search) implements TestTemplateInvocationContext {
        @Override
        public String getDisplayName(int index) {
            return "seed " + seed;
        }

        @Override
        public List<Extension> getAdditionalExtensions() {
            search.seed = seed;
            return List.of(search);
        }
    }

    /** Empty unless the test is a run of a hunt. */
    static Optional<Long> seed(ExtensionContext test) {
        return Optional.ofNullable(test.getStore(NAMESPACE).get(Search.class, Search.class))
                .map(search -> search.seed);
    }

    @Override
    public boolean supportsTestTemplate(ExtensionContext test) {
        return AnnotationSupport.isAnnotated(test.getTestMethod(), Hunt.class);
    }

    @Override
    public Stream<TestTemplateInvocationContext> provideTestTemplateInvocationContexts(ExtensionContext test) {
        int runs = AnnotationSupport.findAnnotation(test.getTestMethod(), Hunt.class)
                .orElseThrow()
                .runs();
        if (runs < 1 || runs > MAX_RUNS) {
            throw new ExtensionConfigurationException("@Hunt takes from 1 to " + MAX_RUNS + " runs, not " + runs + ".");
        }
        long first = Arrays.stream(ClusterExtension.settings(test).seed())
                .findFirst()
                .orElse(1);
        LongStream seeds = System.getProperty(TestCluster.SEED_PROPERTY) == null
                ? LongStream.range(0, runs).map(run -> first + run)
                : LongStream.of(TestCluster.Builder.defaultSeed());
        Search search = new Search();
        test.getStore(NAMESPACE).put(Search.class, search);
        return seeds.takeWhile(seed -> !search.failed).mapToObj(seed -> new Run(seed, search));
    }
}
