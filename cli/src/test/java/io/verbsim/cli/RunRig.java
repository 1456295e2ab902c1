package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Runs verbsim as a guest in a network namespace of its own, where the nodes' addresses can lead to nothing real. A test
 * class registers it as a static field.
 */
final class RunRig implements BeforeAllCallback, AfterAllCallback {
    /** What {@code run --json} has printed. The output is that of the programs, and the closing words. */
    record Report(int status, JsonNode json, String output) {
        Report passed() {
            assertThat(status).as(output).isZero();
            assertThat(json.get("ok").asBoolean()).isTrue();
            assertThat(json.get("findings")).isEmpty();
            return this;
        }

        /** Returns the sentences of the findings. */
        String failedWith(String... codes) {
            assertThat(status).as(output).isOne();
            assertThat(json.get("ok").asBoolean()).isFalse();
            assertThat(json.findValuesAsText("code")).as(output).contains(codes);
            return String.join("\n", json.findValuesAsText("sentence"));
        }

        Report carried(long payload) {
            assertThat(json.get("bytes").asLong())
                    .as("the bytes across the fabric")
                    .isGreaterThan(payload);
            return this;
        }
    }

    private final Processes processes = new Processes();
    private final String[] needed;
    private Guest guest;

    /** The tests are skipped if one of these programs is missing. */
    RunRig(String... needed) {
        this.needed = needed;
    }

    @Override
    public void beforeAll(ExtensionContext context) throws Exception {
        processes.require(isolated("true", List.of("true")).toArray(String[]::new));
        for (String program : needed) {
            processes.require("sh", "-c", "command -v " + program);
        }
        guest = new Guest(processes);
    }

    Guest guest() {
        return guest;
    }

    /** The options are split at spaces, and the further arguments are taken whole. */
    Report run(String options, String... arguments) throws Exception {
        return reportOf(start(options, arguments));
    }

    /** With a server on node-a and its client on node-b. */
    Report pair(String options, String server, String client) throws Exception {
        return run(options, "--server", "node-a", server, "--on", "node-b", client);
    }

    Report hunt(String options, String... arguments) throws Exception {
        return reportOf(startCommand("hunt ", options, arguments));
    }

    Running start(String options, String... arguments) throws IOException {
        return startCommand("run ", options, arguments);
    }

    private Running startCommand(String verb, String options, String[] arguments) throws IOException {
        List<String> command = guest.verbsim(verb + options);
        Collections.addAll(command, arguments);
        command.add("--json");
        return launch("true", command);
    }

    static Report reportOf(Running run) throws Exception {
        Outcome outcome = run.finish();
        return new Report(outcome.status(), new ObjectMapper().readTree(outcome.out()), outcome.err());
    }

    /** Runs a script, in which {@code verbsim} is a function. The setup runs before, with rights over the namespace. */
    Outcome script(String setup, String script) throws Exception {
        String function = guest.verbsim("\"$@\"").stream()
                .map(word -> word.startsWith("\"") ? word : "'" + word + "'")
                .collect(Collectors.joining(" ", "verbsim() { ", "; }\n"));
        return launch(setup, List.of("sh", "-ec", function + script)).finish();
    }

    @Override
    public void afterAll(ExtensionContext context) throws IOException {
        processes.afterEach(context);
        if (guest != null) {
            guest.leave();
        }
    }

    private Running launch(String setup, List<String> command) throws IOException {
        String home = guest.home.toString();
        return processes.start(Map.of("TMPDIR", home, "HOME", home), isolated("cd; " + setup, command));
    }

    private static List<String> isolated(String setup, List<String> command) {
        List<String> words = new ArrayList<>(List.of("unshare", "--net"));
        if (!Guest.ANOTHER_USER) {
            Collections.addAll(words, "--map-current-user", "--keep-caps");
        }
        Collections.addAll(words, "sh", "-ec", "ip link set lo up; " + setup + "; exec \"$@\"", "sh");
        words.addAll(Guest.command(command));
        return words;
    }
}
