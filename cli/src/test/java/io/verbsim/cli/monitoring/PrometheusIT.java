package io.verbsim.cli.monitoring;

import static io.verbsim.cli.Processes.verbsim;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.verbsim.cli.Outcome;
import io.verbsim.cli.Processes;
import io.verbsim.cli.Running;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.FaultSpec;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
final class PrometheusIT {
    private static final Path MONITORING = Path.of("../monitoring").toAbsolutePath();
    private static final Duration PATIENCE = Duration.ofSeconds(90);
    private static final ObjectMapper JSON = new ObjectMapper();

    @RegisterExtension
    final Processes processes = new Processes();

    @TempDir
    Path folder;

    @Test
    void alertsFireWhenTheyShould() throws Exception {
        processes.require("promtool", "--version");

        shell("promtool check config \"$1\"", MONITORING.resolve("prometheus.yml"));
        shell("promtool test rules \"$1\"", Path.of("src/test/resources/rules-test.yml"));
    }

    /** One node is in the fabric's process and one has its own, since the dashboards serve both kinds. */
    @Test
    void everyQueryReturnsDataOnABusyClusterWhoseMetricsPassPromtool() throws Exception {
        processes.require("promtool", "--version");
        processes.require("prometheus", "--version");
        Map<String, String> up = server("up --devices mlx4 --link-port 0");
        Map<String, String> agent = server("agent --name apart --device hns --fabric " + up.get("grpc"));
        try (Cluster cluster = Cluster.connect(up.get("grpc"))) {
            cluster.faults().addLasting(FaultSpec.drop().probability(0.01));
        }
        Running workload = processes.start(verbsim("workload --rate 300 --fabric " + up.get("grpc")));
        String api = prometheus(up.get("http"), agent.get("http"));

        Set<String> silent = queries();
        assertThat(silent).hasSizeGreaterThan(50);
        for (long startNs = System.nanoTime(); !silent.isEmpty(); Thread.sleep(500)) {
            assertThat(System.nanoTime() - startNs).as("no data for %s", silent).isLessThan(PATIENCE.toNanos());
            for (String query : List.copyOf(silent)) {
                if (hasData(JSON.readTree(get(api, "/api/v1/query?query=" + URLEncoder.encode(query, UTF_8))))) {
                    silent.remove(query);
                }
            }
        }

        for (Map<String, String> server : List.of(up, agent)) {
            Path metrics = Files.writeString(folder.resolve("metrics"), get(server.get("http"), "/metrics"));
            shell("promtool check metrics < \"$1\"", metrics);
        }
        Outcome stopped = workload.terminate();
        assertThat(stopped.status()).isZero();
        assertThat(stopped.out()).containsPattern("^[1-9]\\d* requests succeeded, and 0 of");
        assertThat(stopped.err()).doesNotContain("WARN");
    }

    /** Those of the panels and the variables as Grafana would send them, and each metric that an alert names. */
    private static Set<String> queries() throws IOException {
        List<String> templates = new ArrayList<>();
        for (String name : List.of("fabric", "node")) {
            JsonNode dashboard = JSON.readTree(
                    MONITORING.resolve("dashboards/" + name + ".json").toFile());
            templates.addAll(dashboard.findValuesAsText("expr"));
            dashboard.get("templating").findValuesAsText("query").stream()
                    .filter(query -> query.startsWith("label_values"))
                    .map(query -> query.replaceAll("label_values\\((.*), (\\w+)\\)", "count_values(\"n\", $1) by ($2)"))
                    .forEach(templates::add);
        }
        Pattern.compile("verbsim_(?!node\\b)\\w+")
                .matcher(Files.readString(MONITORING.resolve("rules.yml")))
                .results()
                .map(MatchResult::group)
                .forEach(templates::add);
        Set<String> queries = new LinkedHashSet<>();
        for (String template : templates) {
            for (String node : List.of("node-a", "apart")) {
                queries.add(template.replace("$__rate_interval", "1m")
                        .replace("$job", ".*")
                        .replace("$node", node));
            }
        }
        return queries;
    }

    private static boolean hasData(JsonNode answer) {
        return answer.at("/data/result").findValues("value").stream()
                .anyMatch(sample -> !sample.get(1).asText().equals("NaN"));
    }

    /** A small young generation, so that there soon are collections to show. */
    private Map<String, String> server(String arguments) throws Exception {
        List<String> command = verbsim(arguments + " --port 0 --http-port 0");
        command.add(1, "-Xmn8m");
        return processes.start(command).awaitReady();
    }

    /** Returns the address of its API. */
    private String prometheus(String... targets) throws Exception {
        Path config =
                Files.writeString(folder.resolve("prometheus.yml"), """
                global: {scrape_interval: 1s}
                scrape_configs: [{job_name: verbsim, static_configs: [{targets: %s}]}]
                """.formatted(JSON.writeValueAsString(targets)));
        Running prometheus = processes.start(List.of(
                "sh",
                "-c",
                "exec prometheus \"$@\" 2>&1",
                "sh",
                "--config.file=" + config,
                "--storage.tsdb.path=" + folder.resolve("data"),
                "--web.listen-address=127.0.0.1:0",
                "--log.format=json"));
        String address = "";
        boolean ready = false;
        while (address.isEmpty() || !ready) {
            JsonNode line = JSON.readTree(prometheus.awaitLine("{"));
            String message = line.path("msg").asText();
            address = message.equals("Listening on") ? line.get("address").asText() : address;
            ready |= message.startsWith("Server is ready");
        }
        return address;
    }

    private void shell(String script, Path file) throws Exception {
        Outcome outcome = processes
                .start(List.of("sh", "-c", script, "sh", file.toString()))
                .finish();
        assertThat(outcome.status()).as(outcome.toString()).isZero();
    }

    private static String get(String address, String path) throws IOException {
        try (InputStream body = URI.create("http://" + address + path)
                .toURL()
                .openConnection(Proxy.NO_PROXY)
                .getInputStream()) {
            return new String(body.readAllBytes(), UTF_8);
        }
    }
}
