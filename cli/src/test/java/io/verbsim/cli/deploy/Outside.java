package io.verbsim.cli.deploy;

import io.verbsim.cli.Processes;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** A user's machine, from which only forwarded ports lead into the cluster. */
final class Outside {
    static final String ATOMICS_DONE = "fetched 40 and 42, left 7";
    static final String FAST_REGISTER_DONE = "page 3 ends with head, page 1 starts with tail";

    final Container machine;

    Outside(Processes processes, Network network) throws IOException, InterruptedException {
        machine = new Container(processes, network.outside());
        machine.scratch("/tmp");
        machine.mount(Path.of(Processes.JAR), "/app/verbsim.jar");
        machine.mount(Path.of("target", "test-classes").toAbsolutePath(), "/app/classes");
        machine.entrypoint(List.of(
                "java",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                "/app/verbsim.jar:/app/classes",
                OutsideApplication.class.getName()));
    }

    /** Returns the line that each step of the {@link OutsideApplication} prints. */
    List<String> run(String... steps) throws IOException, InterruptedException {
        return Project.output(machine.start(List.of(steps)).finish()).lines().toList();
    }

    /** Returns what the application prints when the fabric turns it away. */
    String refusal() throws IOException, InterruptedException {
        return machine.start(List.of("nodes")).finish().err();
    }
}
