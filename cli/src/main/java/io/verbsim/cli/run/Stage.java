package io.verbsim.cli.run;

import com.google.common.base.Stopwatch;
import com.google.common.base.Throwables;
import com.google.common.net.HostAndPort;
import com.google.common.util.concurrent.Uninterruptibles;
import io.verbsim.agent.AgentServer;
import io.verbsim.agent.timing.Choice;
import io.verbsim.agent.timing.Plan;
import io.verbsim.agent.transport.Stat;
import io.verbsim.cli.exec.NativeFiles;
import io.verbsim.cli.exec.Placement;
import io.verbsim.fabric.FabricServer;
import io.verbsim.fabric.topology.FabricFile;
import io.verbsim.runtime.host.LiveHost;
import io.verbsim.runtime.host.Neighbours;
import io.verbsim.runtime.incident.CheckReport;
import io.verbsim.runtime.incident.Words;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Explanation;
import io.verbsim.sdk.FaultSpec;
import io.verbsim.sdk.FaultStatus;
import io.verbsim.sdk.Incident;
import io.verbsim.sdk.internal.TimeBase;
import io.verbsim.testkit.internal.LocalCluster;
import io.verbsim.v1.IncidentRecord;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A cluster on free ports, on which the same programs can be run any number of times. */
final class Stage implements AutoCloseable {
    private static final Duration ANSWER_TIME = Duration.ofSeconds(60);
    private static final Duration TIME_TO_LEAVE = Duration.ofSeconds(10);

    /**
     * The terms of one run.
     *
     * @param seed that of the faults
     * @param timing null for a friendly card
     * @param remarks hears of a failure and its explanation while the programs are still as they were
     */
    record Terms(
            long seed,
            @Nullable Plan timing,
            Duration timeLimit,
            Transcript transcript,
            Artifacts artifacts,
            Consumer<String> remarks) {}

    private record Traffic(long frames, long bytes) {}

    private final RunOptions options;
    private final List<Program.Order> orders;
    private final List<FaultSpec> faults;
    private final BooleanSupplier interrupted;

    private final LocalCluster servers;
    private final NativeFiles files;
    private final Map<String, Map<String, String>> places = new HashMap<>();
    private @Nullable Cluster client;

    /** @param seed that of the faults of a fabric file, which last through all runs */
    Stage(RunOptions options, boolean check, long seed, BooleanSupplier interrupted) throws IOException {
        this.options = options;
        this.interrupted = interrupted;
        orders = options.orders();
        faults = options.faultSpecs();
        Optional<FabricFile> file = options.nodes.read();
        Future<NativeFiles> unpacking = inBackground(NativeFiles::new);
        Neighbours neighbours = new Neighbours();
        servers = new LocalCluster(
                name -> LiveHost.onLoopback(name, neighbours),
                TimeBase.REAL,
                FabricServer.Settings.anyPorts().with(file).seeded(seed));
        try {
            options.nodes.addNodes(servers, file, options.findings.settings(check));
            List<String> used =
                    orders.stream().map(Program.Order::node).distinct().toList();
            used.forEach(this::requireNode);
            files = resultOf(unpacking);
            for (String node : used) {
                place(node);
            }
            // A fault that the fabric refuses is bad usage, which is to show before any program has started.
            faults.forEach(fault -> cluster()
                    .faults()
                    .remove(cluster().faults().addLasting(fault.name("trial")).name()));
        } catch (IOException | RuntimeException e) {
            close();
            throw e;
        }
    }

    /** A plain run that passes needs no client, and starting one takes a tenth of its time. */
    private Cluster cluster() {
        if (client == null) {
            client = Cluster.builder(servers.address().toString())
                    .plaintext()
                    .timeout(ANSWER_TIME)
                    .connect();
        }
        return client;
    }

    private List<FaultStatus> activeFaults() {
        return servers.fabric().hasFaults() ? cluster().faults().list() : List.of();
    }

    /** A start is mostly the loading of classes, which another core can do meanwhile. */
    private static <T> Future<T> inBackground(Callable<T> work) {
        FutureTask<T> task = new FutureTask<>(work);
        new Thread(task, "verbsim-start").start();
        return task;
    }

    private static <T> T resultOf(Future<T> task) throws IOException {
        try {
            return Objects.requireNonNull(Uninterruptibles.getUninterruptibly(task));
        } catch (ExecutionException e) {
            Throwable cause = Objects.requireNonNull(e.getCause());
            Throwables.throwIfInstanceOf(cause, IOException.class);
            Throwables.throwIfUnchecked(cause);
            throw new IllegalStateException(cause);
        }
    }

    HostAndPort address() {
        return servers.address();
    }

    /** What awkward timing has chosen in the latest run. */
    List<Choice> choices() {
        return servers.choices();
    }

