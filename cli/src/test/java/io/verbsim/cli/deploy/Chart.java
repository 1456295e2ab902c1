package io.verbsim.cli.deploy;

import com.fasterxml.jackson.databind.JsonNode;
import io.verbsim.cli.Outcome;
import io.verbsim.cli.Processes;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** The objects that Helm renders for a release named lab. */
record Chart(List<JsonNode> objects) {
    static final String PATH = Project.ROOT.resolve("helm/verbsim").toString();

    static Outcome template(Processes processes, String... flags) throws IOException, InterruptedException {
        processes.require("helm", "version");
        List<String> command = new ArrayList<>(List.of("helm", "template", "lab", PATH, "--namespace=rdma"));
        command.addAll(List.of(flags));
        return processes.start(command).finish();
    }

    static Chart render(Processes processes, String... flags) throws IOException, InterruptedException {
        return new Chart(Project.yaml(Project.output(template(processes, flags))));
    }

    List<JsonNode> all(String kind) {
        return objects.stream()
                .filter(object -> object.get("kind").asText().equals(kind))
                .toList();
    }

    JsonNode get(String kind, String name) {
        return all(kind).stream()
                .filter(object -> name(object).equals(name))
                .findFirst()
                .orElseThrow(() -> new AssertionError("The chart has no " + kind + " named " + name));
    }

    static String name(JsonNode object) {
        return object.at("/metadata/name").asText();
    }
}
