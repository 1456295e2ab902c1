package io.verbsim.cli.deploy;

import static io.verbsim.cli.deploy.Project.texts;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Splitter;
import io.verbsim.cli.Outcome;
import io.verbsim.cli.Processes;
import io.verbsim.cli.Running;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Timeout(600)
@Tag("slow")
final class ComposeIT {
    private static final List<String> AGENTS = List.of("node-a", "node-b", "node-c", "node-d");

    @RegisterExtension
    final Processes processes = new Processes();

    @TempDir
    Path directory;

    private final Map<String, Container> containers = new HashMap<>();
    private final Map<String, Running> started = new LinkedHashMap<>();
    private JsonNode services;
    private Network network;

    @BeforeEach
    void readTheFile() throws Exception {
        processes.require("docker-compose", "version");
        services = services("docker-compose.yml", Map.of());
    }

    @Test
    void imagesArePinnedAndPortsStayOnLoopback() throws Exception {
        assertThat(services.fieldNames())
                .toIterable()
                .containsOnly("fabric", "node-a", "node-b", "node-c", "node-d", "workload", "prometheus", "grafana");
        assertThat(services.findValuesAsText("image"))
                .allMatch(image -> image.matches("[a-z/]+:v?\\d+\\.\\d+\\.\\d+.*"))
                .filteredOn(image -> image.startsWith("verbsim"))
                .containsOnly("verbsim:" + Project.version());
        assertThat(services.findValues("ports"))
                .hasSize(3)
                .flatMap(ports -> ports.valueStream().toList())
                .allMatch(port -> port.path("host_ip").asText().equals("127.0.0.1"));
    }

    @Test
    void variablesChooseTheTokenAndThePorts() throws Exception {
        JsonNode chosen = services(
                "docker-compose.yml",
                Map.of(
                        "VERBSIM_TOKEN",
                        "a:#'b",
                        "FABRIC_PORT",
                        "1001",
                        "PROMETHEUS_PORT",
                        "1002",
                        "GRAFANA_PORT",
                        "1003"));

        assertThat(chosen.findValuesAsText("VERBSIM_TOKEN")).hasSize(6).containsOnly("a:#'b");
        assertThat(chosen.findValuesAsText("published")).containsExactlyInAnyOrder("1001", "1002", "1003");
    }

    @Test
    void servicesRunAsWrittenAndServeAnApplicationOutside() throws Exception {
        Container.require(processes, "prometheus");
        Container.require(processes, "wget");
        network = new Network(processes, directory);
        startWithTheFabricLast();

        Outside outside = new Outside(processes, network);
        outside.machine.env("VERBSIM_FABRIC", publish("fabric", outside));
        assertThat(outside.refusal()).contains("needs a bearer token");
        outside.machine.env(
                "VERBSIM_TOKEN",
                services.at("/fabric/environment/VERBSIM_TOKEN").asText());
        assertThat(outside.run(
                        "nodes",
                        "atomics node-a node-b",
                        "fast-register node-b node-a",
                        "fast-register node-c node-d",
                        "fill node-a 480"))
                .containsExactly(
                        "[node-a mlx4 ACTIVE, node-b hns ACTIVE, node-c cxgb3 ACTIVE, node-d cxgb3 ACTIVE]",
                        Outside.ATOMICS_DONE,
                        Outside.FAST_REGISTER_DONE,
                        Outside.FAST_REGISTER_DONE,
                        "filled");
        assertThat(Container.peakBytes(started.get("node-a"))).isGreaterThan(480 << 20);

        awaitAnswer(outside.machine, "http://" + publish("prometheus", outside), "sum(up{job='verbsim'}) == 5");
        checkWhatGrafanaIsGiven();
        replaceTheFabric();

        for (String name : List.of("workload", "node-a", "node-b", "node-c", "node-d", "fabric", "prometheus")) {
            assertThat(Container.peakBytes(started.get(name)))
                    .as("the memory of %s", name)
                    .isLessThan(services.get(name).get("mem_limit").asLong());
            Outcome end = Container.stop(started.get(name));
            assertThat(end.status()).as("%s: %s", name, end.err()).isZero();
        }
    }

    @Test
    void exampleRunsRpingBetweenTwoContainers() throws Exception {
        Container.require(processes, "wget");
        processes.require("sh", "-c", "command -v rping");
        services = services("examples/containers/compose.yaml", Map.of());
        network = new Network(processes, directory);
        for (String name : List.of("fabric", "node-a", "node-b")) {
            start(name).awaitListening();
        }

        startBesideItsAgent("server");
        assertThat(Project.output(startBesideItsAgent("client").finish())).contains("rdma-ping-9: ");

        Running greeter = beside("node-a", ". /verbsim/env; socat TCP4-LISTEN:5000,bind=node-a SYSTEM:hostname");
        Running caller = beside("node-b", ". /verbsim/env; socat -u TCP:node-a:5000,retry=100,interval=0.1 -");
        assertThat(caller.finish().succeeded()).isEqualTo("node-a\n");
        greeter.finish().succeeded();
    }

