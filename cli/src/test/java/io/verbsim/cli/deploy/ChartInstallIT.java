package io.verbsim.cli.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.verbsim.cli.Outcome;
import io.verbsim.cli.Processes;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The life of a release on a real API server, in a namespace that enforces the restricted Pod Security level. */
@Tag("slow")
final class ChartInstallIT {
    private static final String UPGRADE = "helm upgrade lab \"$CHART\" ";
    private static final String STRICTLY =
            " | kubectl apply --dry-run=server --validate=strict --warnings-as-errors -f -";

    @RegisterExtension
    final Processes processes = new Processes();

    @TempDir
    Path directory;

    private Kubernetes kubernetes;

    @Test
    void installsUpgradesRollsBackAndUninstalls() throws Exception {
        kubernetes = new Kubernetes(processes, directory);
        try {
            prepare();
            validateStrictly();
            String token = install();
            turnEverythingOn(token);
            upgradeWithNoChange();
            changeTheFabricFile();

            kubernetes.run("helm rollback lab 1");
            assertThat(token()).isEqualTo(token);
            kubernetes.run(UPGRADE + "--set auth.token=a-token-of-my-own");
            assertThat(token()).isEqualTo("a-token-of-my-own");

            kubernetes.run("helm uninstall lab");
            assertThat(names("deployments,statefulsets,services,secrets,configmaps"))
                    .isEmpty();
        } finally {
            kubernetes.stop();
        }
    }

    private void prepare() throws Exception {
        Files.copy(Path.of("src/test/resources/deploy/cluster.yaml"), directory.resolve("cluster.yaml"));
        Files.copy(Path.of("src/test/releases/0.1.0/values.yaml"), directory.resolve("everything.yaml"));
        kubernetes.run("kubectl create -f cluster.yaml");
        kubernetes.await("kubectl get serviceaccount/default && kubectl get servicemonitors,prometheusrules");
    }

    /** Helm's own checks let a misspelt field pass. This also covers the pod of helm test, which is not installed. */
    private void validateStrictly() throws Exception {
        String template = "helm template lab \"$CHART\" ";
        assertThat(kubernetes.run(template + "-f everything.yaml" + STRICTLY)).contains("pod/lab-verbsim-test");

        assertThat(kubernetes.run(template + "--set hunt.enabled=true,hunt.image=mine,hunt.args[0]=--json" + STRICTLY))
                .contains("job.batch/lab-verbsim-hunt-1");

        Outcome misspelt = kubernetes.attempt(template + "--set agent.affinity.nodeAfinity.a=b" + STRICTLY);
        assertThat(misspelt.status()).isNotZero();
        assertThat(misspelt.err()).contains("unknown field");
        Outcome root = kubernetes.attempt(template + "--set podSecurityContext.runAsUser=0" + STRICTLY);
        assertThat(root.status()).isNotZero();
        assertThat(root.err()).contains("violates PodSecurity \"restricted");
    }

    /** Returns the token. */
    private String install() throws Exception {
        kubernetes.run("helm install lab \"$CHART\"");

        awaitPods(5);
        assertThat(kubernetes.get("pods -l verbsim.io/group=cxgb3").findValuesAsText("apps.kubernetes.io/pod-index"))
                .containsExactly("0", "1");
        JsonNode fabric = kubernetes.get("deployment/lab-verbsim-fabric").get("spec");
        assertThat(fabric.get("replicas").asInt()).isOne();
        assertThat(fabric.at("/strategy/type").asText()).isEqualTo("Recreate");
        assertThat(token()).matches("[A-Za-z0-9]{40}");
        return token();
    }

    private void turnEverythingOn(String token) throws Exception {
        String notes = kubernetes.run(UPGRADE + "-f everything.yaml");

        assertThat(token()).isEqualTo(token);
        kubernetes.await("kubectl get pods lab-verbsim-ib-0 lab-verbsim-ib-1 lab-verbsim-mlx4-2");
        kubernetes.await("kubectl get pods -o name | grep workload");
        assertThat(names("statefulsets,networkpolicies,servicemonitors"))
                .containsExactlyInAnyOrder(
                        "statefulset.apps/lab-verbsim-cxgb3",
                        "statefulset.apps/lab-verbsim-ib",
                        "statefulset.apps/lab-verbsim-mlx4",
                        "networkpolicy.networking.k8s.io/lab-verbsim-agent",
                        "networkpolicy.networking.k8s.io/lab-verbsim-fabric",
                        "servicemonitor.monitoring.coreos.com/lab-verbsim-metrics");
        assertThat(kubernetes.get("prometheusrule/lab-verbsim-alerts").get("spec"))
                .isEqualTo(Project.yaml(Project.read("monitoring/rules.yml")).get(0));
        JsonNode dashboards = kubernetes.get("configmap/lab-verbsim-dashboards").get("data");
        for (String file : List.of("fabric.json", "node.json")) {
            assertThat(dashboards.get("verbsim-" + file).asText())
                    .isEqualTo(Project.read("monitoring/dashboards/" + file));
        }

        String advice = notes.lines()
                .filter(line -> line.contains(" get secret ") || line.contains("export "))
                .collect(Collectors.joining("\n"));
        assertThat(kubernetes.run(advice + "\necho \"$VERBSIM_TOKEN\"; cat \"$VERBSIM_TLS_CA\""))
                .startsWith(token + "\n-----BEGIN CERTIFICATE-----");
        assertThat(notes + kubernetes.run("helm get values lab --all"))
                .doesNotContain(token, Base64.getEncoder().encodeToString(token.getBytes(UTF_8)));
    }

    /** It must keep the token and the certificate, and restart nothing. */
    private void upgradeWithNoChange() throws Exception {
        List<JsonNode> secrets =
                kubernetes.get("secrets lab-verbsim-token lab-verbsim-tls").findValues("data");
        Map<String, JsonNode> before = podTemplates();

        kubernetes.run(UPGRADE + "-f everything.yaml");

        assertThat(kubernetes.get("secrets lab-verbsim-token lab-verbsim-tls").findValues("data"))
                .hasSize(2)
                .isEqualTo(secrets);
        assertThat(podTemplates()).isEqualTo(before);
    }

    private void changeTheFabricFile() throws Exception {
        Map<String, JsonNode> before = podTemplates();

        kubernetes.run(
                UPGRADE + "--reuse-values --set-file fabric.file=\"$CHART/../../examples/fabrics/leaf-spine.yaml\"");

        Map<String, JsonNode> after = podTemplates();
        assertThat(before.keySet())
                .filteredOn(name -> !before.get(name).equals(after.get(name)))
                .containsExactly("lab-verbsim-fabric");
    }

    private Map<String, JsonNode> podTemplates() throws Exception {
        return kubernetes
                .get("deployments,statefulsets")
                .get("items")
                .valueStream()
                .collect(Collectors.toMap(Chart::name, controller -> controller.at("/spec/template")));
    }

    private void awaitPods(int count) throws Exception {
        kubernetes.await("test $(kubectl get pods -o name | wc -l) = " + count);
    }

    private List<String> names(String kinds) throws Exception {
        return kubernetes.run("kubectl get -o name " + kinds).lines().toList();
    }

    private String token() throws Exception {
        return kubernetes
                .run("kubectl get secret lab-verbsim-token -o jsonpath='{.data.token}' | base64 -d")
                .strip();
    }
}
