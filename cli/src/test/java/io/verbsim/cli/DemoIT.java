package io.verbsim.cli;

import static io.verbsim.cli.Processes.verbsim;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Demos that are cut short. {@link SmokeIT} and {@link DistributionIT} run whole ones. */
@Tag("slow")
final class DemoIT {
    @RegisterExtension
    final Processes processes = new Processes();

    /** A terminal signals every process of the job. A build that runs in the background has SIGINT ignored. */
    @Test
    void ctrlCLeavesNothingBehind() throws Exception {
        processes.require("env", "--default-signal=INT", "true");
        List<String> command = new ArrayList<>(List.of("env", "--default-signal=INT"));
        command.addAll(verbsim("demo"));
        Running demo = processes.start(command);
        List<ProcessHandle> servers = servers(demo);

        String pids = servers.stream().map(server -> " " + server.pid()).collect(Collectors.joining());
        processes
                .start(List.of("sh", "-c", "kill -INT " + demo.handle().pid() + pids))
                .finish();

        Outcome outcome = demo.finish();
        assertThat(outcome.status()).isEqualTo(130);
        assertThat(outcome.err()).isEmpty();
        assertThat(servers).noneMatch(ProcessHandle::isAlive);
    }

    @Test
    void serversEndWhenTheDemoIsKilled() throws Exception {
        Running demo = processes.start(verbsim("demo"));
        demo.awaitLine("  fabric");
        List<ProcessHandle> servers = demo.handle().children().toList();
        assertThat(servers).isNotEmpty();

        demo.handle().destroyForcibly();

        // An orphan stays a zombie, which counts as alive but has no command, if init is slow to collect it.
        while (servers.stream().anyMatch(server -> server.info().command().isPresent())) {
            Thread.sleep(20);
        }
        assertThat(demo.finish().out()).doesNotContain("All results were right");
    }

    @Test
    void deadServerFailsTheDemo() throws Exception {
        Running demo = processes.start(verbsim("demo"));
        List<ProcessHandle> servers = servers(demo);

        servers.get(0).destroyForcibly();

        assertThat(demo.finish().failedWith(1)).startsWith("verbsim demo: ");
        assertThat(servers).noneMatch(ProcessHandle::isAlive);
    }

    static List<ProcessHandle> servers(Running demo) throws InterruptedException {
        demo.awaitLine("1. ");
        List<ProcessHandle> servers = demo.handle().children().toList();
        assertThat(servers)
                .hasSize(6)
                .allMatch(server -> server.info().command().isPresent());
        return servers;
    }
}
