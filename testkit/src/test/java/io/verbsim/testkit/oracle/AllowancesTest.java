package io.verbsim.testkit.oracle;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The replay of a scenario that is written here, and not recorded. */
class AllowancesTest {
    /** The first receive also has more SGEs than the QP asked for, which must not change the errno. */
    private static final String RECEIVES_ON_A_QP_WITH_AN_SRQ = """
            {"setup": [
              {"op": "alloc_pd", "name": "a.pd"},
              {"op": "create_cq", "name": "a.cq", "cqe": 15},
              {"op": "reg_mr", "name": "a.mr", "pd": "a.pd", "len": 64, "access": ["LOCAL_WRITE"], "seed": 1},
              {"op": "create_srq", "name": "a.srq", "pd": "a.pd", "max_wr": 3, "max_sge": 2},
              {"op": "create_qp", "name": "a.qp", "pd": "a.pd", "type": "RC", "send_cq": "a.cq", "recv_cq": "a.cq",
               "srq": "a.srq", "max_send_wr": 3, "max_recv_wr": 0, "max_sge": 1, "max_inline": 0, "sig_all": false},
              {"op": "modify_qp", "qp": "a.qp", "attr": {"state": "INIT", "pkey_index": 0, "port": 1, "access": []}}],
             "steps": [
              {"op": "post_recv", "qp": "a.qp", "observed": OBSERVED, "wrs": [
                {"id": 101, "sge": [{"mr": "a.mr", "off": 0, "len": 8}, {"mr": "a.mr", "off": 8, "len": 8}]},
                {"id": 102, "sge": [{"mr": "a.mr", "off": 16, "len": 8}]}]},
              {"op": "query_qp", "qp": "a.qp", "observed": {"state": "INIT"}}]}
            """;

    @ParameterizedTest
    @ValueSource(strings = {"{\"errno\": \"EINVAL\"}", "{\"errno\": \"EINVAL\", \"bad_wr\": 101}"})
    void receiveOnAQpWithAnSrqIsReplayedWhetherOrNotTheRecordingNamesIt(String observed) throws Exception {
        JsonNode scenario = scenario(observed);

        assertThatCode(() -> Replay.run(Target.MLX4, scenario)).doesNotThrowAnyException();
    }

    @Test
    void recordingThatNamesAnotherReceiveStillDiffers() throws Exception {
        JsonNode scenario = scenario("{\"errno\": \"EINVAL\", \"bad_wr\": 102}");

        assertThatThrownBy(() -> Replay.run(Target.MLX4, scenario))
                .isInstanceOf(AssertionError.class)
                .hasMessageContaining("gave {\"errno\":\"EINVAL\",\"bad_wr\":101}");
    }

    private static JsonNode scenario(String observed) throws JsonProcessingException {
        return new ObjectMapper().readTree(RECEIVES_ON_A_QP_WITH_AN_SRQ.replace("OBSERVED", observed));
    }
}
