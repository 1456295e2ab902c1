package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.ImmutableList;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.RemoteAddress;
import io.verbsim.sdk.SendRequest;
import io.verbsim.testkit.TestCluster;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

final class DiagnosisCommandsTest {
    private final TestCluster cluster =
            TestCluster.builder().virtualTime(true).seed(1).start();
    private final Context a = cluster.open("node-a");
    private final Context b = cluster.open("node-b");
    private final QueuePair qp = a.allocPd().createQp(QueuePair.Type.RC, a.createCq(4));

    @AfterEach
    void stopCluster() {
        cluster.close();
    }

    @Test
    void quietClusterHasNothingToExplain() {
        assertThat(run("explain")).isEqualTo("No failure is on record, and nothing is stuck.\n");
    }

    @Test
    void explainGivesTheRespondersReasonForTheQpAskedFor() {
        writeWithAnUnknownKey();

        assertThat(run("explain node-a 0x" + Integer.toHexString(qp.number())).lines())
                .singleElement()
                .asString()
                .matches(
                        "[0-9:.]{12}  RDMA_WRITE on node-a QP \\d+ failed with REM_ACCESS_ERR: node-b refused it: rkey 0x123456 was never issued.*");
        assertThat(run("explain -v node-a")).contains("\n    1970-01-01T", "NAK (UNKNOWN_KEY)");
        assertThat(run("explain node-a 9999")).startsWith("No failure is on record for node-a QP 9999");
    }

    @Test
    void explainAsJsonHasTheIncidents() throws IOException {
        writeWithAnUnknownKey();

        JsonNode refusal =
                new ObjectMapper().readTree(run("explain node-a --json")).at("/findings/0/incidents/1");

        assertThat(String.join(" ", ImmutableList.copyOf(refusal.fieldNames())))
                .isEqualTo(
                        "time node kind code sentence operation qp_num psn peer_gid peer_lid peer_qp_num tcp_port peer_tcp_port link program pid");
        assertThat(refusal.get("code").asText()).isEqualTo("UNKNOWN_KEY");
        assertThat(refusal.get("peer_qp_num").asInt()).isEqualTo(qp.number());
    }

    @Test
    void countersShowWhatIsNotZero() throws IOException {
        writeWithAnUnknownKey();

        assertThat(run("counters node-a").replaceAll(" +", " ").lines())
                .startsWith("SCOPE NAME SENDER COUNTER VALUE")
                .contains(
                        "port node-a - port_xmit_packets 1",
                        "node node-a - req_remote_access_errors 1",
                        "link node-a:switch node-a port_xmit_packets 1",
                        "link node-a:switch switch port_xmit_packets 1")
                .noneMatch(line -> line.contains("node-b") || line.endsWith(" 0"));
        assertThat(run("counters --all")).containsPattern("node-b +- +duplicate_request +0");
        assertThat(new ObjectMapper()
                        .readTree(run("counters --json"))
                        .at("/counters/0/values/port_xmit_discards")
                        .isNumber())
                .isTrue();
    }

    @Test
    void unknownNodeAndBadQpNumberAreRefused() {
        assertThat(outcome("counters node-z").failedWith(1)).contains("no node 'node-z'");
        assertThat(outcome("explain node-a 0x1000000").failedWith(2))
                .contains("'0x1000000' is not a number of 24 bits");
    }

    private void writeWithAnUnknownKey() {
        QueuePair.connect(qp, b.allocPd().createQp(QueuePair.Type.RC, b.createCq(4)));
        qp.post(SendRequest.write(qp.pd().register(a.allocate(8)).sge(), new RemoteAddress(0, 0x123456)));
        qp.sendCq().await(Duration.ofSeconds(1));
    }

    private String run(String commandLine) {
        return outcome(commandLine).succeeded();
    }

    private Outcome outcome(String commandLine) {
        return Outcome.of(Map.of("VERBSIM_FABRIC", cluster.address()), commandLine);
    }
}
