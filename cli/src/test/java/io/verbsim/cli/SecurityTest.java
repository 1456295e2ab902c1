package io.verbsim.cli;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Splitter;
import com.google.common.net.HostAndPort;
import com.google.protobuf.ByteString;
import io.grpc.CallOptions;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.reflection.v1.ServerReflectionGrpc;
import io.grpc.stub.ClientCalls;
import io.verbsim.agent.AgentServer;
import io.verbsim.agent.verbs.NodeLimits;
import io.verbsim.cli.server.BindOptions;
import io.verbsim.fabric.FabricServer;
import io.verbsim.internal.MembershipGrpc;
import io.verbsim.internal.security.Token;
import io.verbsim.runtime.host.Host;
import io.verbsim.runtime.link.FrameReceiver;
import io.verbsim.runtime.link.Link;
import io.verbsim.runtime.link.LinkDialer;
import io.verbsim.sdk.Cluster;
import io.verbsim.v1.FabricGrpc;
import io.verbsim.v1.VerbsGrpc;
import io.verbsim.wire.LinkLayer;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

/** Servers in this JVM, on hosts made from the flags. In a command line, @ stands for the folder of test files. */
@Tag("slow")
final class SecurityTest {
    private static final String TOKEN = "s3cret-of-the-cluster";
    private static final String TLS = "--tls-cert @named.crt --tls-key @named.key";

    private static Certificates files;

    private final List<Runnable> stops = new ArrayList<>();

    @BeforeAll
    static void writeFiles(@TempDir Path folder) throws Exception {
        files = new Certificates(folder);
        files.authority("stranger");
        files.server("named", Certificates.EC, "DNS:verbsim", 1);
        files.server("expired", Certificates.EC, "DNS:verbsim", 0);
        files.server("local", "rsa:2048", "IP:127.0.0.1", 1);
        files.server("edwards", "ed25519", "DNS:verbsim", 1);
        files.openssl("pkey -traditional -in local.key -out bare-rsa.key");
        files.openssl("pkey -traditional -in named.key -out bare-ec.key");
        files.openssl("pkey -aes128 -passout pass:word -in named.key -out locked.key");
        String both = Files.readString(folder.resolve("named.crt")) + Files.readString(folder.resolve("named.key"));
        Files.writeString(folder.resolve("windows.pem"), "\uFEFF" + both.replace("\n", "\r\n"));
        Files.writeString(folder.resolve("damaged.crt"), both.replaceFirst("\nMI", "\nAA"));
        Files.writeString(folder.resolve("lf"), TOKEN + "\n");
        Files.writeString(folder.resolve("bom-crlf"), "\uFEFF" + TOKEN + "\r\n\r\n", UTF_8);
        Files.writeString(folder.resolve("utf-16"), TOKEN + "\r\n", UTF_16);
        Files.writeString(folder.resolve("blank"), "\n");
        Files.writeString(folder.resolve("two-lines"), TOKEN + "\nmore\n");
        Files.writeString(folder.resolve("long"), TOKEN.repeat(49));
        Files.write(folder.resolve("huge"), new byte[(1 << 20) + 1]);
    }

    @AfterEach
    void stop() {
        stops.forEach(Runnable::run);
    }