    Result run(Terms terms) throws IOException {
        servers.follow(terms.timing);
        servers.fabric().seedFaults(terms.seed);
        Instant start = Instant.now();
        Traffic before = traffic();

        Programs programs = new Programs(
                order -> new Program(
                        order, files.keeper, Objects.requireNonNull(places.get(order.node())), terms.transcript),
                () -> servers.agents().stream()
                        .flatMap(agent -> agent.listeningProcesses().stream())
                        .collect(Collectors.toSet()),
                terms.timeLimit,
                interrupted,
                terms.remarks);
        List<Finding> findings;
        Traffic after;
        try (programs) {
            terms.artifacts.capture(this::cluster);
            List<FaultStatus> added = perform(programs);
            after = traffic();
            findings = judge(programs, after.frames - before.frames, start);
            findings.forEach(finding -> terms.remarks.accept(finding.sentence()));
            terms.artifacts.look(address(), start);
            endFaults(added, terms);
        } finally {
            terms.artifacts.endCapture().ifPresent(terms.remarks);
        }
        awaitDeparture();
        List<IncidentRecord> checked = servers.takeFindings();
        List<Finding> errors =
                checked.stream().filter(CheckReport::isError).map(Finding::of).toList();
        List<Finding> notes = checked.stream()
                .filter(found -> !CheckReport.isError(found))
                .map(Finding::of)
                .toList();
        Stream.concat(notes.stream(), errors.stream()).forEach(finding -> terms.remarks.accept(finding.sentence()));
        findings.addAll(0, errors);
        return new Result(
                findings.isEmpty(),
                terms.seed,
                ends(programs),
                after.frames - before.frames,
                after.bytes - before.bytes,
                findings,
                notes);
    }

    @Override
    public void close() {
        try (servers) {
            if (client != null) {
                client.close();
            }
        }
    }

    /** Returns the faults that it has added. */
    private List<FaultStatus> perform(Programs programs) throws IOException {
        for (Program.Order order : orders) {
            if (order.server() && !programs.startServer(order)) {
                return List.of();
            }
        }
        List<FaultStatus> added = faults.stream()
                .map(fault -> cluster().faults().addLasting(fault))
                .toList();
        programs.run(orders.stream().filter(order -> !order.server()).toList());
        return added;
    }

    private List<Finding> judge(Programs programs, long frames, Instant start) {
        List<Finding> findings = new ArrayList<>(programs.verdicts());
        if (findings.isEmpty() && frames == 0 && !options.allowNoFrames) {
            findings.add(new Finding(
                    Finding.Verdict.NO_FRAMES,
                    "no frame crossed the fabric, so nothing was tested; "
                            + (activeFaults().isEmpty() ? "" : "a fault may have stopped them all; ")
                            + "--allow-no-frames lets that pass"));
        }
        for (Explanation found :
                findings.isEmpty() ? List.<Explanation>of() : cluster().diagnose()) {
            Incident first = found.incidents().get(0);
            boolean checked = first.kind() == Incident.Kind.CHECK_ERROR || first.kind() == Incident.Kind.CHECK_NOTE;
            if (!checked && !first.time().isBefore(start)) {
                findings.add(new Finding(first.code(), found.text()));
            }
        }
        return findings;
    }

    private void endFaults(List<FaultStatus> added, Terms terms) {
        for (FaultStatus fault : activeFaults()) {
            terms.remarks.accept("fault " + fault.name() + " hit " + fault.hits() + " of "
                    + Words.count(fault.matches(), "frame") + ", with --seed " + terms.seed);
            if (added.stream().anyMatch(own -> own.name().equals(fault.name()))) {
                cluster().faults().remove(fault.name());
            }
        }
    }

    /** An agent has read a program's last notes once it has closed the program's context. */
    private void awaitDeparture() {
        Stopwatch waited = Stopwatch.createStarted();
        while (servers.agents().stream().anyMatch(AgentServer::inUse)
                && waited.elapsed().compareTo(TIME_TO_LEAVE) < 0) {
            Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(1));
        }
    }

    private Traffic traffic() {
        long frames = 0;
        long bytes = 0;
        for (AgentServer agent : servers.agents()) {
            frames += agent.count(Stat.PORT_RCV_PACKETS);
            bytes += agent.count(Stat.PORT_RCV_DATA);
        }
        return new Traffic(frames, bytes);
    }

    private List<Result.Ended> ends(Programs programs) {
        return Stream.concat(
                        programs.started().stream()
                                .map(program -> new Result.Ended(
                                        program.order.node(),
                                        program.order.command(),
                                        program.status(),
                                        program.stopped())),
                        orders.stream()
                                .skip(programs.started().size())
                                .map(order -> new Result.Ended(order.node(), order.command(), null, false)))
                .toList();
    }

    private void place(String node) throws IOException {
        Map<String, String> variables = Placement.variables(servers.fabric().locate(node), ANSWER_TIME, files);
        variables.put("VERBSIM_FABRIC", servers.address().toString());
        // They are about another cluster. An empty variable counts as unset.
        Stream.of("VERBSIM_TOKEN", "VERBSIM_TOKEN_FILE", "VERBSIM_TLS_CA", "VERBSIM_TLS_SERVER_NAME")
                .filter(System.getenv()::containsKey)
                .forEach(variable -> variables.put(variable, ""));
        places.put(node, variables);
    }

    void requireNode(String name) {
        if (!servers.nodeNames().contains(name)) {
            throw options.badUsage("The cluster has no node '" + name + "', only " + Words.some(servers.nodeNames())
                    + "; --devices and --config choose the nodes");
        }
    }
}
