package io.verbsim.cli.run;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.common.net.HostAndPort;
import io.grpc.Channel;
import io.verbsim.cli.exec.NativeFiles;
import io.verbsim.cli.exec.Placement;
import io.verbsim.cli.fault.FaultOptions;
import io.verbsim.cli.options.Converters;
import io.verbsim.cli.output.Json;
import io.verbsim.cli.process.StopSignal;
import io.verbsim.cli.server.ClusterOptions;
import io.verbsim.fabric.FabricServer;
import io.verbsim.fabric.topology.FabricFile;
import io.verbsim.internal.security.Credentials;
import io.verbsim.runtime.host.LiveHost;
import io.verbsim.runtime.incident.Words;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Counters;
import io.verbsim.sdk.FaultSpec;
import io.verbsim.sdk.FaultStatus;
import io.verbsim.sdk.Node;
import io.verbsim.sdk.internal.TcpTransport;
import io.verbsim.sdk.internal.TimeBase;
import io.verbsim.sdk.internal.Transport;
import io.verbsim.testkit.internal.LocalCluster;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(
        name = "run",
        description = {
            "Test programs on a cluster of their own, and say why if they fail or hang.",
            "Each COMMAND is one string, which sh runs. Servers start in order, each once the one before it listens. Then the"
                    + " --on programs run together."
        })
public final class RunCommand implements Callable<Integer> {
    private static final Duration ANSWER_TIME = Duration.ofSeconds(60);
    private static final int MAX_PROGRAMS = 1024;
    /** The counter of a port's data counts words of this many bytes. */
    private static final int WORD = 4;

    @Spec
    CommandSpec spec;

    @Option(
            names = "--server",
            arity = "2",
            paramLabel = "NODE COMMAND",
            hideParamSyntax = true,
            description =
                    "A program that listens, on TCP or through librdmacm. It is stopped when the --on programs have ended.")
    List<String> servers = new ArrayList<>();

    @Option(
            names = "--on",
            arity = "2",
            paramLabel = "NODE COMMAND",
            hideParamSyntax = true,
            description = "A program to run to its end. At least one is required.")
    List<String> clients = new ArrayList<>();

    @Mixin
    ClusterOptions nodes;

    @Option(
            names = "--fault",
            paramLabel = "FAULT",
            description =
                    "The words of a 'fault add', such as 'drop --probability 0.01'. It is added when the --on programs start.")
    List<String> faults = new ArrayList<>();

    @Option(
            names = "--seed",
            paramLabel = "N",
            description = "Fix the random choices of the faults. By default they are new each time.")
    @Nullable
    Long seed;

    @Option(
            names = "--time-limit",
            paramLabel = "TIME",
            defaultValue = "300s",
            converter = Converters.Time.class,
            description = "Fail if the programs take longer; 0 for no limit.")
    Duration timeLimit;

    @Option(names = "--allow-no-frames", description = "Pass even if no frame crossed the fabric.")
    boolean allowNoFrames;

    @Option(
            names = "--out",
            paramLabel = "DIR",
            description = "Keep the programs' logs, a capture and the explanation in this directory.")
    @Nullable
    Path out;

    @Option(
            names = "--json",
            description = "Print the result as JSON. The programs' output then goes to standard error.")
    boolean json;

    /** The keys of {@code --json}. A program that was never started has no status. */
    record Result(boolean ok, long seed, List<Ended> programs, long frames, long bytes, List<Finding> findings) {}

    record Ended(String node, String command, @Nullable Integer status, boolean stopped) {}

    @Override
    public Integer call() throws IOException {
        List<Program.Order> orders =
                Stream.concat(orders(servers, true), orders(clients, false)).toList();
        if (clients.isEmpty() || orders.size() > MAX_PROGRAMS) {
            throw new ParameterException(
                    spec.commandLine(),
                    clients.isEmpty()
                            ? "Name a program with --on NODE COMMAND"
                            : "A run takes at most " + MAX_PROGRAMS + " programs");
        }
        List<FaultSpec> specs = faults.stream()
                .map(words -> FaultOptions.parse(words, spec.commandLine()))
                .toList();
        Optional<FabricFile> file = nodes.read();
        long chosen =
                Objects.requireNonNullElseGet(seed, () -> (long) new SplittableRandom().nextInt(Integer.MAX_VALUE));
        NativeFiles files = new NativeFiles();
        Artifacts artifacts = new Artifacts(out);
        try (StopSignal signal = new StopSignal()) {
            signal.exitWith(ExitCode.SOFTWARE);
            Result result;
            try (LocalCluster servers = new LocalCluster(
                    name -> new LiveHost(name, InetAddress.getLoopbackAddress(), Set.of()),
                    TimeBase.REAL,
                    FabricServer.Settings.anyPorts().with(file).seeded(chosen))) {
                nodes.addNodes(servers, file);
                try (Cluster cluster = Cluster.builder(servers.address().toString())
                        .timeout(ANSWER_TIME)
                        .connect()) {
                    checkFaults(cluster, specs);
                    Map<String, Map<String, String>> places = place(orders, cluster, servers.address(), files);
                    Transcript transcript = new Transcript(json ? System.err : System.out, System.err, out);
                    Path keeper = files.keeper();
                    Programs programs = new Programs(
                            order -> new Program(
                                    order, keeper, Objects.requireNonNull(places.get(order.node())), transcript),
                            () -> servers.agents().stream()
                                    .flatMap(agent -> agent.listeningProcesses().stream())
                                    .collect(Collectors.toSet()),
                            timeLimit,
                            signal::received,
                            this::say);
                    result = test(cluster, programs, orders, specs, artifacts, chosen);
                }
            }
            artifacts.keep(result);
            if (json) {
                Json.print(result, spec.commandLine().getOut());
            }
            return result.ok ? ExitCode.OK : ExitCode.SOFTWARE;
        }
    }

