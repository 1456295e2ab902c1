package io.verbsim.agent.device.hns;

import static io.verbsim.agent.device.Vectors.number;
import static io.verbsim.agent.device.Vectors.word;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Enums;
import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.Recordings;
import io.verbsim.agent.device.Vectors;
import io.verbsim.agent.device.hns.format.HnsAh;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.FastReg;
import io.verbsim.v1.QpState;
import io.verbsim.v1.QpType;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.Refusal;
import io.verbsim.v1.SendWr;
import io.verbsim.wire.AddressVector;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;

/** Reads the requests and the expectations of a recorded case. */
final class Recorded {
    private static final Recordings FORMAT = new Recordings("sges", "new_key", "mr_key");

    private Recorded() {}

    static QpType type(JsonNode recorded) {
        String type = recorded.at("/qp/type").asText("RC");
        return Enums.getIfPresent(QpType.class, "QP_TYPE_" + type.replace("GSI", "UD"))
                .or(QpType.QP_TYPE_UNSPECIFIED);
    }

    static QpState state(JsonNode recorded) {
        return QpState.valueOf("QP_STATE_" + recorded.at("/qp/state").asText("RTS"));
    }

    /** The memory, the window and the address handle that it refers to are set up on the bench. */
    static SendWr send(JsonNode wr, Bench bench) {
        SendWr.Builder request = FORMAT.send(wr, wr.get("opcode").asText().replace("REG_MR", "FAST_REG_MR"), bench)
                .setWrId(number(wr.path("wr_id")))
                .setAh(wr.has("ah") ? bench.add(addressHandle(wr.get("ah"))) : 0);
        // A recording has only the number of pages.
        FastReg.Builder mapping = request.getFastRegBuilder();
        LongStream.rangeClosed(1, wr.path("pages").asInt())
                .forEach(page -> mapping.addPages((3 * page) << mapping.getPageShift()));
        return request.build();
    }

    static List<RecvWr> receives(JsonNode wrs) {
        return Vectors.each(wrs)
                .map(wr -> RecvWr.newBuilder()
                        .setWrId(number(wr.path("wr_id")))
                        .addAllSgList(FORMAT.sges(wr))
                        .build())
                .toList();
    }

    /** Where the frame must go. The recorded class is the field of the WQE, which on RoCEv2 lacks the ECN bits. */
    static AddressVector destination(JsonNode ah) {
        AddressVector to = new AddressVector();
        to.gid(Recordings.gid(ah.get("dgid")));
        to.mac = mac(ah);
        to.sourceGidIndex = ah.get("sgid_index").asInt();
        to.hopLimit = ah.get("hop_limit").asInt();
        to.trafficClass = ah.get("tclass").asInt() * 4 % 256;
        to.flowLabel = ah.get("flow_label").asInt();
        to.serviceLevel = ah.get("sl").asInt();
        to.vlan = ah.get("vlan").asInt() < 4096 ? ah.get("vlan").asInt() : 0;
        return to;
    }

    /** Checks the errno, by its name, and the index of the refused request. */
    static void assertOutcome(Optional<Refusal> refusal, JsonNode expect) {
        assertThat(refusal.map(it -> Words.name(it.getErrorNumber())).orElse(null))
                .as("%s", refusal)
                .isEqualTo(expect.get("errno").textValue());
        if (expect.has("bad_wr")) {
            assertThat(refusal.map(Refusal::getBadIndex).orElse(-1))
                    .isEqualTo(expect.get("bad_wr").asInt(-1));
        }
    }

    /** A key that the recording leaves out is undefined. */
    static void assertWord(JsonNode expect, String key, int actual) {
        if (expect.hasNonNull(key)) {
            assertThat(actual).as(key).isEqualTo(word(expect.get(key)));
        }
    }

    private static HnsAh addressHandle(JsonNode ah) {
        return new HnsAh(
                Recordings.gid(ah.get("dgid")),
                mac(ah),
                ah.get("sgid_index").asInt(),
                ah.get("hop_limit").asInt(),
                ah.get("tclass").asInt(),
                ah.get("flow_label").asInt(),
                ah.get("udp_sport").asInt(),
                ah.get("sl").asInt(),
                ah.get("vlan").asInt());
    }

    private static long mac(JsonNode ah) {
        return Long.parseLong(ah.get("dmac").asText(), 16);
    }
}
