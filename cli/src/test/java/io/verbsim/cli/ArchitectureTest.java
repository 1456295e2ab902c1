package io.verbsim.cli;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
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

    private static final String AGENT = "io.verbsim.agent.";
    private static final String DEVICES = AGENT + "device.[mlx4|hns|cxgb3]..";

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

    /** With no class that knows both sides, the two can share only what {@code Devices} gives them: memory. */
    @ParameterizedTest
    @CsvSource({
        "device..driver, device..adapter",
        "device..adapter, device..driver",
        "device..format, device..driver",
        "device..format, device.*.adapter",
        "device.dump, device..driver",
        "device.dump, device..adapter"
    })
    void driverAndAdapterMeetOnlyInMemory(String side, String otherSide) {
        noClasses()
                .that()
                .resideInAPackage(AGENT + side)
                .should()
                .dependOnClassesThat()
                .resideInAPackage(AGENT + otherSide)
                .check(PRODUCT);
    }

    @Test
    void onlyHostedCallsADriver() {
        noClasses()
                .that()
                .resideOutsideOfPackages(AGENT + "hosted", AGENT + "device", AGENT + "device..driver")
                .should()
                .dependOnClassesThat()
                .resideInAPackage(AGENT + "device..driver")
                .check(PRODUCT);
    }

    @Test
    void connectionManagerKnowsAQpOnlyByItsNumber() {
        noClasses()
                .that()
                .resideInAPackage(AGENT + "cm")
                .should()
                .dependOnClassesThat(resideInAnyPackage(AGENT + "verbs", AGENT + "hosted..", AGENT + "device..")
                        .and(not(nameIn(".*\\.(Checks|VerbsCause)"))))
                .check(PRODUCT);
    }

    @Test
    void transportAndConnectionManagerUseNoMessageOfTheApiButIncidents() {
        noClasses()
                .that()
                .resideInAnyPackage(AGENT + "transport..", AGENT + "cm")
                .should()
                .dependOnClassesThat(resideInAPackage("io.verbsim.v1")
                        .and(describe("are no enums", type -> !type.reflect().isEnum()))
                        .and(not(nameIn(".*\\.IncidentRecord.*"))))
                .check(PRODUCT);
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

    private static DescribedPredicate<JavaClass> nameIn(String regex) {
        return describe("are named " + regex, type -> type.getName().matches(regex));
    }

    private static DescribedPredicate<JavaAccess<?>> member(String regex) {
        return describe(
                "the member is " + regex,
                access -> access.getTarget().getFullName().matches(regex));
    }
}
