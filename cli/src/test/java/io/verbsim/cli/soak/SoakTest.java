package io.verbsim.cli.soak;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.agent.AgentServer;
import io.verbsim.agent.verbs.NodeLimits;
import io.verbsim.fabric.FabricServer;
import io.verbsim.runtime.host.LiveHost;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.internal.TimeBase;
import io.verbsim.testkit.internal.LocalCluster;
import io.verbsim.wire.LinkLayer;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
final class SoakTest {
    @Test
    void objectThatStaysBehindFailsIt() throws IOException {
        try (LocalCluster servers = new LocalCluster(
                        name -> new LiveHost(
                                name, InetAddress.getLoopbackAddress(), Set.of(LiveHost.Feature.PROMETHEUS)),
                        TimeBase.REAL,
                        new FabricServer.Settings(0, 0, OptionalInt.of(0)));
                Cluster cluster = Cluster.connect(servers.address().toString())) {
            servers.add(new AgentServer.Settings(
                            "a", "mlx4", LinkLayer.ETHERNET, 0, false, servers.address(), 0, NodeLimits.DEFAULT))
                    .export(servers.fabric().exporter().orElseThrow());
            cluster.open("a").allocPd();
            Soak.Subject all = new Soak.Subject(
                    "all", servers.fabric().httpAddress().orElseThrow().toString(), () -> new Vitals(0, 0, 0, 0, 0));

            Report report = new Soak(cluster.address(), List.of(all), 10)
                    .run(Duration.ofSeconds(1), new PrintWriter(Writer.nullWriter()));

            assertThat(report.passed()).isFalse();
            assertThat(report.leakedObjects()).as("the context and its PD").isEqualTo(2);
            assertThat(report.failures())
                    .anyMatch(failure ->
                            failure.contains("there is still verbsim_resources{kind=\"pd\",verbsim_node=\"a\"} 1"));
        }
    }
}
