package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs the launcher in a checkout of empty files, with scripts in place of Java and Maven. */
@DisabledOnOs(OS.WINDOWS)
final class LauncherTest {
    @RegisterExtension
    final Processes processes = new Processes();

    private final Map<String, String> environment = new HashMap<>();

    @TempDir
    Path home;

    private Path checkout;
    private Path launcher;

    @BeforeEach
    void makeCheckout() throws IOException {
        checkout = home.toRealPath().resolve("my checkout");
        for (String file : List.of(
                "pom.xml", ".mvn/jvm.config", "cli/pom.xml", "cli/src/main/Main.java", "examples/src/main/A.java")) {
            write(checkout.resolve(file), "");
        }
        String shared = "cli/src/main/dist/lib/jvm.sh";
        write(checkout.resolve(shared), Files.readString(Path.of("..", shared)));
        launcher = script(checkout.resolve("verbsim"), Files.readString(Path.of("../verbsim")));
        environment.put("JAVA_HOME", home.resolve("my jdk").toString());
        environment.put("PATH", home.resolve("bin") + ":" + System.getenv("PATH"));
        java("17.0.15");
        maven("3.9.16", "");
    }

    @Test
    void buildsOnceAndHandsItsProcessAndArgumentsToJava() throws Exception {
        environment.put("JAVA_OPTS", "-Xms1g -Dglob=*");
        Running first = start("nodes", "two words", "");
        Outcome built = first.finish();

        assertThat(built.err()).contains("building", "Maven speaks");
        assertThat(built.out().lines())
                .startsWith(Long.toString(first.handle().pid()))
                .endsWith("-Xms1g", "-Dglob=*", "-jar", checkout + "/target/verbsim.jar", "nodes", "two words", "");
        start().finish().succeeded();
        assertThat(builds()).isOne();
    }

    @Test
    void worksThroughSymbolicLinks() throws Exception {
        Files.createSymbolicLink(home.resolve("bin/relative"), Path.of("../my checkout/verbsim"));
        launcher = Files.createSymbolicLink(home.resolve("absolute"), home.resolve("bin/relative"));

        assertThat(start().finish().out()).contains(checkout + "/target/verbsim.jar");
    }

    @Test
    void editRebuildsWithoutTouchingTheJarInUse() throws Exception {
        start().finish();
        Path inUse = Files.createLink(home.resolve("in use"), checkout.resolve("target/verbsim.jar"));

        edit("examples/src/main/A.java");
        start().finish().succeeded();
        edit("cli/src/main/Main.java");
        start().finish();

        assertThat(checkout.resolve("target/verbsim.jar")).hasContent("build\nbuild");
        assertThat(inUse).hasContent("build");
    }

    @Test
    void twoAtOnceShareOneBuild() throws Exception {
        maven("3.9.16", "sleep 1");

        for (Running running : List.of(start(), start())) {
            assertThat(running.finish().status()).isZero();
        }
        assertThat(builds()).isOne();
    }

    @Test
    void lockOfAKilledLauncherIsTakenOver() throws Exception {
        Running dead = processes.start(List.of("true"));
        dead.finish();
        Files.writeString(
                Files.createDirectory(checkout.resolve("target")).resolve("build.lock"),
                dead.handle().pid() + "\n");

        assertThat(start().finish().status()).isZero();
    }

    @Test
    void failedBuildRunsNothingAndIsTriedAgain() throws Exception {
        maven("3.9.16", "exit 1");
        Outcome failed = start().finish();
        maven("3.9.16", "");

        assertThat(failed.status()).isOne();
        assertThat(failed.out()).isEmpty();
        assertThat(failed.err()).contains("The build failed");
        assertThat(start().finish().err()).contains("building").doesNotContain("waiting");
    }

    @Test
    void flagsSuitTheJdkAndTheUsersCollector() throws Exception {
        environment.put("JAVA_OPTS", "-XX:+UseContainerSupport -XX:MaxGCPauseMillis=50");
        assertThat(start().finish().out()).contains("-XX:+UseSerialGC").doesNotContain("--sun-misc-unsafe");

        java("25");
        environment.put("JAVA_OPTS", "-XX:+UseZGC");
        assertThat(start().finish().out())
                .contains("--sun-misc-unsafe-memory-access=allow")
                .doesNotContain("SerialGC");
    }

    @ParameterizedTest
    @CsvSource({"1.8.0_392, 3.9.16, is Java 8.", "11.0.2, 3.9.16, is Java 11.", "17.0.15, 3.6.3, is Maven 3.6.3."})
    void oldToolIsNamed(String java, String maven, String complaint) throws Exception {
        java(java);
        maven(maven, "");

        assertThat(start().finish().failedWith(1))
                .contains("or newer is needed")
                .endsWith(complaint);
    }

    @Test
    void missingToolIsNamed() throws Exception {
        Files.delete(home.resolve("bin/mvn"));
        for (String tool : List.of("dirname", "sed")) {
            String path = processes
                    .start(List.of("sh", "-c", "command -v " + tool))
                    .finish()
                    .succeeded()
                    .strip();
            script(home.resolve("bin/" + tool), "#!/bin/sh\nexec '" + path + "' \"$@\"\n");
        }
        environment.put("PATH", home.resolve("bin").toString());
        assertThat(start().finish().failedWith(1)).contains("Maven is missing");

        environment.put("JAVA_HOME", home.toString());
        assertThat(start().finish().failedWith(1)).contains("has no bin/java");

        environment.put("JAVA_HOME", "");
        assertThat(start().finish().failedWith(1)).contains("Java is missing");
    }

    private Running start(String... arguments) throws IOException {
        return processes.start(
                environment,
                Stream.concat(Stream.of(launcher.toString()), Stream.of(arguments))
                        .toList());
    }

    private int builds() throws IOException {
        return Files.readAllLines(checkout.resolve("builds")).size();
    }

    private void edit(String file) throws IOException {
        Files.setLastModifiedTime(
                checkout.resolve(file), FileTime.from(Instant.now().plusSeconds(60)));
    }

    private void java(String version) throws IOException {
        script(home.resolve("my jdk/bin/java"), """
                #!/bin/sh
                if [ "$1" = -version ]; then echo 'openjdk version "VERSION" 2025-04-15' >&2; exit; fi
                for word in $$ "$@"; do printf '%s\\n' "$word"; done
                """.replace("VERSION", version));
    }

    private void maven(String version, String duringBuild) throws IOException {
        script(home.resolve("bin/mvn"), """
                #!/bin/sh
                case $* in *-v) echo 'Apache Maven %s (abc)'; exit ;; esac
                echo 'Maven speaks'
                %s
                echo build >> builds
                mkdir -p cli/target
                cat builds > cli/target/verbsim.jar
                """.formatted(version, duringBuild));
    }

    private static Path script(Path path, String text) throws IOException {
        return Files.setPosixFilePermissions(write(path, text), PosixFilePermissions.fromString("rwx------"));
    }

    private static Path write(Path path, String text) throws IOException {
        Files.createDirectories(path.getParent());
        return Files.writeString(path, text);
    }
}
