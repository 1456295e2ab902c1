package io.verbsim.testkit;

import io.verbsim.agent.timing.Choice;
import io.verbsim.runtime.incident.Words;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.Incident;
import java.lang.reflect.Method;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionConfigurationException;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolutionException;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.platform.commons.support.AnnotationSupport;
import org.opentest4j.TestAbortedException;

/** What {@link WithCluster} does. */
final class ClusterExtension implements BeforeEachCallback, AfterEachCallback, ParameterResolver {
    private static final ExtensionContext.Namespace NAMESPACE =
            ExtensionContext.Namespace.create(ClusterExtension.class);
    private static final int INCIDENTS_SHOWN = 20;

    private record Run(TestCluster cluster, Map<String, Context> contexts) {}

    @Override
    public void beforeEach(ExtensionContext test) {
        WithCluster settings = settings(test);
        if (settings.nodes() < 1 || settings.devices().length == 0 || settings.seed().length > 1) {
            throw new ExtensionConfigurationException(
                    "@WithCluster needs at least one node and one device, and at most one seed.");
        }
        TestCluster.Builder builder = TestCluster.builder().virtualTime(settings.virtualTime());
        int nodes = settings.nodes();
        if (!settings.fabric().isEmpty() && !settings.fabricFile().isEmpty()) {
            throw new ExtensionConfigurationException("@WithCluster takes fabric or fabricFile, not both.");
        } else if (!settings.fabric().isEmpty()) {
            builder.fabric(settings.fabric());
            nodes = 1;
        } else if (!settings.fabricFile().isEmpty()) {
            builder.fabricFile(Path.of(settings.fabricFile()));
            nodes = 1;
        }
        String[] devices = settings.devices();
        for (int i = 0; i < Math.max(nodes, devices.length); i++) {
            builder.node(NodeSpec.of(devices[i % devices.length]).linkLayer(settings.linkLayer()));
        }
        if (settings.seed().length == 1 && System.getProperty(TestCluster.SEED_PROPERTY) == null) {
            builder.seed(settings.seed()[0]);
        }
        builder.check(settings.check()).suppress(settings.suppress());
        HuntExtension.seed(test)
                .ifPresent(
                        seed -> builder.seed(seed).virtualTime(true).check(true).awkwardTiming(true));
        test.getStore(NAMESPACE).put(Run.class, new Run(builder.start(), new HashMap<>()));
    }

    /** The nearest annotation counts: the method's, the class's, or that of a class around a nested one. */
    static WithCluster settings(ExtensionContext context) {
        return AnnotationSupport.findAnnotation(context.getElement(), WithCluster.class)
                .or(() -> context.getParent().map(ClusterExtension::settings))
                .orElseGet(() -> Usual.class.getAnnotation(WithCluster.class));
    }

    /** What a {@link Hunt} has if it says nothing of its cluster. */
    @WithCluster
    private interface Usual {}

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext test) {
        return Set.of(TestCluster.class, Cluster.class, Context.class)
                .contains(parameter.getParameter().getType());
    }

    @Override
    public Object resolveParameter(ParameterContext parameter, ExtensionContext test) {
        Run run = test.getStore(NAMESPACE).get(Run.class, Run.class);
        if (run == null) {
            throw new ParameterResolutionException(
                    "Each test has its own cluster, so only test, @BeforeEach and @AfterEach methods can take it.");
        }
        Class<?> type = parameter.getParameter().getType();
        if (type != Context.class) {
            return type == Cluster.class ? run.cluster.client() : run.cluster;
        }
        Class<?>[] types = parameter.getDeclaringExecutable().getParameterTypes();
        int place = (int) Arrays.stream(types, 0, parameter.getIndex())
                .filter(Context.class::equals)
                .count();
        List<String> nodes = run.cluster.nodeNames();
        if (place >= nodes.size()) {
            throw new ParameterResolutionException(
                    "The method takes more contexts than the " + nodes.size() + " nodes of its @WithCluster.");
        }
        return run.contexts.computeIfAbsent(nodes.get(place), run.cluster::open);
    }

    @Override
    public void afterEach(ExtensionContext test) {
        Run run = test.getStore(NAMESPACE).remove(Run.class, Run.class);
        if (run == null) {
            return;
        }
        boolean failed = true;
        String report = "";
        try (TestCluster cluster = run.cluster) {
            try {
                cluster.stopTasks();
                failed = test.getExecutionException()
                        .filter(e -> !(e instanceof TestAbortedException))
                        .isPresent();
            } finally {
                report = heading(test, cluster) + (failed ? incidents(cluster) : "");
            }
        } catch (AssertionError found) {
            failed = true;
            throw found;
        } finally {
            if (failed) {
                System.err.println(report);
            }
        }
    }

    private static String heading(ExtensionContext test, TestCluster cluster) {
        Method method = test.getRequiredTestMethod();
        List<String> choices = cluster.choices().stream().map(Choice::describe).toList();
        return "verbsim: " + test.getRequiredTestClass().getSimpleName() + "." + method.getName() + " failed in "
                + (cluster.isVirtualTime() ? "virtual" : "real") + " time with seed " + cluster.seed()
                + ". Run it again with -D" + TestCluster.SEED_PROPERTY + "=" + cluster.seed() + "\n"
                + (choices.isEmpty()
                        ? ""
                        : "Its awkward timing was:\n  " + Words.some(choices, INCIDENTS_SHOWN, "\n  ") + "\n");
    }

    private static String incidents(TestCluster cluster) {
        List<Incident> incidents;
        try {
            incidents = cluster.incidents();
        } catch (RuntimeException e) {
            return "Its incidents cannot be read: " + e.getMessage();
        }
        if (incidents.isEmpty()) {
            return "There were no incidents.";
        }
        int shown = Math.min(incidents.size(), INCIDENTS_SHOWN);
        return incidents.subList(incidents.size() - shown, incidents.size()).stream()
                .map(incident -> "\n  " + incident)
                .collect(Collectors.joining("", "The last " + shown + " of " + incidents.size() + " incidents:", ""));
    }
}
