package io.verbsim.cli.exec;

import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.ListenableFuture;
import com.google.common.util.concurrent.MoreExecutors;
import io.grpc.Channel;
import io.verbsim.cli.options.ClientOptions;
import io.verbsim.cli.output.Shell;
import io.verbsim.internal.MembershipGrpc;
import io.verbsim.internal.ResolveRequest;
import io.verbsim.internal.ResolveResponse;
import io.verbsim.runtime.incident.Words;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.internal.TimeBase;
import io.verbsim.sdk.internal.Transport;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;

/** Finds a node and its agent, and prepares all that a process needs to run there. */
public final class Placement {
    private Placement() {}

    /** The variables to add to this process's own. The node goes by its name or its address. */
    public static Map<String, String> variables(ClientOptions client, String node, NativeFiles files)
            throws IOException {
        String name;
        try (Cluster cluster = client.connect()) {
            name = cluster.nodes().stream()
                    .filter(each -> each.name().equals(node) || each.ip().equals(node))
                    .findAny()
                    .orElseThrow(() -> new IllegalStateException(
                            "the cluster has no node " + node + "; 'verbsim nodes' lists them"))
                    .name();
        }
        ResolveResponse place;
        try (Transport transport = client.transport()) {
            place = locate(transport.channel(client.fabric.toString()), name, client.timeout);
        }
        Map<String, String> variables = variables(place, client.timeout, files);
        variables.putAll(client.asVariables());
        return variables;
    }

    /** Without those by which verbsim's own commands find the cluster. */
    public static Map<String, String> variables(ResolveResponse place, Duration timeout, NativeFiles files)
            throws IOException {
        Environment environment = new Environment(System.getenv());
        environment.placeOn(
                place.getNode(),
                place.getSocketHost(),
                LocalDevice.of(place.getNode(), place.getLocalSocket(), timeout),
                files.scratch,
                files.library);
        environment.prepareMpi(files.remoteShell.toString());
        return environment.added();
    }

    /** The variables as lines for a shell. */
    public static String script(Map<String, String> variables) {
        return new TreeMap<>(variables)
                .entrySet().stream()
                        .map(variable -> "export " + variable.getKey() + "=" + Shell.word(variable.getValue()) + "\n")
                        .collect(Collectors.joining());
    }

    public static ResolveResponse locate(Channel fabric, String node, Duration timeout) {
        String complaint = "the fabric did not say where the agent of " + node + " is";
        ListenableFuture<ResolveResponse> answer = MembershipGrpc.newFutureStub(fabric)
                .resolve(ResolveRequest.newBuilder().setHost(node).setFrom(node).build());
        CompletableFuture<Boolean> done = new CompletableFuture<>();
        answer.addListener(() -> done.complete(true), MoreExecutors.directExecutor());
        if (!TimeBase.REAL.await(done, timeout.toNanos(), () -> "the fabric's answer")) {
            throw new IllegalStateException(complaint + " within " + Words.duration(timeout.toNanos()));
        }
        try {
            return Objects.requireNonNull(Futures.getDone(answer));
        } catch (ExecutionException e) {
            throw new IllegalStateException(
                    complaint + " (" + Objects.requireNonNull(e.getCause()).getMessage() + ")", e);
        }
    }
}
