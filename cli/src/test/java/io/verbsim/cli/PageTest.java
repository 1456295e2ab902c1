package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.verbsim.agent.AgentServer;
import io.verbsim.agent.verbs.NodeLimits;
import io.verbsim.cli.ui.LiveSite;
import io.verbsim.cli.ui.Report;
import io.verbsim.fabric.FabricServer;
import io.verbsim.internal.security.Credentials;
import io.verbsim.runtime.host.LiveHost;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.RemoteAddress;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.internal.TimeBase;
import io.verbsim.testkit.TestCluster;
import io.verbsim.testkit.internal.LocalCluster;
import io.verbsim.wire.LinkLayer;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the page gets from the fabric, and what a report holds. The tests in src/test/web look at both in a browser. */
final class PageTest {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final HttpClient HTTP = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();

    private static LocalCluster servers;
    private static LiveSite site;
    private static Cluster cluster;
    private static QueuePair qp;
    private static String address;

    @TempDir
    Path folder;

    @BeforeAll
    static void startAClusterWithOneFailure() {
        LiveHost host = LiveHost.onLoopback(LocalCluster.FABRIC);
        servers = new LocalCluster(
                name -> name.equals(LocalCluster.FABRIC) ? host : LiveHost.onLoopback(name),
                TimeBase.REAL,
                new FabricServer.Settings(0, 0, OptionalInt.of(0)));
        site = new LiveSite(servers.address(), Credentials.NONE);
        host.serveSite(site);
        Stream.of("node-a", "node-b")
                .forEach(name -> servers.add(new AgentServer.Settings(
                        name, "mlx4", LinkLayer.ETHERNET, 0, false, servers.address(), 0, NodeLimits.DEFAULT)));
        address = run("ui").strip();
        cluster = Cluster.connect(servers.address().toString());
        Context a = cluster.open("node-a");
        Context b = cluster.open("node-b");
        qp = a.allocPd().createQp(QueuePair.Type.RC, a.createCq(4));
        QueuePair.connect(qp, b.allocPd().createQp(QueuePair.Type.RC, b.createCq(4)));
        qp.post(SendRequest.write(qp.pd().register(a.allocate(8)).sge(), new RemoteAddress(0, 0x123456)));
        qp.sendCq().await(Duration.ofSeconds(20));
    }

    @AfterAll
    static void stop() {
        cluster.close();
        site.close();
        servers.close();
    }

    @Test
    void uiPrintsWhereThePageIs() throws Exception {
        assertThat(address).isEqualTo("http://" + servers.fabric().httpAddress().orElseThrow() + "/");
        assertThat(ask("GET", "").body()).contains("<title>verbsim</title>");
        assertThat(ask("GET", "d3.js").headers().firstValue("content-type")).hasValue("text/javascript; charset=utf-8");
    }

    @Test
    void uiSaysWhenAFabricHasNoPage() {
        try (TestCluster bare = TestCluster.builder().nodes(1).start()) {
            assertThat(Outcome.of("ui --fabric " + bare.address()).failedWith(1))
                    .contains("has no page");
        }
    }

    @Test
    void pageGetsWhatTheCommandsPrint() throws Exception {
        JsonNode overview = get("api/overview");
        JsonNode node = get("api/node?node=node-a");

        assertThat(overview.get("topology")).isEqualTo(((ObjectNode) json("topology")).putNull("congestion"));
        assertThat(overview.get("nodes")).isEqualTo(json("nodes").get("nodes"));
        assertThat(overview.get("links")).hasSize(4).isSubsetOf(json("counters").get("counters"));
        assertThat(overview.get("findings").findValues("incidents"))
                .isNotEmpty()
                .isEqualTo(json("explain").findValues("incidents"));
        assertThat(node.get("qps")).hasSize(1).isEqualTo(json("qps node-a").get("qps"));
        assertThat(node.get("regions"))
                .hasSize(1)
                .isEqualTo(json("regions node-a").get("regions"));
        assertThat(get("api/rings?node=node-a&qp=" + qp.number())).isEqualTo(json("rings node-a " + qp.number()));
    }

