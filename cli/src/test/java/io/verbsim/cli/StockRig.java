package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import io.verbsim.sdk.Cluster;
import io.verbsim.testkit.internal.LocalCluster;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A cluster and stock programs on it, none of which runs as root. A test class registers it as a static field. */
final class StockRig implements AfterAllCallback {
    private static final String FREE_PORTS = " --port 0 --http-port 0";

    private final Processes processes = new Processes();
    private final Map<String, Map<String, String>> environments = new HashMap<>();
    private final List<Running> agents = new ArrayList<>();
    private final String devices;
    private final boolean infiniband;
    private Guest guest;
    private String fabric;
    private Cluster cluster;

    /** An InfiniBand cluster has a process for each server, and a RoCE cluster is one {@code up}. */
    StockRig(String devices, boolean infiniband) {
        this.devices = devices;
        this.infiniband = infiniband;
    }

    /** Starts the servers if they are not running, or skips the test if a program is missing. */
    StockRig start() throws Exception {
        if (cluster != null) {
            return this;
        }
        processes.require("sh", "-c", "command -v ibv_devinfo && command -v ib_write_bw && command -v setpriv");
        processes.require("sh", "-c", "echo '#include <infiniband/mlx4dv.h>' | cc -E - >/dev/null");
        guest = new Guest(processes);
        if (infiniband) {
            fabric = run(guest.verbsim("fabric --link-port 0" + FREE_PORTS))
                    .awaitReady()
                    .get("grpc");
            for (String device : Splitter.on(',').split(devices)) {
                String name = LocalCluster.nodeName(agents.size());
                agents.add(run(guest.verbsim("agent --link ib --name " + name + " --device " + device + FREE_PORTS)));
            }
            for (Running agent : agents) {
                agent.awaitReady();
            }
        } else {
            fabric = run(guest.verbsim("up --link-port 0 --devices " + devices + FREE_PORTS))
                    .awaitReady()
                    .get("grpc");
        }
        cluster = Cluster.connect(fabric);
        return this;
    }

    Cluster cluster() {
        return cluster;
    }

    /** A folder that the programs can read and write. */
    Path home() {
        return guest.home;
    }

    Running agent(int index) {
        return agents.get(index);
    }

    /** Runs a client command in this JVM. */
    Outcome ask(String commandLine) {
        return Outcome.of(Map.of("VERBSIM_FABRIC", fabric), commandLine);
    }

    /** Starts a client command as a process. */
    Running verbsim(String arguments) throws IOException {
        return run(guest.verbsim(arguments));
    }

    /** Builds one of the programs in {@code src/test/c}, and returns its path. */
    String compile(String name, String... flags) throws Exception {
        return guest.compile("cc", name, "-libverbs -lmlx4 " + String.join(" ", flags));
    }

    Running exec(String node, String... program) throws IOException {
        return run(execCommand(node, program));
    }

    List<String> execCommand(String node, String... program) {
        List<String> command = guest.verbsim("exec --node " + node + " --");
        Collections.addAll(command, program);
        return command;
    }

    /** Runs a program as a child of one that {@code exec} started would run, which spares a JVM. */
    Running on(String node, String... program) throws Exception {
        return run(environmentOf(node), List.of(program));
    }

    Map<String, String> environmentOf(String node) throws Exception {
        if (!environments.containsKey(node)) {
            String script = "env | grep -E '^(LD_PRELOAD|VERBSIM_ON_1)='";
            String lines = exec(node, "sh", "-c", script).finish().succeeded().strip();
            environments.put(node, Splitter.on('\n').withKeyValueSeparator('=').split(lines));
        }
        return environments.get(node);
    }

    /** Runs a server on node-a and its client on node-b, and returns what the client printed. */
    String pair(String commandLine) throws Exception {
        int port;
        try (Socket free = Outcome.deadPort()) {
            port = free.getLocalPort();
        }
        String command = commandLine + " -p " + port;
        Running server = on("node-a", command.split(" ", -1));
        while (!listens(port) && server.handle().isAlive()) {
            Thread.sleep(10);
        }
        Outcome client = on("node-b", (command + " 127.0.0.1").split(" ", -1)).finish();
        if (client.status() != 0) {
            server.handle().destroy();
        }
        Outcome served = server.finish();
        assertThat(List.of(served, client)).allMatch(end -> end.status() == 0);
        return client.out();
    }

    Running run(List<String> command) throws IOException {
        return run(Map.of(), command);
    }

    /** Runs the command as the user of the tests, which is another than the cluster's only if that is root. */
    Running runAsCaller(Map<String, String> environment, List<String> command) throws IOException {
        Map<String, String> all = new HashMap<>(environment);
        all.putAll(Map.of("TMPDIR", home().toString(), "VERBSIM_FABRIC", Strings.nullToEmpty(fabric)));
        return processes.start(all, command);
    }

    static boolean callerIsAnotherUser() {
        return Guest.ANOTHER_USER;
    }

    @Override
    public void afterAll(ExtensionContext context) throws IOException {
        if (cluster != null) {
            cluster.close();
        }
        processes.afterEach(context);
        if (guest != null) {
            guest.leave();
        }
    }

    private Running run(Map<String, String> environment, List<String> command) throws IOException {
        return runAsCaller(environment, Guest.command(command));
    }

    /** These servers take one connection, so trying them would use it up. */
    private static boolean listens(int port) throws IOException {
        Pattern listening = Pattern.compile(":%04X 0+:0000 0A ".formatted(port));
        for (Path table : List.of(Path.of("/proc/net/tcp"), Path.of("/proc/net/tcp6"))) {
            if (Files.exists(table) && Files.readAllLines(table).stream().anyMatch(listening.asPredicate())) {
                return true;
            }
        }
        return false;
    }
}
