package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.Operation;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QpOptions;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.Sge;
import io.verbsim.testkit.NodeSpec;
import io.verbsim.testkit.TestCluster;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class InspectCommandsTest {
    private final TestCluster cluster = TestCluster.builder()
            .nodes(2, NodeSpec.of("mlx4"))
            .virtualTime(true)
            .seed(1)
            .start();

    /** QP 72 of node-a has a send that waits for a receive, and QP 73 is new. */
    @BeforeEach
    void post() {
        QueuePair qp = createQp("node-a");
        QueuePair.connect(
                qp, createQp("node-b"), QpAttributes.none().sendPsn(100).receivePsn(100));
        qp.post(ReceiveRequest.into(new Sge(0x7000, 64, 0x1234)).id(6));
        qp.post(SendRequest.send(new byte[] {1, 2, 3}).immediate(0xabcd).id(-1));
        createQp("node-a");
    }

    @AfterEach
    void stopCluster() {
        cluster.close();
    }

    @Test
    void qpsIsATable() {
        assertThat(run("qps node-a").succeeded()).isEqualTo("""
                QPN  TYPE  TRANSPORT   STATE  PEER          SQ_PSN  RQ_PSN  SQ    RQ   SRQ  CQ  OWNER
                72   RC    INFINIBAND  RTS    node-b QP 72  101     100     1/31  1/4  -    1   SDK
                73   RC    INFINIBAND  RESET  -             -       -       0/31  0/4  -    2   SDK
                """);
    }

    @Test
    void ringsHasHexBesideFields() {
        assertThat(run("rings node-a 0x48").succeeded()).endsWith("""

                SQ: 64 slots of 64 bytes, producer 1, consumer 0
                  #0  slot 0  SEND_WITH_IMM  wr_id 18446744073709551615  outstanding
                     +00  0000000b 00000002 0000000c 0000abcd  ctrl     owner=0 opcode=SEND_WITH_IMM(0x0b) ds=2 flags=SIGNALED
                                                                        imm=0xabcd
                     +10  80000003 01020300 00000000 00000000  inline   length=3

                RQ: 4 slots of 16 bytes, producer 1, consumer 0
                  #0  slot 0  RECV  wr_id 6  outstanding
                     +00  00000040 00001234 00000000 00007000  data     length=64 lkey=0x1234 addr=0x7000

                CQ 1: 16 slots of 32 bytes, producer 0, consumer 0
                  no entries
                """);
    }

    @Test
    void jsonKeepsItsKeys() throws IOException {
        ObjectMapper json = new ObjectMapper();
        JsonNode rings = json.readTree(run("rings node-a 72 -n 1 --json").succeeded());

        assertThat(json.readTree(run("qps node-a --json").succeeded()).at("/qps/0"))
                .isEqualTo(rings.get("qp"))
                .isEqualTo(json.readTree("""
                {"qp_num": 72, "type": "RC", "transport": "INFINIBAND", "state": "RTS", "peer_node": "node-b",
                 "peer_gid": "::ffff:10.0.0.2", "peer_lid": null, "peer_qp_num": 72, "tcp_port": null,
                 "peer_tcp_port": null, "sq_psn": 101, "rq_psn": 100, "sq_outstanding": 1, "sq_size": 31,
                 "rq_outstanding": 1, "rq_size": 4, "srq": null, "send_cq": 1, "recv_cq": 1, "program": null, "pid": null}
                """));
        assertThat(rings.at("/rings/1")).isEqualTo(json.readTree("""
                {"kind": "RQ", "number": null, "slots": 4, "stride": 16, "producer": 1, "consumer": 0, "notes": [],
                 "entries": [{"index": 0, "slot": 0, "summary": "RECV", "outstanding": true, "wr_id": "6", "note": null,
                   "segments": [{"name": "data", "offset": 0, "hex": "00000040000012340000000000007000",
                     "fields": {"length": "64", "lkey": "0x1234", "addr": "0x7000"}}]}]}
                """));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            rings node-a 99        | 1 | node-a has no QP 99
            rings node-z 72        | 1 | there is no node 'node-z'
            qps node-z             | 1 | there is no node 'node-z'
            rings node-a 0x1000000 | 2 | is not a number of 24 bits
            rings node-a 72 -n 0   | 2 | '0' is not a count from 1 to 256
            rings node-a 72 -n 257 | 2 | '257' is not a count from 1 to 256
            """)
    void mistakeIsOneSentence(String commandLine, int status, String sentence) {
        assertThat(run(commandLine).failedWith(status)).contains(sentence);
    }

    @Test
    void nodeThatIsDownIsNotBlamedOnTheFabric() {
        cluster.kill("node-b");

        assertThat(run("qps node-b").failedWith(1))
                .contains("node-b is down")
                .doesNotContain("Cannot reach the fabric");
    }

    private QueuePair createQp(String node) {
        Context context = cluster.open(node);
        return context.allocPd()
                .createQp(QpOptions.of(QueuePair.Type.RC, context.createCq(15))
                        .operations(Operation.SEND_WITH_IMM)
                        .maxSendWr(4)
                        .maxSendSge(1)
                        .maxInlineData(8)
                        .maxReceiveWr(4)
                        .maxReceiveSge(1));
    }

    private Outcome run(String commandLine) {
        return Outcome.of(Map.of("VERBSIM_FABRIC", cluster.address()), commandLine);
    }
}
