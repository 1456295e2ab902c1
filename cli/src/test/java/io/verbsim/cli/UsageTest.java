package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.net.HostAndPort;
import io.verbsim.agent.verbs.NodeLimits;
import io.verbsim.cli.options.Converters;
import io.verbsim.cli.server.BindOptions;
import io.verbsim.wire.LinkLayer;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

final class UsageTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            node | verbsim: Unknown command: 'node'; did you mean 'nodes'?
            version | Unknown command: 'version'; see 'verbsim --help'
            help fault drop | Unknown command: 'drop'
            nodes --jsn | verbsim nodes: Unknown option: '--jsn'; did you mean '--json'?
            agent | Missing required option: '--name=NAME'; see 'verbsim agent --help'
            agent --name a --device e1000 | 'e1000' is not one of the devices:
            agent --name a --link wifi | 'wifi' is not roce or ib
            agent --name a --vlan 4095 | '4095' is not a VLAN id from 0 to 4094
            agent --name a --link ib --vlan 5 | --vlan needs --link roce
            agent --name a --memory 8 | '8' is not a size from 1MiB to 1TiB
            agent --name a --memory 99999999999999999999GiB | is not a size
            agent --name a --context-memory 4GiBs | '4GiBs' is not a size
            agent --name a --min-ack-timeout 200 | '200' is not a time of up to 1h with its unit
            agent --name a --bind 0.0.0.0 | Binding 0.0.0.0 needs --insecure
            fabric --bind :: | Binding :: needs --insecure
            fabric --port 65536 | '65536' is not a port from 0 to 65535
            fabric --link-port -1 | '-1' is not a port
            up --bind 0.0.0.0 | Binding 0.0.0.0 needs --insecure
            up --devices mlx4,,mlx4 | '' is not one of the devices
            up --devices , | --devices takes from 1 to 256 devices, not 0
            up --link ib --vlan 5 | --vlan needs --link roce
            nodes --fabric 127.0.0.1 | '127.0.0.1' is not HOST:PORT
            nodes --fabric :0 | ':0' is not HOST:PORT
            nodes --timeout 0 | --timeout must be more than 0
            devinfo | Missing required parameter: 'NODE'
            workload --rate 0 | '0' is not a rate from 1 to 100000
            soak --duration 0 | --duration must be at least 1s
            demo now | Unmatched argument at index 1: 'now'
            """)
    void badUsageIsOneLineAndStatusTwo(String commandLine, String complaint) throws IOException {
        // A command that is wrongly let through must not reach a cluster on the default ports.
        try (Socket nobody = Outcome.deadPort()) {
            Map<String, String> environment = Map.of(
                    "VERBSIM_FABRIC",
                    "127.0.0.1:" + nobody.getLocalPort(),
                    "VERBSIM_PORT",
                    "0",
                    "VERBSIM_LINK_PORT",
                    "0",
                    "VERBSIM_HTTP_PORT",
                    "0");
            Outcome outcome = Outcome.of(environment, commandLine);

            assertThat(outcome.failedWith(2)).contains(complaint);
            assertThat(outcome.out()).isEmpty();
        }
    }

    @Test
    void noCommandListsTheCommandsAsAnError() {
        Outcome outcome = Outcome.of("");

        assertThat(outcome.status()).isEqualTo(2);
        assertThat(outcome.err()).contains("demo", "up", "fabric", "agent", "nodes", "devinfo");
    }

    @ParameterizedTest
    @ValueSource(strings = {"--version", "agent --version"})
    void versionIsThatOfTheBuild(String commandLine) {
        assertThat(Outcome.of(commandLine).succeeded()).matches("verbsim \\d+\\.\\d+\\.\\d+\\S*\\R");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "up", "fault add"})
    void helpIsACommandToo(String command) {
        assertThat(Outcome.of("help " + command).succeeded())
                .isEqualTo(Outcome.of(command + " --help").succeeded());
    }

    @Test
    void helpListsEachCommandOnceUnderItsTask() {
        String help = Outcome.of("--help").succeeded();

        assertThat(help)
                .containsSubsequence(
                        "Test a program:",
                        "  run ",
                        "  hunt ",
                        "Find out why:",
                        "  explain ",
                        "Other commands:",
                        "  help ");
        assertThat(Pattern.compile("(?m)^  ([a-z]+)  ").matcher(help).results().map(row -> row.group(1)))
                .containsExactlyInAnyOrderElementsOf(
                        Verbsim.commandLine(Map.of()).getSubcommands().keySet());
        assertThat(Outcome.of("fault --help").succeeded()).contains("Commands:").doesNotContain("Test a program:");
    }

    @Test
    void helpShowsEachFlagsVariableButNotItsValue() {
        assertThat(Outcome.of(Map.of("VERBSIM_LINK_PORT", "1234"), "fabric --help")
                        .succeeded())
                .contains("[default: 7471, env: VERBSIM_LINK_PORT]", "[env: VERBSIM_INSECURE]")
                .doesNotContain("1234");
    }

    @Test
    void manualListsEveryFlag() throws IOException {
        String manual = Files.readString(Path.of("../docs/commands.md"));

        assertThat(Surface.commands())
                .flatMap(CommandSpec::options)
                .map(OptionSpec::longestName)
                .filteredOn(flag -> !manual.contains("`" + flag + " ") && !manual.contains("`" + flag + "`"))
                .isEmpty();
    }

    @Test
    void variablesOfAnAgentDoNotSteerCommandsRunBesideIt() {
        Map<String, String> environment =
                Map.of("VERBSIM_LINK", "ib", "VERBSIM_CAPTURE_COUNT", "3", "VERBSIM_FABRIC", "localhost:9");

        assertThat(parse(environment, "capture", "--write=-"))
                .containsEntry("--link", List.of())
                .containsEntry("--count", 3)
                .containsEntry("--fabric", HostAndPort.fromParts("localhost", 9));
    }

    @Test
    void variablesStandInForFlagsWhichOverrideThem() {
        Map<String, String> environment = Map.of(
                "VERBSIM_NAME",
                "x",
                "VERBSIM_HTTP_PORT",
                "1",
                "VERBSIM_PORT",
                "2",
                "VERBSIM_INSECURE",
                "true",
                "VERBSIM_VLAN",
                "");

        assertThat(parse(environment, "agent", "--port=3"))
                .containsAllEntriesOf(
                        Map.of("--name", "x", "--http-port", 1, "--port", 3, "--insecure", true, "--vlan", 0));
    }

    @Test
    void flagReplacesAListFromAVariable() {
        assertThat(parse(Map.of("VERBSIM_DEVICES", "mlx4,mlx4"), "up", "--devices=MLX4"))
                .containsEntry("--devices", List.of("mlx4"));
    }

    @ParameterizedTest
    @CsvSource({"roce,ETHERNET", "Ethernet,ETHERNET", "IB,INFINIBAND", "InfiniBand,INFINIBAND"})
    void linkLayerIsTakenAsAFabricFileOrAListingSpellsIt(String text, LinkLayer layer) {
        assertThat(parse(Map.of(), "up", "--link", text)).containsEntry("--link", layer);
    }

    @Test
    void badVariableIsNamed() {
        assertThat(Outcome.of(Map.of("VERBSIM_PORT", "http"), "fabric").failedWith(2))
                .contains("'http' is not a port", "as set by VERBSIM_PORT");
    }

    @Test
    void insecureAllowsAnyAddress() {
        BindOptions options = CommandLine.populateCommand(new BindOptions(), "--bind=0.0.0.0", "--insecure");

        assertThat(options.address().isAnyLocalAddress()).isTrue();
    }

    @Test
    void agentHasTheLimitsOfAnyOtherLiveNode() {
        assertThat(parse(Map.of(), "agent", "--name=a"))
                .containsEntry("--memory", NodeLimits.DEFAULT.memoryBytes())
                .containsEntry("--context-memory", NodeLimits.DEFAULT.contextMemoryBytes())
                .containsEntry("--min-ack-timeout", NodeLimits.DEFAULT.minAckTimeout());
    }

    @ParameterizedTest
    @CsvSource({"8GiB,8589934592", "512m,536870912", "2Gi,2147483648", "1.5 GB,1500000000", "1048576,1048576"})
    void sizesTakeBinaryAndDecimalUnits(String text, long bytes) {
        assertThat(new Converters.Size().convert(text)).isEqualTo(bytes);
    }

    @ParameterizedTest
    @CsvSource({"0,PT0S", "200ms,PT0.2S", "1.5s,PT1.5S", "5us,PT0.000005S", "5 µs,PT0.000005S", "2m,PT2M"})
    void timesTakeUnits(String text, Duration time) {
        assertThat(new Converters.Time().convert(text)).isEqualTo(time);
    }

    /** The value that each flag of the command ends up with. */
    private static Map<String, Object> parse(Map<String, String> environment, String... arguments) {
        Map<String, Object> values = new HashMap<>();
        Verbsim.commandLine(environment)
                .parseArgs(arguments)
                .subcommand()
                .commandSpec()
                .options()
                .forEach(option -> values.put(option.longestName(), option.getValue()));
        return values;
    }
}