    private Result test(
            Cluster cluster,
            Programs programs,
            List<Program.Order> orders,
            List<FaultSpec> specs,
            Artifacts artifacts,
            long chosen)
            throws IOException {
        List<Finding> findings = new ArrayList<>();
        long frames;
        long bytes;
        try (programs) {
            artifacts.capture(cluster);
            boolean listening = true;
            for (Program.Order order : orders) {
                listening = listening && (!order.server() || programs.startServer(order));
            }
            if (listening) {
                specs.forEach(cluster.faults()::addLasting);
                programs.run(orders.stream().filter(order -> !order.server()).toList());
            }
            List<Counters> ports = cluster.counters().stream()
                    .filter(group -> group.scope() == Counters.Scope.PORT)
                    .toList();
            frames = ports.stream()
                    .mapToLong(port -> port.values().getOrDefault("port_rcv_packets", 0L))
                    .sum();
            bytes = WORD
                    * ports.stream()
                            .mapToLong(port -> port.values().getOrDefault("port_rcv_data", 0L))
                            .sum();
            findings.addAll(programs.verdicts());
            if (findings.isEmpty() && frames == 0 && !allowNoFrames) {
                findings.add(new Finding(
                        Finding.Verdict.NO_FRAMES,
                        "no frame crossed the fabric, so nothing was tested; --allow-no-frames lets that pass"));
            }
            if (!findings.isEmpty()) {
                cluster.diagnose()
                        .forEach(found -> findings.add(
                                new Finding(found.incidents().get(0).code(), found.text())));
            }
            findings.forEach(finding -> say(finding.sentence()));
            List<FaultStatus> inForce = cluster.faults().list();
            inForce.forEach(fault ->
                    say("fault " + fault.name() + " hit " + fault.hits() + " of " + fault.matches() + " frames"));
            say((findings.isEmpty() ? "passed" : "failed") + ", with " + frames + " frames and " + bytes
                    + " bytes across the fabric" + (inForce.isEmpty() ? "" : ", and --seed " + chosen));
        } finally {
            artifacts.endCapture().ifPresent(this::say);
        }
        List<Ended> ends = Stream.concat(
                        programs.started().stream()
                                .map(program -> new Ended(
                                        program.order.node(),
                                        program.order.command(),
                                        program.status(),
                                        program.stopped())),
                        orders.stream()
                                .skip(programs.started().size())
                                .map(order -> new Ended(order.node(), order.command(), null, false)))
                .toList();
        return new Result(findings.isEmpty(), chosen, ends, frames, bytes, findings);
    }

    /** A fault that the fabric refuses is bad usage, which is to show before any program has started. */
    private static void checkFaults(Cluster cluster, List<FaultSpec> specs) {
        specs.forEach(fault -> cluster.faults()
                .remove(cluster.faults().addLasting(fault.name("trial")).name()));
    }

    private Map<String, Map<String, String>> place(
            List<Program.Order> orders, Cluster cluster, HostAndPort fabric, NativeFiles files) throws IOException {
        List<String> known = cluster.nodes().stream().map(Node::name).toList();
        Map<String, Map<String, String>> places = new HashMap<>();
        try (Transport transport = new TcpTransport(Credentials.NONE, ANSWER_TIME)) {
            Channel channel = transport.channel(fabric.toString());
            for (String name :
                    orders.stream().map(Program.Order::node).distinct().toList()) {
                if (!known.contains(name)) {
                    throw new ParameterException(
                            spec.commandLine(),
                            "The cluster has no node '" + name + "', only " + Words.some(known)
                                    + "; --devices and --config choose the nodes");
                }
                Map<String, String> variables = Placement.variables(channel, name, ANSWER_TIME, files);
                variables.put("VERBSIM_FABRIC", fabric.toString());
                // They are about another cluster. An empty variable counts as unset.
                Stream.of("VERBSIM_TOKEN", "VERBSIM_TOKEN_FILE", "VERBSIM_TLS_CA", "VERBSIM_TLS_SERVER_NAME")
                        .filter(System.getenv()::containsKey)
                        .forEach(variable -> variables.put(variable, ""));
                places.put(name, variables);
            }
        }
        return places;
    }

    private static Stream<Program.Order> orders(List<String> words, boolean server) {
        return Lists.partition(words, 2).stream().map(pair -> new Program.Order(pair.get(0), pair.get(1), server));
    }

    private void say(String line) {
        spec.commandLine().getErr().println(spec.qualifiedName() + ": " + line);
    }
}
