package io.verbsim.agent.device.hns;

import static io.verbsim.agent.device.Vectors.number;
import static io.verbsim.agent.device.Vectors.word;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Enums;
import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.Vectors;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.AccessFlag;
import io.verbsim.v1.BindMw;
import io.verbsim.v1.FastReg;
import io.verbsim.v1.QpState;
import io.verbsim.v1.QpType;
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
import java.util.stream.LongStream;

/** Reads the requests and the expectations of a recorded case. */
final class Recorded {
    private static final int NO_SUCH_OPCODE = 99;
    private static final int IP_CSUM = 16;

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
        int access = Vectors.flags(
                wr.path("access"),
                name -> AccessFlag.valueOf("ACCESS_FLAG_" + name).getNumber());
        if (wr.path("mw_type").asInt() == 2) {
            bench.addType2Window(word(wr.path("new_key")));
        }
        Vectors.each(wr.path("sges"))
                .filter(sge -> sge.has("data"))
                .forEach(sge -> bench.storeInBuffer(number(sge.get("addr")), Vectors.bytes(sge.get("data"))));
        String opcode = "WR_OPCODE_" + wr.get("opcode").asText().replace("REG_MR", "FAST_REG_MR");
        int pageShift = word(wr.path("page_shift"));
        return SendWr.newBuilder()
                .setWrId(number(wr.path("wr_id")))
                .setOpcodeValue(Enums.getIfPresent(WrOpcode.class, opcode)
                        .transform(WrOpcode::getNumber)
                        .or(NO_SUCH_OPCODE))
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
                .setAh(wr.has("ah") ? bench.add(addressHandle(wr.get("ah"))) : 0)
                .setRemoteQpn(word(wr.path("remote_qpn")))
                .setRemoteQkey(word(wr.path("remote_qkey")))
                .setBindMw(BindMw.newBuilder()
                        .setRkey(word(wr.path("new_key")))
                        .setLkey(word(wr.path("mr_key")))
                        .setAddr(number(wr.path("addr")))
                        .setLength(number(wr.path("length")))
                        .setAccess(access))
                .setFastReg(FastReg.newBuilder()
                        .setKey(word(wr.path("new_key")))
                        // A recording has only the number of pages.
                        .addAllPages(LongStream.rangeClosed(1, wr.path("pages").asInt())
                                .mapToObj(page -> (3 * page) << pageShift)
                                .toList())
                        .setPageShift(pageShift)
                        .setIova(number(wr.path("addr")))
                        .setLength(number(wr.path("length")))
                        .setAccess(access))
                .build();
    }

    static List<RecvWr> receives(JsonNode wrs) {
        return Vectors.each(wrs)
                .map(wr -> RecvWr.newBuilder()
                        .setWrId(number(wr.path("wr_id")))
                        .addAllSgList(sges(wr))
                        .build())
                .toList();
    }

    /** Where the frame must go. The recorded class is the field of the WQE, which on RoCEv2 lacks the ECN bits. */
    static AddressVector destination(JsonNode ah) {
        AddressVector to = new AddressVector();
        to.gid(gid(ah));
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
                gid(ah),
                mac(ah),
                ah.get("sgid_index").asInt(),
                ah.get("hop_limit").asInt(),
                ah.get("tclass").asInt(),
                ah.get("flow_label").asInt(),
                ah.get("udp_sport").asInt(),
                ah.get("sl").asInt(),
                ah.get("vlan").asInt());
    }

    private static Gid gid(JsonNode ah) {
        ByteBuffer bytes = ByteBuffer.wrap(Vectors.bytes(ah.get("dgid")));
        return new Gid(bytes.getLong(), bytes.getLong());
    }

    private static long mac(JsonNode ah) {
        return Long.parseLong(ah.get("dmac").asText(), 16);
    }

    private static List<ScatterGather> sges(JsonNode wr) {
        return Vectors.each(wr.path("sges"))
                .map(sge -> Bench.sge(number(sge.get("addr")), word(sge.get("length")), word(sge.get("lkey"))))
                .toList();
    }
}
