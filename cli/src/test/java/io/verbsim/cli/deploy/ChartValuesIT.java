package io.verbsim.cli.deploy;

import static io.verbsim.cli.deploy.Project.texts;
import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Lists;
import io.verbsim.cli.Outcome;
import io.verbsim.cli.Processes;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

@Tag("slow")
final class ChartValuesIT {
    @RegisterExtension
    final Processes processes = new Processes();

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            fabrik.heap=1Gi                                  | fabrik
            groups.mlx4.replica=2                            | replica
            groups.mlx4.device=mlx5                          | /groups/mlx4/device
            groups.mlx4.replicas=-1                          | /groups/mlx4/replicas
            groups.new.replicas=1                            | /groups/new
            groups.Big_One.device=hns,groups.Big_One.replicas=1 | Big_One
            groups.hns.link=ib                               | hns has no InfiniBand port
            groups.mlx4.link=ib,agent.vlan=5                 | InfiniBand has no VLANs
            groups.cxgb3.programs[0].name=a,groups.cxgb3.programs[0].image=b,groups.cxgb3.programs[0].command[0]=c | only on mlx4 and hns
            hunt.enabled=true | A hunt needs hunt.image
            hunt.shards=0 | /hunt/shards
            agent.memory=512                                 | /agent/memory
            agent.vlan=4095                                  | /agent/vlan
            fabric.heap=8Mi                                  | /fabric/heap
            image.tag=20240101                               | /image/tag
            auth.token=short                                 | /auth/token
            auth.token=long-enough-a-token,auth.existingSecret=mine | Set auth.token or auth.existingSecret, not both
            tls.existingSecret=mine                          | tls.existingSecret needs tls.enabled
            tls.enabled=true,tls.serverName=other            | tls.serverName needs tls.existingSecret
            """)
    void badValueIsRefusedByName(String values, String complaint) throws Exception {
        Outcome outcome = Chart.template(processes, "--set=" + values);

        assertThat(outcome.status()).isOne();
        assertThat(outcome.err()).contains(complaint);
    }

    @Test
    void fabricFileThatAConfigMapWouldGarbleIsRefused(@TempDir Path directory) throws Exception {
        Path file = Files.writeString(directory.resolve("lab.yaml"), "version: 1\nhosts: [a]\n", UTF_16);

        assertThat(Chart.template(processes, "--set-file=fabric.file=" + file).err())
                .contains("fabric.file is not UTF-8 text");
    }

    @Test
    void programsRunBesideTheirAgent() throws Exception {
        Chart chart = Chart.render(processes, "--values=" + Project.ROOT.resolve("examples/containers/values.yaml"));
        JsonNode pod = chart.get("StatefulSet", "lab-verbsim-server").at("/spec/template/spec");

        assertThat(pod.get("shareProcessNamespace").asBoolean()).isTrue();
        assertThat(texts(pod.at("/containers/0/args"))).contains("--share=/verbsim");
        assertThat(texts(pod.at("/containers/1/command")))
                .startsWith("sh", "-c")
                .endsWith("rping", "-s", "-P");
        assertThat(pod.get("containers"))
                .allMatch(container -> container.findValuesAsText("mountPath").contains("/verbsim"));
    }

    @Test
    void releaseHasAPrometheusJobOfItsOwn() throws Exception {
        assertThat(Chart.render(processes, "--set=serviceMonitor.enabled=true").all("ServiceMonitor"))
                .flatMap(monitor -> monitor.findValuesAsText("replacement"))
                .containsOnly("rdma/lab-verbsim");
    }

    /** Git without symbolic links leaves a file with the link's target in it. */
    @Test
    void checkoutWithoutSymbolicLinksIsRefused(@TempDir Path directory) throws Exception {
        processes.require("helm", "version");
        String script = """
cp -R "$0" "$1/chart" && cd "$1/chart"
for link in files/*; do target=$(readlink "$link"); rm "$link"; printf %s "$target" >"$link"; done
helm template lab . --set=dashboards.enabled=true""";

        assertThat(processes
                        .start(List.of("sh", "-c", script, Chart.PATH, directory.toString()))
                        .finish()
                        .err())
                .contains("symbolic links");
    }

    @Test
    void memoryLimitFollowsTheQuota() throws Exception {
        Chart chart = Chart.render(processes, "--set=groups.hns.memory=8Gi,groups.hns.heap=1Gi");

        JsonNode agent = chart.get("StatefulSet", "lab-verbsim-hns").at("/spec/template/spec/containers/0");
        assertThat(texts(agent.get("args"))).contains("--memory=8Gi", "--context-memory=8Gi");
        assertThat(agent.get("env").findValuesAsText("value")).contains("-Xmx1024m -XX:MaxDirectMemorySize=9344m");
        assertThat(agent.at("/resources/limits/memory").asText()).isEqualTo("10560Mi");
    }

    @Test
    void ownSecretsReplaceThoseOfTheChart() throws Exception {
        Chart chart = Chart.render(
                processes, "--set=auth.existingSecret=my-token,tls.enabled=true,tls.existingSecret=my-tls");

        assertThat(chart.all("Secret")).isEmpty();
        assertThat(chart.objects())
                .flatMap(object -> object.findValuesAsText("secretName"))
                .containsOnly("my-token", "my-tls");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            groups.hns=null,groups.mlx4.replicas=3       | atomic_lat --from=mlx4-0 --to=mlx4-1
            groups.hns=null                              | atomic_lat --from=mlx4-0 --to=mlx4-0
            groups.mlx4.link=ib,groups.hns.replicas=2    | atomic_lat --from=hns-0 --to=hns-1
            groups.hns=null,groups.mlx4=null             | read_lat --from=cxgb3-0 --to=cxgb3-1
            """)
    void helmTestIsAnAtomicWhereverADeviceHasThem(String values, String test) throws Exception {
        JsonNode pod = Chart.render(processes, "--set=" + values).get("Pod", "lab-verbsim-test");

        assertThat(String.join(" ", texts(pod.at("/spec/containers/0/args")))).startsWith("perf " + test);
    }

    @Test
    void packageHasTheVersionAndTheFilesOfTheProject(@TempDir Path directory) throws Exception {
        processes.require("helm", "version");
        helm("lint", "--strict", Chart.PATH);
        helm("package", Chart.PATH, "--destination=" + directory);

        String archive =
                directory.resolve("verbsim-" + Project.version() + ".tgz").toString();
        String release = "a-release-with-the-longest-name-that-helm-will-accept";
        Chart chart = new Chart(Project.yaml(helm("template", release, archive, "--set=dashboards.enabled=true")));

        assertThat(chart.all("ConfigMap").get(0).get("data")).hasSize(2);
        assertThat(chart.objects())
                .allMatch(object -> Chart.name(object).length() <= 52)
                .flatMap(object -> object.findValuesAsText("image"))
                .containsOnly("verbsim:" + Project.version());
    }

    @ParameterizedTest
    @MethodSource("io.verbsim.cli.ReleasesTest#releases")
    void valuesOfEachReleaseGiveTheSameAgents(Path release) throws Exception {
        Chart chart = Chart.render(
                processes,
                "--values=" + release.resolve("default-values.yaml"),
                "--values=" + release.resolve("values.yaml"));

        assertThat(chart.all("StatefulSet"))
                .zipSatisfy(
                        Files.readAllLines(release.resolve("agents.txt")),
                        (group, expected) -> assertThat(group.at("/spec/replicas") + " "
                                        + String.join(" ", texts(group.at("/spec/template/spec/containers/0/args"))))
                                .startsWith(expected));
    }

    @Test
    void manualListsEveryValue() throws Exception {
        String manual = Project.read("docs/deploy.md");

        Project.yaml(Project.read("helm/verbsim/values.yaml")).get(0).forEachEntry((key, value) -> {
            assertThat(manual).contains("`" + key);
            if (!List.of("groups", "podSecurityContext").contains(key)) {
                value.fieldNames().forEachRemaining(inner -> assertThat(manual).containsPattern("[`.]" + inner + "`"));
            }
        });
    }

    private String helm(String... arguments) throws Exception {
        return Project.output(processes.start(Lists.asList("helm", arguments)).finish());
    }
}