    private Running startBesideItsAgent(String name) throws Exception {
        JsonNode service = services.get(name);
        assertThat(service.get("pid")).isEqualTo(service.get("network_mode"));
        String agent = service.get("pid").asText().replace("service:", "");
        assertThat(service.at("/volumes/0/source"))
                .isEqualTo(services.get(agent).at("/volumes/0/source"));
        List<String> command = Stream.of("entrypoint", "command")
                .flatMap(key -> texts(service.get(key)).stream())
                .map(word -> word.replace("$$", "$"))
                .toList();
        return containers
                .get(agent)
                .startBeside(started.get(agent), service.at("/volumes/0/target").asText(), command);
    }

    private Running beside(String agent, String script) throws Exception {
        return containers.get(agent).startBeside(started.get(agent), "/verbsim", List.of("sh", "-c", script));
    }

    private void startWithTheFabricLast() throws Exception {
        for (String name : List.of("node-a", "node-b", "node-c", "node-d", "workload")) {
            start(name);
        }
        started.get("node-a").awaitListening();
        assertThat(containers.get("node-a").exec(healthCheck("node-a")))
                .as("the health of an agent with no fabric")
                .isEqualTo(new Outcome(1, "", ""));

        start("fabric").awaitReady();
        start("prometheus");
        for (String agent : AGENTS) {
            started.get(agent).awaitLine("ready");
            containers.get(agent).exec(healthCheck(agent)).succeeded();
        }
        containers.get("fabric").exec(healthCheck("fabric")).succeeded();
        containers.get("prometheus").await(healthCheck("prometheus"));
    }

    /** Grafana itself is not run. From where it would stand, its settings must lead to data and to dashboards. */
    private void checkWhatGrafanaIsGiven() throws Exception {
        Container grafana = create("grafana");
        JsonNode source = provisioned(grafana, "datasources").at("/datasources/0");
        String keptBusyByTheWorkload = "count(sum by (verbsim_node) (verbsim_requests_total) > 10) == 4";
        awaitAnswer(grafana, source.get("url").asText(), keptBusyByTheWorkload);

        String folder = provisioned(grafana, "dashboards")
                .at("/providers/0/options/path")
                .asText();
        String home = services.at("/grafana/environment/GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH")
                .asText();
        assertThat(grafana.exec(List.of("find", folder, "-name", "*.json"))
                        .succeeded()
                        .lines())
                .containsOnly(home, folder + "/node.json");
    }

    /** A container that is made anew has another address. */
    private void replaceTheFabric() throws Exception {
        Project.output(Container.stop(started.get("fabric")));
        start("fabric").awaitReady();
        for (String agent : AGENTS) {
            containers.get(agent).await(healthCheck(agent));
        }
    }

    private static JsonNode provisioned(Container grafana, String kind) throws Exception {
        List<String> read = List.of("sh", "-c", "cat /etc/grafana/provisioning/" + kind + "/*.yml");
        return Project.yaml(grafana.exec(read).succeeded()).get(0);
    }

    private static void awaitAnswer(Container client, String prometheus, String query) throws Exception {
        String url = prometheus + "/api/v1/query?query=" + URLEncoder.encode(query, UTF_8);
        client.await(List.of("sh", "-c", "wget -q -O - \"$0\" | grep '\"value\"'", url));
    }

    private String publish(String name, Outside outside) throws Exception {
        JsonNode ports = services.get(name).get("ports");
        assertThat(ports).hasSize(1);
        int published = ports.at("/0/published").asInt();
        String target = containers.get(name).host().ip() + ":" + ports.at("/0/target");
        network.forward(outside.machine.host(), published, network.bridge(), target);
        return "127.0.0.1:" + published;
    }

    private List<String> healthCheck(String name) {
        List<String> test = texts(services.get(name).at("/healthcheck/test"));
        assertThat(test).startsWith("CMD");
        return test.subList(1, test.size());
    }

    private Running start(String name) throws Exception {
        Running running = create(name).start(texts(services.get(name).get("command")));
        started.put(name, running);
        return running;
    }

    private Container create(String name) throws Exception {
        JsonNode service = services.get(name);
        Network.Host host = network.attach();
        network.name(name, host);
        boolean ours = service.get("image").equals(services.at("/fabric/image"));
        Container container = ours ? Container.ofImage(processes, host) : new Container(processes, host);
        if (!ours) {
            container.entrypoint(List.of(name));
        }
        service.path("environment").forEachEntry((variable, value) -> container.env(variable, value.asText()));
        if (!service.path("read_only").asBoolean()) {
            container.scratch("/tmp");
        }
        texts(service.path("tmpfs"))
                .forEach(mount ->
                        container.scratch(Splitter.on(':').splitToList(mount).get(0)));
        for (JsonNode volume : service.path("volumes")) {
            String target = volume.get("target").asText();
            if (volume.get("type").asText().equals("bind")) {
                container.mount(Path.of(volume.get("source").asText()), target);
            } else {
                container.scratch(target);
            }
        }
        containers.put(name, container);
        return container;
    }

    /** As docker-compose understands them, whatever the checkout has in a .env or an override file. */
    private JsonNode services(String path, Map<String, String> variables) throws IOException, InterruptedException {
        String file = Project.ROOT.resolve(path).toString();
        List<String> command =
                List.of("docker-compose", "--env-file=/dev/null", "--file=" + file, "config", "--format=json");
        return Project.json(processes.start(variables, command).finish().succeeded())
                .get("services");
    }
}
