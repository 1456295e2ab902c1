package io.verbsim.cli.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.verbsim.cli.Processes;
import io.verbsim.cli.deploy.Kubelet.Pod;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Runs the commands of the rendered chart, with the environment and the files that it gives them. */
@Timeout(600)
@Tag("slow")
final class ChartCommandsIT {
    @RegisterExtension
    final Processes processes = new Processes();

    @TempDir
    Path directory;

    private Chart chart;
    private Network network;
    private Kubelet kubelet;
    private List<Pod> pods;

    @Test
    void defaultsServeAnApplicationThroughAForwardedPort() throws Exception {
        install();

        assertThat(helmTest()).contains("hns-0 to mlx4-0");
        Outside outside = portForward();
        assertThat(outside.refusal()).contains("needs a bearer token");
        giveTheToken(outside);
        assertThat(outside.run("nodes", "atomics mlx4-0 hns-0", "fast-register cxgb3-0 cxgb3-1"))
                .containsExactly(
                        "[cxgb3-0 cxgb3 ACTIVE, cxgb3-1 cxgb3 ACTIVE, hns-0 hns ACTIVE, mlx4-0 mlx4 ACTIVE]",
                        Outside.ATOMICS_DONE,
                        Outside.FAST_REGISTER_DONE);
        uninstall();
    }

    @Test
    void tlsAFabricFileAndTheWorkloadWorkTogether() throws Exception {
        Path file = Files.writeString(
                directory.resolve("lab.yaml"),
                "\uFEFFversion: 1\r\nhosts: [ib-0, ib-1]\r\ndefaults: {mtu: 1024, latency: 5 µs} # {{ . }}\r\n");
        install(
                "--set=groups.mlx4=null,groups.hns=null,groups.cxgb3=null",
                "--set=groups.ib.device=mlx4,groups.ib.link=ib,groups.ib.replicas=2",
                "--set=tls.enabled=true,workload.enabled=true,serviceMonitor.enabled=true",
                "--set-file=fabric.file=" + file);

        JsonNode scrape = chart.all("ServiceMonitor").get(0).at("/spec/endpoints/0");
        Container prometheus = new Container(processes, network.attach());
        for (Pod agent : podsOf("lab-verbsim-agents")) {
            String busy = "wget -q -O - \"$0\" | grep '^verbsim_requests_total.* [1-9]'";
            prometheus.await(List.of("sh", "-c", busy, Kubelet.url(agent, scrape)));
        }
        assertThat(helmTest()).contains("ib-0 to ib-1").containsPattern("Mtu +: 1024");

        Outside outside = portForward();
        giveTheToken(outside);
        Path authority = Files.writeString(directory.resolve("ca.crt"), kubelet.secret("lab-verbsim-tls", "ca.crt"));
        outside.machine.mount(authority, "/app/ca.crt");
        assertThat(outside.refusal()).contains("speaks only TLS");
        outside.machine.env("VERBSIM_TLS_CA", "/app/ca.crt");
        assertThat(outside.run("atomics ib-0 ib-1", "fast-register ib-1 ib-0"))
                .containsExactly(Outside.ATOMICS_DONE, Outside.FAST_REGISTER_DONE);
        uninstall();
    }

    @Test
    void shardsOfAHuntShareItsSeeds() throws Exception {
        Container.require(processes, "wget");
        processes.require("sh", "-c", "command -v rping");
        chart = Chart.render(
                processes,
                "--set=hunt.enabled=true,hunt.image=mine,hunt.runs=5,hunt.shards=2,tls.enabled=true",
                "--set-json=hunt.args=[\"--json\", \"--server\", \"node-a\", \"rping -s -C 3\", \"--on\", \"node-b\", \"rping -c -a node-a -C 3\"]");
        kubelet = new Kubelet(processes, new Network(processes, directory), directory, chart);
        JsonNode job = chart.get("Job", "lab-verbsim-hunt-1").get("spec");

        List<Integer> runs = new ArrayList<>();
        for (int index = 0; index < job.get("completions").asInt(); index++) {
            ObjectNode pod = job.get("template").deepCopy();
            pod.withObject("/metadata/labels").put("batch.kubernetes.io/job-completion-index", String.valueOf(index));
            runs.add(Project.json(Project.output(kubelet.start(pod).process().finish()))
                    .get("runs")
                    .asInt());
        }

        assertThat(runs).containsExactly(2, 3);
    }

    private void install(String... flags) throws Exception {
        Container.require(processes, "wget");
        chart = Chart.render(processes, flags);
        network = new Network(processes, directory);
        kubelet = new Kubelet(processes, network, directory, chart);
        pods = kubelet.startAll();
        for (String service : List.of("lab-verbsim-fabric", "lab-verbsim-agents")) {
            for (Pod server : podsOf(service)) {
                server.process().awaitReady();
                kubelet.probe(server);
            }
        }
    }

    private String helmTest() throws Exception {
        Pod test = kubelet.start(chart.get("Pod", "lab-verbsim-test"));
        assertThat(Project.texts(test.container().get("args"))).startsWith("perf", "atomic_lat");
        return Project.output(test.process().finish());
    }

    /** As kubectl does it, to the loopback interface of the pod. */
    private Outside portForward() throws Exception {
        Outside outside = new Outside(processes, network);
        Pod fabric = podsOf("lab-verbsim-fabric").get(0);
        network.forward(outside.machine.host(), 7470, fabric.host(), "127.0.0.1:7470");
        outside.machine.env("VERBSIM_FABRIC", "127.0.0.1:7470");
        return outside;
    }

    private void giveTheToken(Outside outside) {
        outside.machine.env("VERBSIM_TOKEN", kubelet.secret("lab-verbsim-token", "token"));
    }

    private void uninstall() throws Exception {
        for (Pod pod : pods) {
            String limit = pod.container().at("/resources/limits/memory").asText();
            assertThat(Container.peakBytes(pod.process())).isLessThan(Long.parseLong(limit.replace("Mi", "")) << 20);
            Project.output(Container.stop(pod.process()));
        }
    }

    private List<Pod> podsOf(String service) {
        List<Pod> selected = pods.stream()
                .filter(pod -> pod.isIn(chart.get("Service", service)))
                .toList();
        assertThat(selected).as("the pods of %s", service).isNotEmpty();
        return selected;
    }
}
