package io.verbsim.cli;

import static io.verbsim.cli.Processes.verbsim;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.net.HostAndPort;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
final class SecurityIT {
    private static final String TOKEN = "s3cret-of-the-cluster";
    private static final String FREE_PORTS = " --port 0 --http-port 0";

    @RegisterExtension
    final Processes processes = new Processes();

    @Test
    void serversOnEveryAddressWorkUnderTlsAndNoLogShowsTheToken(@TempDir Path folder) throws Exception {
        Certificates files = new Certificates(folder);
        files.server("own", Certificates.EC, "DNS:verbsim", 1);
        String server = files.expand(" --bind 0.0.0.0 --tls-cert @own.crt --tls-key @own.key") + FREE_PORTS;
        Running fabric = verbose("fabric --link-port 0 --token " + TOKEN + server, Map.of());
        int port = HostAndPort.fromString(fabric.awaitReady().get("grpc")).getPort();
        Map<String, String> environment = Map.of("VERBSIM_FABRIC", "127.0.0.1:" + port, "VERBSIM_TOKEN", TOKEN);
        Running agent = verbose("agent --name a" + server, environment);
        agent.awaitReady();
        String perf = files.expand(
                "perf atomic_lat -n 5 --warm-up 0 --from a --to a --tls-ca @ca.crt --tls-server-name verbsim");

        Running relayed = verbose(perf + " --relay", environment);
        Running refused = verbose(perf + " --token s3cret-of-another", environment);
        List<Outcome> all = List.of(relayed.finish(), refused.finish(), agent.terminate(), fabric.terminate());

        assertThat(all).map(Outcome::status).containsExactly(0, 1, 0, 0);
        assertThat(all.get(1).err()).contains("it has another token than the one given");
        for (Outcome outcome : all) {
            assertThat(outcome.out() + outcome.err()).contains("DEBUG").doesNotContain("s3cret");
        }
    }

    @Test
    void scriptAndSdkTakeTokenAndTlsFromTheEnvironment(@TempDir Path folder) throws Exception {
        processes.require("grpcurl", "-version");
        Certificates files = new Certificates(folder);
        files.server("own", Certificates.EC, "DNS:verbsim", 1);
        Map<String, String> environment = new HashMap<>(Map.of(
                "VERBSIM_TOKEN_FILE",
                Files.writeString(folder.resolve("token"), TOKEN + "\r\n").toString(),
                "VERBSIM_TLS_CA",
                files.expand("@ca.crt"),
                "VERBSIM_TLS_SERVER_NAME",
                "verbsim"));
        String up = files.expand("up --tls-cert @own.crt --tls-key @own.key --link-port 0") + FREE_PORTS;
        environment.put(
                "VERBSIM_FABRIC",
                processes.start(environment, verbsim(up)).awaitReady().get("grpc"));

        Running script = processes.start(environment, List.of("../examples/fetch-add.sh"));
        Running program = processes.start(
                environment,
                List.of(
                        Processes.JAVA,
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        Processes.JAR,
                        "../examples/src/main/java/io/verbsim/examples/Storage.java"));

        assertThat(script.finish().succeeded()).contains("node-b holds: 42");
        Outcome stored = program.finish();
        assertThat(stored.out()).as(stored.err()).contains("page 0 holds 'first page'");
    }

    private Running verbose(String arguments, Map<String, String> environment) throws Exception {
        List<String> command = new ArrayList<>(verbsim(arguments));
        command.addAll(1, List.of("-Dorg.slf4j.simpleLogger.defaultLogLevel=trace", "-Dpicocli.trace=DEBUG"));
        return processes.start(environment, command);
    }
}
