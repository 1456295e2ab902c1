package io.verbsim.agent.device.mlx4;

import static io.verbsim.agent.device.Vectors.number;
import static io.verbsim.agent.device.Vectors.word;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Enums;
import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.Vectors;
import io.verbsim.v1.AccessFlag;
import io.verbsim.v1.BindMw;
import io.verbsim.v1.FastReg;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.Refusal;
import io.verbsim.v1.ScatterGather;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.WrFlag;
import io.verbsim.v1.WrOpcode;
import io.verbsim.wire.AddressVector;
import io.verbsim.wire.Gid;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Turns the requests of a recording into ours. */
final class RecordedRequests {
    private static final int NO_SUCH_OPCODE = 99;
    private static final int IP_CSUM = 16;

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
        int access = Vectors.flags(
                wr.path("access"),
                name -> AccessFlag.valueOf("ACCESS_FLAG_" + name).getNumber());
        if (wr.path("mw_type").asInt() == 2) {
            bench.addType2Window(word(wr.path("new_rkey")));
        }
        Vectors.each(wr.path("sg"))
                .filter(sge -> sge.has("data"))
                .forEach(sge -> bench.storeInBuffer(number(sge.get("addr")), Vectors.bytes(sge.get("data"))));
        return SendWr.newBuilder()
                .setOpcodeValue(opcode(wr).map(WrOpcode::getNumber).orElse(NO_SUCH_OPCODE))
                .setSendFlags(Vectors.flags(
                        wr.path("flags"),
                        name -> name.equals("IP_CSUM")
                                ? IP_CSUM
                                : WrFlag.valueOf("WR_FLAG_" + name).getNumber()))
                .addAllSgList(sges(wr))
                .setRemoteAddr(number(wr.path("remote_addr")))
                .setRkey(word(wr.path("rkey")))
                .setImmData(word(wr.path("imm")))
                .setInvalidateRkey(word(wr.path("invalidate_rkey")))
                .setCompareAdd(number(wr.path("compare_add")))
                .setSwap(number(wr.path("swap")))
                .setCompareAddMask(number(wr.path("compare_add_mask")))
                .setSwapMask(number(wr.path("swap_mask")))
                .setRemoteQpn(word(wr.path("remote_qpn")))
                .setRemoteQkey(word(wr.path("remote_qkey")))
                .setBindMw(BindMw.newBuilder()
                        .setRkey(word(wr.path("new_rkey")))
                        .setLkey(word(wr.path("mr_lkey")))
                        .setAddr(number(wr.path("addr")))
                        .setLength(number(wr.path("length")))
                        .setAccess(access))
                .setFastReg(FastReg.newBuilder()
                        .setKey(word(wr.path("new_rkey")))
                        .addAllPages(Vectors.each(wr.path("pages"))
                                .map(Vectors::number)
                                .toList())
                        .setPageShift(word(wr.path("page_shift")))
                        .setIova(number(wr.path("addr")))
                        .setLength(number(wr.path("length")))
                        .setAccess(access));
    }

    static RecvWr receive(JsonNode wr) {
        return RecvWr.newBuilder().addAllSgList(sges(wr)).build();
    }

    static AddressVector destination(JsonNode ah) {
        AddressVector to = new AddressVector();
        to.lid = ah.path("dlid").asInt();
        to.serviceLevel = ah.path("sl").asInt();
        to.sourcePathBits = ah.path("src_path_bits").asInt();
        to.staticRate = ah.path("static_rate").asInt();
        if (ah.has("grh")) {
            JsonNode grh = ah.get("grh");
            to.gid(gid(grh.get("dgid")));
            to.sourceGidIndex = grh.get("sgid_index").asInt();
            to.hopLimit = grh.get("hop_limit").asInt();
            to.trafficClass = grh.get("traffic_class").asInt();
            to.flowLabel = grh.get("flow_label").asInt();
        }
        return to;
    }

    static Gid gid(JsonNode hex) {
        ByteBuffer bytes = ByteBuffer.wrap(Vectors.bytes(hex));
        return new Gid(bytes.getLong(), bytes.getLong());
    }

    /** Checks the errno, by its name, and the index of the refused request. */
    static void assertOutcome(Optional<Refusal> refusal, JsonNode expect) {
        assertThat(refusal.map(it -> it.getErrorNumber().name().substring("ERROR_NUMBER_".length()))
                        .orElse("OK"))
                .as("%s", refusal)
                .isEqualTo(expect.get("errno").asText());
        assertThat(refusal.filter(Refusal::hasBadIndex)
                        .map(Refusal::getBadIndex)
                        .orElse(-1))
                .isEqualTo(expect.path("bad_wr").asInt(-1));
    }

    private static List<ScatterGather> sges(JsonNode wr) {
        return Vectors.each(wr.path("sg"))
                .map(sge -> Bench.sge(number(sge.get("addr")), word(sge.get("length")), word(sge.get("lkey"))))
                .toList();
    }
}
