package io.verbsim.cli.deploy;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Splitter;
import io.verbsim.cli.Outcome;
import io.verbsim.cli.Processes;
import io.verbsim.cli.Running;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPairGenerator;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;

/** A real control plane with no nodes, in a network namespace. Its controllers make pods, which never start. */
final class Kubernetes {
    private static final long RETRY_MS = 200;
    private static final String KUBECONFIG = """
            apiVersion: v1
            kind: Config
            current-context: test
            contexts: [{name: test, context: {cluster: test, user: test, namespace: rdma}}]
            clusters: [{name: test, cluster: {server: "https://127.0.0.1:6443", certificate-authority: apiserver.crt}}]
            users: [{name: test, user: {token: test}}]
            """;

    private final Processes processes;
    private final Path directory;
    private final Network.Host host;
    private final List<Running> servers = new ArrayList<>();

    Kubernetes(Processes processes, Path directory) throws IOException, InterruptedException, GeneralSecurityException {
        this.processes = processes;
        this.directory = directory;
        for (String server : List.of("etcd", "kube-apiserver", "kube-controller-manager")) {
            processes.require(server, "--version");
        }
        processes.require("kubectl", "version", "--client");
        processes.require("helm", "version");
        host = new Network(processes, directory).bridge();

        byte[] key = KeyPairGenerator.getInstance("RSA")
                .generateKeyPair()
                .getPrivate()
                .getEncoded();
        Files.writeString(
                directory.resolve("accounts.key"),
                "-----BEGIN %1$s-----\n%2$s\n-----END %1$s-----\n"
                        .formatted("PRIVATE KEY", Base64.getMimeEncoder().encodeToString(key)));
        Files.writeString(directory.resolve("tokens.csv"), "test,admin,1,system:masters\n");
        Files.writeString(directory.resolve("kubeconfig"), KUBECONFIG);

        serve("etcd --data-dir=etcd");
        serve("kube-apiserver --etcd-servers=http://127.0.0.1:2379 --bind-address=127.0.0.1 --cert-dir=."
                + " --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --token-auth-file=tokens.csv"
                + " --authorization-mode=RBAC --service-cluster-ip-range=10.96.0.0/24"
                + " --service-account-key-file=accounts.key --service-account-signing-key-file=accounts.key"
                + " --service-account-issuer=https://localhost");
        await("kubectl get --raw=/readyz");
        serve("kube-controller-manager --kubeconfig=kubeconfig --leader-elect=false --secure-port=0"
                + " --controllers=deployment,replicaset,statefulset,serviceaccount");
    }

    /** Runs a shell command whose working and home directory is that of the test. */
    Outcome attempt(String script) throws IOException, InterruptedException {
        return start(List.of("sh", "-ec", script)).finish();
    }

    String run(String script) throws IOException, InterruptedException {
        return Project.output(attempt(script));
    }

    JsonNode get(String what) throws IOException, InterruptedException {
        return Project.json(run("kubectl get -o json " + what));
    }

    /** Repeats a command until it succeeds. */
    void await(String script) throws IOException, InterruptedException {
        while (attempt(script).status() != 0) {
            for (Running server : servers) {
                if (!server.handle().isAlive()) {
                    throw new AssertionError("A server has ended: " + server.finish());
                }
            }
            Thread.sleep(RETRY_MS);
        }
    }

    /** Returns once the servers can no longer write to the directory. */
    void stop() throws InterruptedException {
        for (Running server : servers) {
            server.handle().destroyForcibly();
            server.finish();
        }
    }

    private void serve(String command) throws IOException {
        servers.add(start(Splitter.on(' ').splitToList(command)));
    }

    private Running start(List<String> command) throws IOException {
        List<String> inDirectory = new ArrayList<>(List.of("env", "--chdir=" + directory));
        inDirectory.addAll(command);
        Map<String, String> environment = Map.of(
                "HOME", directory.toString(),
                "KUBECONFIG", directory.resolve("kubeconfig").toString(),
                "CHART", Chart.PATH);
        return processes.start(environment, host.command(inDirectory));
    }
}
