package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.ImmutableList;
import io.verbsim.sdk.LinkLayer;
import io.verbsim.testkit.NodeSpec;
import io.verbsim.testkit.Task;
import io.verbsim.testkit.TestCluster;
import java.io.IOException;
import java.net.Socket;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

final class ListingsTest {
    private final TestCluster cluster = TestCluster.builder()
            .node(NodeSpec.of("mlx4").vlan(7))
            .node(NodeSpec.of("mlx4").linkLayer(LinkLayer.INFINIBAND))
            .start();

    @AfterEach
    void stopCluster() {
        cluster.close();
    }

    @Test
    void nodesIsATable() {
        assertThat(run("nodes").succeeded().replaceAll(":\\d+\\R", ":PORT\n")).isEqualTo("""
                NAME    DEVICE  STATE   LINK        IP        GID                   LID  VLAN  AGENT
                node-a  mlx4    ACTIVE  Ethernet    10.0.0.1  ::ffff:10.0.0.1       -    7     127.0.0.1:PORT
                node-b  mlx4    ACTIVE  InfiniBand  10.0.0.2  fe80::200:aff:fe00:2  1    -     127.0.0.1:PORT
                """);
    }

    @Test
    void nodesAsJsonHasTheSameKeysForEveryNode() throws IOException {
        cluster.kill("node-b");

        assertThat(json(run("nodes --json").succeeded().replaceAll("127.0.0.1:\\d+", "AGENT")))
                .isEqualTo(json("""
                {"nodes": [
                  {"name": "node-a", "device": "mlx4", "state": "ACTIVE", "link_layer": "Ethernet", "ip": "10.0.0.1",
                   "gid": "::ffff:10.0.0.1", "mac": "02:00:0a:00:00:01", "lid": 0, "vlan": 7,
                   "guid": "0200:0aff:fe00:0001", "agent_address": "AGENT"},
                  {"name": "node-b", "device": "mlx4", "state": "DOWN", "link_layer": "InfiniBand", "ip": "10.0.0.2",
                   "gid": "fe80::200:aff:fe00:2", "mac": null, "lid": 1, "vlan": 0,
                   "guid": "0200:0aff:fe00:0002", "agent_address": "AGENT"}]}
                """));
    }

    @Test
    void awaitCountsOnlyActiveNodes() {
        cluster.kill("node-b");

        assertThat(run("nodes --await 2 --timeout 2s").failedWith(1))
                .isEqualTo("verbsim nodes: Only 1 of 2 nodes were active after 2 s.");

        Task<Outcome> waiting = cluster.spawn(() -> run("nodes --await 2"));
        cluster.restart("node-b");
        assertThat(waiting.join().succeeded()).doesNotContain("DOWN");
    }

    @Test
    void devinfoIsLaidOutAsIbvDevinfo() {
        assertThat(run("devinfo node-a").succeeded().lines())
                .startsWith("hca_id:\tmlx4_0")
                .containsSubsequence(
                        "\tnode_guid:\t\t\t0200:0aff:fe00:0001",
                        "\tvendor_id:\t\t\t0x02c9",
                        "\tvendor_part_id:\t\t\t4103",
                        "\t\tport:\t1",
                        "\t\t\tstate:\t\t\tPORT_ACTIVE (4)",
                        "\t\t\tmax_mtu:\t\t4096 (5)",
                        "\t\t\tlink_layer:\t\tEthernet",
                        "\t\t\tGID[  0]:\t\t::ffff:10.0.0.1, RoCE v2")
                .noneMatch(line -> line.contains("max_qp"));
        assertThat(run("devinfo -v node-b").succeeded())
                .contains("\tmax_qp_wr:", "MASKED_ATOMIC_CMP_AND_SWP", "\tport_lid:\t\t1\n", "InfiniBand");
    }

    @Test
    void devinfoAsJsonKeepsItsKeysAndWritesWideValuesAsStrings() throws IOException {
        JsonNode device = json(run("devinfo node-a --json").succeeded());

        assertThat(String.join(" ", ImmutableList.copyOf(device.fieldNames()))).isEqualTo("""
                node device hca_id fw_ver node_guid vendor_id vendor_part_id hw_ver phys_port_cnt max_mr_size \
                page_size_cap max_qp max_qp_wr max_sge max_sge_rd max_cq max_cqe max_mr max_pd max_qp_rd_atom \
                max_qp_init_rd_atom max_mw max_mcast_grp max_mcast_qp_attach max_ah max_srq max_srq_wr max_srq_sge \
                max_fast_reg_page_list_len max_pkeys local_ca_ack_delay qp_types operations ports""");
        assertThat(String.join(" ", ImmutableList.copyOf(device.at("/ports/0").fieldNames())))
                .isEqualTo(
                        "port state max_mtu active_mtu port_lid link_layer ip vlan max_msg_sz pkey_tbl_len gid_tbl_len gids");
        assertThat(device.get("node_guid").textValue()).isEqualTo("0200:0aff:fe00:0001");
        assertThat(device.get("max_mr_size").textValue()).startsWith("0x");
        assertThat(device.get("vendor_part_id").intValue()).isEqualTo(4103);
    }

    @Test
    void unknownNodeIsRefusedWithThoseThereAre() {
        assertThat(run("devinfo node-z").failedWith(1)).contains("no node 'node-z'", "node-a, node-b");
    }

    @ParameterizedTest
    @ValueSource(strings = {"nodes", "nodes --await 1 --timeout 2s", "devinfo node-a"})
    void absentFabricIsOneSentence(String commandLine) throws IOException {
        try (Socket notListening = Outcome.deadPort()) {
            String address = "127.0.0.1:" + notListening.getLocalPort();

            assertThat(run(commandLine + " --fabric " + address).failedWith(1))
                    .contains("Cannot reach the fabric at " + address);
        }
    }

    private Outcome run(String commandLine) {
        return Outcome.of(Map.of("VERBSIM_FABRIC", cluster.address()), commandLine);
    }

    private static JsonNode json(String text) throws IOException {
        return new ObjectMapper().readTree(text);
    }
}