    @ParameterizedTest
    @ValueSource(strings = {"lf", "bom-crlf", "utf-16"})
    void tokenFileReadsTheSameFromAnyEditor(String file) {
        HostAndPort fabric = fabric("--token " + TOKEN).address();
        assertThat(client("nodes --json --token-file @" + file, fabric).succeeded())
                .contains("nodes");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --token-file @lf | '' | it needs a bearer token, and none was given
            --token-file @lf | --token s3cret-of-the-cluste | it has another token than the one given
            --token-file @lf | --token-file @lf --tls-ca @ca.crt | it does not speak TLS
            --tls-cert @named.crt --tls-key @named.key | '' | it speaks only TLS; say whom to trust with --tls-ca
            --tls-cert @named.crt --tls-key @named.key | --tls-ca @stranger.crt | its TLS certificate is not signed by any in @stranger.crt
            --tls-cert @named.crt --tls-key @named.key | --tls-ca @ca.crt | its TLS certificate is for verbsim, not 127.0.0.1; set
            --tls-cert @local.crt --tls-key @local.key | --tls-ca @ca.crt --tls-server-name verbsim | its TLS certificate is for 127.0.0.1, not verbsim
            """)
    void clientThatDisagreesIsToldHowAndDoesNotWait(String server, String flags, String why) {
        HostAndPort fabric = fabric(server).address();
        assertThat(client("nodes --await 1 --timeout 1h " + flags, fabric).failedWith(1))
                .startsWith("verbsim nodes: Cannot use the fabric at " + fabric + ": " + files.expand(why))
                .doesNotContain("s3cret");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --token-file @lf | '' | it needs a bearer token
            --token-file @lf | --token s3cret | it has another token
            '' | --tls-cert @named.crt --tls-key @named.key | it does not speak TLS
            --tls-cert @named.crt --tls-key @named.key | '' | it speaks only TLS
            --tls-cert @named.crt --tls-key @named.key | --tls-cert @local.crt --tls-key @local.key | no --tls-ca was given
            """)
    void agentThatDisagreesSaysSoAndGivesUp(String server, String flags, String why) throws Exception {
        HostAndPort fabric = fabric(server).address();
        assertThat(agent(flags, fabric).refused().get())
                .contains(fabric.toString(), why)
                .doesNotContain("s3cret");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --tls-cert @named.crt --tls-key @bare-ec.key | --tls-cert @windows.pem --tls-key @windows.pem | verbsim
            --tls-cert @local.crt --tls-key @bare-rsa.key | --tls-cert @local.crt --tls-key @local.key | 127.0.0.1
            --tls-cert @named.crt --tls-key @named.key --tls-ca @ca.crt --tls-server-name verbsim | --tls-cert @edwards.crt --tls-key @edwards.key --tls-ca @ca.crt --tls-server-name verbsim | verbsim
            """)
    void securedNodeJoinsAndServesRelayedAndDirect(String ofFabric, String ofAgent, String name) throws Exception {
        HostAndPort fabric = fabric(ofFabric + " --token-file @lf").address();
        agent(ofAgent + " --token " + TOKEN, fabric).joined().get();
        for (boolean direct : List.of(false, true)) {
            try (Cluster cluster = Cluster.builder(fabric.toString())
                    .token(TOKEN)
                    .tls(Path.of(files.expand("@ca.crt")))
                    .tlsServerName(name)
                    .direct(direct)
                    .connect()) {
                assertThat(cluster.open("left").allocate(8).length()).isEqualTo(8);
            }
        }
    }

    @Test
    void agentThatRefusesTheFabricIsNotTakenForARefusalOfTheClient() throws Exception {
        HostAndPort fabric = fabric("").address();
        agent("--token-file @lf", fabric).joined().get();
        assertThat(client("devinfo left", fabric).failedWith(1))
                .contains("the fabric cannot use the agent of left", "it needs a bearer token");
    }

    @Test
    void everyMethodButHealthNeedsTheToken() throws Exception {
        HostAndPort fabric = fabric("--token-file @lf").address();
        AgentServer agent = agent("--token-file @lf", fabric);
        ManagedChannel toFabric = plainChannel(fabric);
        Stream.of(
                        FabricGrpc.getServiceDescriptor(),
                        VerbsGrpc.getServiceDescriptor(),
                        MembershipGrpc.getServiceDescriptor(),
                        ServerReflectionGrpc.getServiceDescriptor())
                .flatMap(service -> service.getMethods().stream())
                .forEach(method -> assertRefused(toFabric, method));
        ManagedChannel toAgent = plainChannel(agent.address());
        Stream.of(VerbsGrpc.getServiceDescriptor(), ServerReflectionGrpc.getServiceDescriptor())
                .flatMap(service -> service.getMethods().stream())
                .forEach(method -> assertRefused(toAgent, method));
        agent.joined().get();
        for (ManagedChannel channel : List.of(toFabric, toAgent)) {
            assertThat(HealthGrpc.newBlockingStub(channel)
                            .check(HealthCheckRequest.getDefaultInstance())
                            .getStatus())
                    .isEqualTo(HealthCheckResponse.ServingStatus.SERVING);
        }
    }

    @Test
    void linkOpensOnlyWithATicketFromTheFabric() throws Exception {
        FabricServer fabric = fabric(TLS + " --token-file @lf");
        Host caller = host(TLS + " --token-file @lf");
        stops.add(caller::close);
        CompletableFuture<String> failure = new CompletableFuture<>();
        caller.run(() -> caller.dialLink(fabric.linkAddress(), ByteString.copyFrom(new byte[16]), new LinkDialer() {
            @Override
            public FrameReceiver onOpen(Link link) {
                failure.complete("it opened");
                throw new AssertionError();
            }

            @Override
            public void onFailure(String why) {
                failure.complete(why);
            }
        }));
        assertThat(failure.get()).isEqualTo(LinkDialer.NOT_ACCEPTED);
    }

    @Test
    void linkPortSpeaksTls() throws Exception {
        files.openssl("s_client -verify_return_error -CAfile ca.crt -verify_hostname verbsim -connect "
                + fabric(TLS).linkAddress());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            nodes --token-file @absent | The token file @absent does not exist
            nodes --token-file @ | cannot be read: Is a directory
            nodes --token-file s3cret | The token file, whose name is not shown in case it is the token itself, does not exist
            nodes --token-file=s3/cret | The token file, whose name is not shown in case it is the token itself, does not exist
            nodes --token-file @blank | The token file @blank is empty
            nodes --token-file @two-lines | must be one word of at most 1024 printable ASCII characters
            nodes --token-file @long | must be one word of at most 1024
            nodes --token-file @huge | is larger than 1 MiB
            nodes --token s3creté | The token must be one word
            nodes --token s3cret --token-file @lf | Give --token or --token-file, not both
            nodes --tls-ca @lf | The CA file @lf holds no certificate in PEM form
            nodes --tls-server-name verbsim | A TLS server name needs a CA file too
            nodes --tls-ca @ca.crt --tls-server-name a/b | 'a/b' is not a host name
            fabric --token= --bind 0.0.0.0 | The token is empty
            fabric --tls-cert @named.crt | --tls-cert and --tls-key go together
            fabric --tls-cert @named.key --tls-key @named.crt | The certificate file @named.key holds no certificate
            fabric --tls-cert @damaged.crt --tls-key @named.key | holds a damaged certificate
            fabric --tls-cert @expired.crt --tls-key @expired.key | holds a certificate that expired at 2
            fabric --tls-cert @named.crt --tls-key @named.crt | The key file @named.crt holds no private key
            fabric --tls-cert @named.crt --tls-key @ca.key | does not hold the key of the first certificate
            fabric --tls-cert @named.crt --tls-key @local.key | does not hold the key of the first certificate
            fabric --tls-cert @named.crt --tls-key @locked.key | has a passphrase
            agent --name a --tls-ca @ca.crt | A server with --tls-ca needs --tls-cert and --tls-key too
            """)
    void badFlagOrFileIsOneLineAndStatusTwo(String commandLine, String complaint) throws IOException {
        try (Socket nobody = Outcome.deadPort()) {
            Map<String, String> harmless = Map.of(
                    "VERBSIM_FABRIC", "127.0.0.1:" + nobody.getLocalPort(),
                    "VERBSIM_PORT", "0",
                    "VERBSIM_LINK_PORT", "0",
                    "VERBSIM_HTTP_PORT", "0");
            assertThat(Outcome.of(harmless, files.expand(commandLine)).failedWith(2))
                    .contains(files.expand(complaint))
                    .doesNotContain("s3cret");
        }
    }

