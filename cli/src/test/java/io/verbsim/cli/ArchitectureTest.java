package io.verbsim.cli;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

final class ArchitectureTest {
    static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .withImportOption(location -> !location.contains("/io/verbsim/v1/"))
            .importPackages("io.verbsim");

    /** What runs the same in virtual time. The servers' outer packages get their threads and sockets from a host. */
    private static final String[] CORE = {"io.verbsim.wire..", "io.verbsim.agent..", "io.verbsim.fabric.."};

    private static final String DEVICES = "io.verbsim.agent.device.[mlx4|hns|cxgb3]..";

    @Test
    void modulesDependOneWay() {
        layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .ensureAllClassesAreContainedInArchitecture()
                .layer("cli")
                .definedBy("io.verbsim.cli..")
                .layer("testkit")
                .definedBy("io.verbsim.testkit")
                .layer("local-cluster")
                .definedBy("io.verbsim.testkit.internal..")
                .layer("sdk")
                .definedBy("io.verbsim.sdk..")
                .layer("agent")
                .definedBy("io.verbsim.agent..")
                .layer("fabric")
                .definedBy("io.verbsim.fabric..")
                .layer("runtime")
                .definedBy("io.verbsim.runtime..")
                .layer("wire")
                .definedBy("io.verbsim.wire..")
                .layer("proto")
                .definedBy("io.verbsim.v1..", "io.verbsim.internal..")
                .whereLayer("testkit")
                .mayNotBeAccessedByAnyLayer()
                .whereLayer("testkit")
                .mayOnlyAccessLayers("local-cluster", "sdk", "agent", "fabric", "runtime", "wire", "proto")
                .whereLayer("local-cluster")
                .mayOnlyAccessLayers("sdk", "agent", "fabric", "runtime", "wire", "proto")
                .whereLayer("sdk")
                .mayOnlyAccessLayers("proto")
                .whereLayer("agent")
                .mayOnlyAccessLayers("runtime", "wire", "proto")
                .whereLayer("fabric")
                .mayOnlyAccessLayers("runtime", "wire", "proto")
                .whereLayer("runtime")
                .mayOnlyAccessLayers("proto")
                .whereLayer("wire")
                .mayNotAccessAnyLayer()
                .whereLayer("proto")
                .mayNotAccessAnyLayer()
                .check(PRODUCT);
    }

    @Test
    void demoUsesOnlyThePublicSdk() {
        noClasses()
                .that()
                .resideInAPackage("io.verbsim.cli.demo")
                .should()
                .dependOnClassesThat(resideInAPackage("io.verbsim..")
                        .and(not(resideInAnyPackage("io.verbsim.sdk", "io.verbsim.cli.demo"))))
                .check(PRODUCT);
    }

    @ParameterizedTest
    @ValueSource(strings = {"agent", "fabric", "runtime", "wire", "sdk", "testkit", "cli"})
    void packagesOfAModuleFormNoCycle(String module) {
        slices().matching("io.verbsim." + module + ".(*)..")
                .should()
                .beFreeOfCycles()
                .check(PRODUCT);
    }

    @Test
    void onlyTheListOfDevicesNamesADevice() {
        noClasses()
                .that()
                .resideOutsideOfPackage(DEVICES)
                .and()
                .doNotHaveFullyQualifiedName("io.verbsim.agent.device.Devices")
                .should()
                .dependOnClassesThat()
                .resideInAPackage(DEVICES)
                .check(PRODUCT);
        slices().matching("io.verbsim.agent.device.(mlx4|hns|cxgb3)..")
                .should()
                .notDependOnEachOther()
                .check(PRODUCT);
    }

    /** Neither side may reach the other through a third class of its device, such as a layout that both use. */
    @ParameterizedTest
    @CsvSource({"Driver, Adapter", "Adapter, Driver"})
    void driverAndAdapterMeetOnlyInMemory(String side, String otherSide) {
        List<JavaClass> roots = PRODUCT.stream()
                .filter(type -> isOfADevice(type) && implementsSide(type, side))
                .toList();
        Set<JavaClass> reached = new HashSet<>(roots);
        for (Deque<JavaClass> open = new ArrayDeque<>(roots); !open.isEmpty(); ) {
            open.remove().getDirectDependenciesFromSelf().stream()
                    .map(dependency -> dependency.getTargetClass().getBaseComponentType())
                    .filter(type -> isOfADevice(type) && reached.add(type))
                    .forEach(open::add);
        }

        assertThat(roots).isNotEmpty();
        assertThat(reached).noneMatch(type -> implementsSide(type, otherSide));
    }

    @Test
    void coreHasNoThreadsOrSockets() {
        noClasses()
                .that()
                .resideInAnyPackage(CORE)
                .should()
                .dependOnClassesThat(
                        resideInAnyPackage(
                                        "java.nio.channels..",
                                        "io.netty.channel..",
                                        "io.netty.bootstrap..",
                                        "io.netty.util.concurrent..",
                                        "io.grpc.netty..")
                                .or(assignableTo(Thread.class))
                                .or(
                                        nameIn(
                                                "java\\.net\\..*Socket|java\\.util\\.Timer|java\\.util\\.concurrent\\.(Executors|.*ExecutorService|.*Pool.*|locks\\..*)")))
                .orShould()
                .accessTargetWhere(
                        member(
                                ".*CompletableFuture\\.(.*Async|orTimeout|completeOnTimeout|delayedExecutor)\\(.*|.*\\.parallel(Stream)?\\(\\)"))
                .check(PRODUCT);
    }

    @Test
    void coreHasNoWallClock() {
        noClasses()
                .that()
                .resideInAnyPackage(CORE)
                .should()
                .accessTargetWhere(
                        member(
                                "java\\.lang\\.System\\.(nanoTime|currentTimeMillis)\\(\\)|java\\.time\\.\\w+\\.now\\(.*|.*\\.withDeadline.*|.*\\.systemTicker\\(\\)"))
                .orShould()
                .dependOnClassesThat(
                        nameIn("java\\.time\\.Clock|java\\.util\\.Date|com\\.google\\.common\\.base\\.Stopwatch"))
                .check(PRODUCT);
    }

    @Test
    void coreHasNoRandomnessButItsHosts() {
        noClasses()
                .that()
                .resideInAnyPackage(CORE)
                .should()
                .accessTargetWhere(
                        member(
                                "java\\.lang\\.Math\\.random\\(\\)|java\\.util\\.((Splittable)?Random\\.<init>|UUID\\.randomUUID|random\\.RandomGenerator\\.getDefault)\\(\\)"))
                .orShould()
                .dependOnClassesThat(
                        nameIn("java\\.security\\.SecureRandom|java\\.util\\.concurrent\\.ThreadLocalRandom"))
                .check(PRODUCT);
    }

    private static boolean isOfADevice(JavaClass type) {
        return resideInAPackage(DEVICES).test(type);
    }

    /** Whether it implements such as DriverQp or AdapterCq. A record, such as an address handle, is only a value. */
    private static boolean implementsSide(JavaClass type, String side) {
        return !type.isRecord()
                && type.getAllRawInterfaces().stream()
                        .anyMatch(face -> face.getSimpleName().startsWith(side));
    }

    private static DescribedPredicate<JavaClass> nameIn(String regex) {
        return describe("are named " + regex, type -> type.getName().matches(regex));
    }

    private static DescribedPredicate<JavaAccess<?>> member(String regex) {
        return describe(
                "the member is " + regex,
                access -> access.getTarget().getFullName().matches(regex));
    }
}
