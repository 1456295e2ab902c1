package io.verbsim.agent.device.mlx4;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Enums;
import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.Recordings;
import io.verbsim.agent.device.Vectors;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.Refusal;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.WrOpcode;
import io.verbsim.wire.AddressVector;
import java.util.Optional;
import java.util.stream.Stream;

/** Turns the requests of a recording into ours. */
final class RecordedRequests {
    private static final Recordings FORMAT = new Recordings("sg", "new_rkey", "mr_lkey");

    private RecordedRequests() {}

    /** The requests that a case posts, prior ones included. */
    static Stream<JsonNode> all(JsonNode recorded) {
        return Stream.concat(Stream.ofNullable(recorded.path("prior").get("wr")), Vectors.each(recorded.path("wrs")));
    }

    static Optional<WrOpcode> opcode(JsonNode wr) {
        return Enums.getIfPresent(
                        WrOpcode.class, "WR_OPCODE_" + wr.path("opcode").asText())
                .toJavaUtil();
    }

    /** All but the address handle. The memory and the window that it refers to are set up on the bench. */
    static SendWr.Builder send(JsonNode wr, Bench bench) {
        SendWr.Builder request = FORMAT.send(wr, wr.path("opcode").asText(), bench);
        Vectors.each(wr.path("pages")).map(Vectors::number).forEach(request.getFastRegBuilder()::addPages);
        return request;
    }

    static RecvWr receive(JsonNode wr) {
        return RecvWr.newBuilder().addAllSgList(FORMAT.sges(wr)).build();
    }

    static AddressVector destination(JsonNode ah) {
        AddressVector to = new AddressVector();
        to.lid = ah.path("dlid").asInt();
        to.serviceLevel = ah.path("sl").asInt();
        to.sourcePathBits = ah.path("src_path_bits").asInt();
        to.staticRate = ah.path("static_rate").asInt();
        if (ah.has("grh")) {
            JsonNode grh = ah.get("grh");
            to.gid(Recordings.gid(grh.get("dgid")));
            to.sourceGidIndex = grh.get("sgid_index").asInt();
            to.hopLimit = grh.get("hop_limit").asInt();
            to.trafficClass = grh.get("traffic_class").asInt();
            to.flowLabel = grh.get("flow_label").asInt();
        }
        return to;
    }

    /** Checks the errno, by its name, and the index of the refused request. */
    static void assertOutcome(Optional<Refusal> refusal, JsonNode expect) {
        assertThat(refusal.map(it -> Words.name(it.getErrorNumber())).orElse("OK"))
                .as("%s", refusal)
                .isEqualTo(expect.get("errno").asText());
        assertThat(refusal.filter(Refusal::hasBadIndex)
                        .map(Refusal::getBadIndex)
                        .orElse(-1))
                .isEqualTo(expect.path("bad_wr").asInt(-1));
    }
}