    @Test
    void flagOverridesTheVariableOfTheOtherTokenFlag() {
        String nodes = "nodes --fabric " + fabric("--token-file @lf").address();
        Outcome.of(Map.of("VERBSIM_TOKEN", "wrong"), files.expand(nodes + " --token-file @lf"))
                .succeeded();
        Outcome.of(Map.of("VERBSIM_TOKEN_FILE", "absent"), nodes + " --token " + TOKEN)
                .succeeded();
    }

    @Test
    void tokenAllowsAnyAddress() {
        assertThat(options("--bind 0.0.0.0 --token-file @lf").address().isAnyLocalAddress())
                .isTrue();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "nodes --help",
                "nodes --tokn s3cret",
                "nodes --tokne=s3cret",
                "demo --token s3cret",
                "--token s3cret nodes",
                "nodes --fabric --token=s3cret"
            })
    void helpAndUsageErrorsHideTheToken(String commandLine) {
        StringWriter said = new StringWriter();
        TokenCensor.guard(Verbsim.commandLine(Map.of("VERBSIM_TOKEN", TOKEN)))
                .setOut(new PrintWriter(said))
                .setErr(new PrintWriter(said))
                .execute(words(commandLine));
        assertThat(said.toString()).contains("verbsim").doesNotContain("s3cret");
        assertThat(Token.of(TOKEN).toString()).doesNotContain("s3cret");
    }

    private static <Q, R> void assertRefused(ManagedChannel channel, MethodDescriptor<Q, R> method) {
        Q empty = method.parseRequest(InputStream.nullInputStream());
        assertThatThrownBy(() -> ClientCalls.blockingUnaryCall(channel, method, CallOptions.DEFAULT, empty))
                .as(method.getFullMethodName())
                .extracting(error -> Status.fromThrowable(error).getCode())
                .isEqualTo(Status.Code.UNAUTHENTICATED);
    }

    private ManagedChannel plainChannel(HostAndPort address) {
        ManagedChannel channel = Grpc.newChannelBuilder(address.toString(), InsecureChannelCredentials.create())
                .build();
        stops.add(channel::shutdownNow);
        return channel;
    }

    private FabricServer fabric(String flags) {
        FabricServer fabric = FabricServer.start(host(flags), FabricServer.Settings.anyPorts());
        stops.add(fabric::close);
        return fabric;
    }

    private AgentServer agent(String flags, HostAndPort fabric) {
        AgentServer agent = AgentServer.start(
                host(flags),
                new AgentServer.Settings("left", "mlx4", LinkLayer.ETHERNET, 0, false, fabric, 0, NodeLimits.DEFAULT));
        stops.add(agent::close);
        return agent;
    }

    private static Outcome client(String commandLine, HostAndPort fabric) {
        return Outcome.of(files.expand(commandLine) + " --fabric " + fabric);
    }

    private static Host host(String flags) {
        return options(flags).newHost("test");
    }

    private static BindOptions options(String flags) {
        CommandLine line = Verbsim.commandLine(Map.of());
        line.parseArgs(words("fabric " + files.expand(flags)));
        return (BindOptions) line.getSubcommands().get("fabric").getMixins().get("bind");
    }

    private static String[] words(String commandLine) {
        return Splitter.on(' ').omitEmptyStrings().splitToList(commandLine).toArray(String[]::new);
    }
}
