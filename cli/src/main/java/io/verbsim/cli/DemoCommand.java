package io.verbsim.cli;

import io.verbsim.cli.demo.Demo;
import io.verbsim.cli.process.ChildServers;
import io.verbsim.runtime.incident.Words;
import io.verbsim.sdk.Capture;
import io.verbsim.sdk.Cluster;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "demo",
        description =
                "Start a fabric and agents of all three devices, run atomics and fast-registers between them, and check the results.")
final class DemoCommand implements Callable<Integer> {

    @Spec
    CommandSpec spec;

    @Option(names = "--capture", paramLabel = "FILE", description = "Also write every frame to this pcapng file.")
    @Nullable
    Path capture;

    @Override
    public Integer call() throws IOException {
        PrintWriter out = spec.commandLine().getOut();
        long startNs = System.nanoTime();
        out.println("Starting a fabric and " + Demo.DEVICES.size() + " agents, each a process of its own");
        try (ChildServers servers = new ChildServers(Tethered.class)) {
            try (Cluster cluster = start(servers, out)) {
                run(cluster, out);
            } catch (RuntimeException e) {
                if (servers.interrupted()) {
                    return ExitCode.SOFTWARE;
                }
                throw e;
            }
        }
        out.println();
        out.println("All results were right, and all servers have stopped ("
                + Words.duration(System.nanoTime() - startNs) + ").");
        return ExitCode.OK;
    }

    private void run(Cluster cluster, PrintWriter out) {
        if (capture == null) {
            Demo.run(cluster, out);
            return;
        }
        try (Capture recording = cluster.captures().start(capture)) {
            Demo.run(cluster, out);
            out.printf("%n%s: %s%n", capture, recording.stop());
        }
    }

    private static Cluster start(ChildServers servers, PrintWriter out) throws IOException {
        ChildServers.Server fabric = servers.startFabric();
        String address = fabric.awaitReady();
        out.printf("  %-7s %s, pid %s%n", fabric.name(), address, fabric.pid());
        List<ChildServers.Server> agents = new ArrayList<>();
        for (Map.Entry<String, String> device : Demo.DEVICES.entrySet()) {
            agents.add(servers.startAgent(device.getKey(), device.getValue(), address));
        }
        for (ChildServers.Server agent : agents) {
            out.printf("  %-7s %s, pid %s%n", agent.name(), agent.awaitReady(), agent.pid());
        }
        return Cluster.builder(address).plaintext().connect();
    }
}
