package io.verbsim.cli.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.verbsim.cli.Processes;
import io.verbsim.cli.Running;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs the pods of a rendered chart as Kubernetes would, each on a host of its own. */
final class Kubelet {
    private static final Pattern VARIABLE = Pattern.compile("\\$\\((\\w+)\\)");
    private static final Pattern LABEL_FIELD = Pattern.compile("metadata\\.labels\\['(.*)']");

    /** A pod whose one container has been started. */
    record Pod(JsonNode manifest, Network.Host host, Running process) {
        JsonNode container() {
            return manifest.at("/spec/containers/0");
        }

        boolean isIn(JsonNode service) {
            return selects(service, manifest);
        }

        int port(JsonNode name) {
            return named(container().get("ports"), name).get("containerPort").asInt();
        }
    }

    private final Processes processes;
    private final Network network;
    private final Path directory;
    private final Chart chart;

    Kubelet(Processes processes, Network network, Path directory, Chart chart) {
        this.processes = processes;
        this.network = network;
        this.directory = directory;
        this.chart = chart;
    }

    List<Pod> startAll() throws IOException, InterruptedException {
        List<Pod> pods = new ArrayList<>();
        for (String kind : List.of("Deployment", "StatefulSet")) {
            for (JsonNode controller : chart.all(kind)) {
                for (int index = 0; index < controller.at("/spec/replicas").asInt(); index++) {
                    ObjectNode pod = controller.at("/spec/template").deepCopy();
                    if (kind.equals("StatefulSet")) {
                        pod.withObject("/metadata/labels").put("apps.kubernetes.io/pod-index", String.valueOf(index));
                    }
                    pods.add(start(pod));
                }
            }
        }
        return pods;
    }

    Pod start(JsonNode manifest) throws IOException, InterruptedException {
        Network.Host host = network.attach();
        for (JsonNode init : manifest.at("/spec/initContainers")) {
            Project.output(run(manifest, init, host).finish());
        }
        assertThat(manifest.at("/spec/containers")).hasSize(1);
        Pod pod = new Pod(manifest, host, run(manifest, manifest.at("/spec/containers/0"), host));
        for (JsonNode service : chart.all("Service")) {
            if (pod.isIn(service)) {
                // A name can stand in for the Service only if that keeps the numbers of the ports.
                service.at("/spec/ports")
                        .forEach(port -> assertThat(pod.port(port.get("targetPort")))
                                .isEqualTo(port.get("port").asInt()));
                network.name(Chart.name(service), host);
            }
        }
        return pod;
    }

    /** Asks each probe once, from outside the pod. */
    void probe(Pod pod) throws IOException, InterruptedException {
        Container node = new Container(processes, network.bridge());
        for (String probe : List.of("startupProbe", "livenessProbe", "readinessProbe")) {
            JsonNode get = pod.container().get(probe).get("httpGet");
            node.exec(List.of("wget", "-q", "-O", "-", url(pod, get))).succeeded();
        }
    }

    /** The address of a probe or a scrape, which names a port and a path. */
    static String url(Pod pod, JsonNode endpoint) {
        return "http://" + pod.host.ip() + ":" + pod.port(endpoint.get("port"))
                + endpoint.get("path").asText();
    }

    String secret(String name, String key) {
        String encoded = chart.get("Secret", name).get("data").get(key).asText();
        return new String(Base64.getDecoder().decode(encoded), UTF_8);
    }

    private Running run(JsonNode pod, JsonNode spec, Network.Host host) throws IOException {
        Container container = Container.ofImage(processes, host);
        container.user(pod.at("/spec/securityContext/runAsUser").asText());
        for (JsonNode mount : spec.get("volumeMounts")) {
            JsonNode volume = named(pod.at("/spec/volumes"), mount.get("name"));
            if (volume.has("emptyDir")) {
                container.scratch(mount.get("mountPath").asText());
            } else {
                container.mount(fill(volume), mount.get("mountPath").asText());
            }
        }
        Map<String, String> environment = new HashMap<>();
        for (JsonNode variable : spec.get("env")) {
            environment.put(variable.get("name").asText(), value(pod, variable));
        }
        environment.forEach(container::env);
        return container.start(Project.texts(spec.get("args")).stream()
                .map(word -> VARIABLE.matcher(word).replaceAll(match -> environment.get(match.group(1))))
                .toList());
    }

    private static String value(JsonNode pod, JsonNode variable) {
        Matcher label =
                LABEL_FIELD.matcher(variable.at("/valueFrom/fieldRef/fieldPath").asText());
        JsonNode value = label.matches() ? pod.at("/metadata/labels").get(label.group(1)) : variable.get("value");
        return value.asText();
    }

    private Path fill(JsonNode volume) throws IOException {
        Path files = Files.createTempDirectory(directory, "volume");
        if (volume.has("configMap")) {
            JsonNode map = chart.get("ConfigMap", volume.at("/configMap/name").asText());
            for (Map.Entry<String, JsonNode> file : map.get("data").properties()) {
                Files.writeString(files.resolve(file.getKey()), file.getValue().asText());
            }
        }
        for (JsonNode item : volume.at("/secret/items")) {
            String text = secret(
                    volume.at("/secret/secretName").asText(), item.get("key").asText());
            Files.writeString(files.resolve(item.get("path").asText()), text);
        }
        return files;
    }

    private static boolean selects(JsonNode service, JsonNode pod) {
        return pod.at("/metadata/labels")
                .properties()
                .containsAll(service.at("/spec/selector").properties());
    }

    private static JsonNode named(JsonNode list, JsonNode name) {
        return list.valueStream()
                .filter(entry -> entry.get("name").equals(name))
                .findFirst()
                .orElseThrow();
    }
}
