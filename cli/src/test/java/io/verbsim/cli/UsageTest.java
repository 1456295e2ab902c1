package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.graph.Traverser;
import io.verbsim.agent.verbs.NodeLimits;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;
import picocli.CommandLine.Model.OptionSpec;

final class UsageTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            node | verbsim: Unknown command: 'node'; did you mean 'nodes'?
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

        assertThat(Traverser.<CommandLine>forTree(line -> line.getSubcommands().values())
                        .breadthFirst(Verbsim.commandLine(Map.of())))
                .flatMap(command -> command.getCommandSpec().options())
                .map(OptionSpec::longestName)
                .filteredOn(flag -> !manual.contains("`" + flag + " ") && !manual.contains("`" + flag + "`"))
                .isEmpty();
    }

    @Test
    void variablesOfAnAgentDoNotSteerCommandsRunBesideIt() {
        Map<String, String> environment =
                Map.of("VERBSIM_LINK", "ib", "VERBSIM_CAPTURE_COUNT", "3", "VERBSIM_FABRIC", "localhost:9");

        CaptureCommand capture = parse(CaptureCommand.class, environment, "capture", "--write=-");

        assertThat(capture.links).isEmpty();
        assertThat(capture.count).isEqualTo(3);
        assertThat(capture.client.fabric).hasToString("localhost:9");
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

        AgentCommand agent = parse(AgentCommand.class, environment, "agent", "--port=3");

        assertThat(agent.name).isEqualTo("x");
        assertThat(agent.httpPort).isEqualTo(1);
        assertThat(agent.port).isEqualTo(3);
        assertThat(agent.bind.insecure).isTrue();
        assertThat(agent.link.vlan).isZero();
    }

    @Test
    void flagReplacesAListFromAVariable() {
        UpCommand up = parse(UpCommand.class, Map.of("VERBSIM_DEVICES", "mlx4,mlx4"), "up", "--devices=MLX4");

        assertThat(up.devices).containsExactly("mlx4");
    }

    @Test
    void badVariableIsNamed() {
        assertThat(Outcome.of(Map.of("VERBSIM_PORT", "http"), "fabric").failedWith(2))
                .contains("'http' is not a port", "as set by VERBSIM_PORT");
    }

    @Test
    void insecureAllowsAnyAddress() {
        FabricCommand fabric = parse(FabricCommand.class, Map.of(), "fabric", "--bind=0.0.0.0", "--insecure");

        assertThat(fabric.bind.address().isAnyLocalAddress()).isTrue();
    }

    @Test
    void agentHasTheLimitsOfAnyOtherLiveNode() {
        AgentCommand agent = parse(AgentCommand.class, Map.of(), "agent", "--name=a");

        assertThat(new NodeLimits(agent.memory, agent.contextMemory, agent.minAckTimeout))
                .isEqualTo(NodeLimits.LIVE);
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

    private static <T> T parse(Class<T> type, Map<String, String> environment, String... arguments) {
        CommandLine line = Verbsim.commandLine(environment);
        line.parseArgs(arguments);
        return type.cast(line.getSubcommands().get(arguments[0]).getCommand());
    }
}