    @Test
    void faultIsAddedAndRemovedAndShowsAtOnce() throws Exception {
        assertThat(get("api/overview").get("faults")).isEmpty();
        assertThat(ask("POST", "api/add-fault?words=drop+--name+x+--link+switch:node-a")
                        .statusCode())
                .isEqualTo(200);

        assertThat(get("api/overview").get("faults"))
                .hasSize(1)
                .isEqualTo(json("fault list").get("faults"));
        assertThat(ask("POST", "api/remove-fault?name=x").statusCode()).isEqualTo(200);
        assertThat(get("api/overview").get("faults")).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "GET | api/add-fault?words=drop | 404 | no such data",
                "GET | api/node | 400 | parameter node",
                "GET | api/node?node=nope | 422 | there is no node",
                "GET | api/rings?node=node-a&qp=-1 | 400 | from 0 to 16777215",
                "GET | api/rings?node=node-a&qp=5 | 422 | has no QP 5",
                "GET | api/ladder?node=node-a&time=noon | 400 | noon",
                "GET | ../version.txt | 404 | the page is at /",
                "GET | types.d.ts | 404 | the page is at /",
                "POST | api/add-fault?words= | 422 | ACTION",
                "POST | api/add-fault?words=drop+--probability+x | 422 | such as 0.01",
                "POST | api/add-fault?words=drop+--link+nope | 422 | there is no link",
                "POST | api/add-fault?words=@pom.xml | 422 | is not drop",
                "POST | api/remove-fault?name=nope | 422 | nope"
            })
    void badRequestIsToldWhy(String method, String path, int status, String words) throws Exception {
        HttpResponse<String> response = ask(method, path);

        assertThat(response.body()).contains(words);
        assertThat(response.statusCode()).isEqualTo(status);
    }

    @Test
    void reportHoldsTheLadderAndKeepsTextFromBecomingMarkup() throws IOException {
        String text = "</script><!--<script>$1\\";

        Report.of(servers.address(), Instant.MIN).write(folder, "run", Map.of("command", text));

        JsonNode data = reportData();
        assertThat(data.at("/outcome/command").asText()).isEqualTo(text);
        assertThat(data.get("answers").get("ladder node-a " + qp.number()).findValuesAsText("name"))
                .contains("NAK (remote access error)");
    }

    @Test
    void reportLeavesOutTheFindingsOfEarlierRuns() throws IOException {
        Report.of(servers.address(), Instant.now()).write(folder, "hunt", Map.of());

        assertThat(reportData().at("/answers/overview").get("findings")).isEmpty();
    }

    /** Four senders share one link of 100 Gb/s, so each is paused for three quarters of the time. */
    @Test
    void curvesOfAnIncastAreThoseOfASharedLink() throws IOException {
        Outcome.of("flows --pattern incast --hosts 5 --size 10MB --out " + folder)
                .succeeded();

        JsonNode page = reportData().get("outcome");
        JsonNode result = JSON.readTree(folder.resolve("result.json").toFile());
        assertThat(values(page.at("/plots/queue_bytes/0")).max().orElseThrow())
                .isCloseTo(result.get("peak_queue_bytes").asDouble(), withinPercentage(5));
        assertThat(middle(page.at("/plots/link_gbps/0"))).isCloseTo(100, withinPercentage(2));
        assertThat(page.at("/plots/paused_percent"))
                .hasSize(4)
                .allSatisfy(line -> assertThat(middle(line)).isCloseTo(75, withinPercentage(5)));
        assertThat(page.at("/plots/flow_gbps"))
                .hasSize(4)
                .allSatisfy(line -> assertThat(middle(line)).isCloseTo(25, withinPercentage(8)));
        assertThat(page.get("fct_ns"))
                .containsExactlyInAnyOrderElementsOf(result.get("flows").findValues("fct_ns"));
    }

    private static DoubleStream values(JsonNode line) {
        return line.get("values").valueStream().mapToDouble(JsonNode::asDouble);
    }

    /** The mean of the second and third fifths, when the queue is full. */
    private static double middle(JsonNode line) {
        int fifth = line.get("values").size() / 5;
        return values(line).skip(fifth).limit(2L * fifth).average().orElseThrow();
    }

    private JsonNode reportData() throws IOException {
        String html = Files.readString(folder.resolve("report.html"));
        assertThat(Pattern.compile("(?:src|href)=\"([^\"]{0,5})")
                        .matcher(html)
                        .results()
                        .map(found -> found.group(1)))
                .containsOnly("data:", "#/");
        Matcher data = Pattern.compile("id=\"report\">([^<]*)</script>").matcher(html);
        assertThat(data.find()).isTrue();
        return JSON.readTree(data.group(1));
    }

    private static String run(String commandLine) {
        return Outcome.of(Map.of("VERBSIM_FABRIC", servers.address().toString()), commandLine)
                .succeeded();
    }

    private static JsonNode json(String commandLine) throws IOException {
        return JSON.readTree(run(commandLine + " --json"));
    }

    private static JsonNode get(String path) throws Exception {
        return JSON.readTree(ask("GET", path).body());
    }

    private static HttpResponse<String> ask(String method, String path) throws Exception {
        return HTTP.send(
                HttpRequest.newBuilder(URI.create(address + path))
                        .method(method, HttpRequest.BodyPublishers.noBody())
                        .header("verbsim-page", "1")
                        .build(),
                HttpResponse.BodyHandlers.ofString());
    }
}
