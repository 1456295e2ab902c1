package io.verbsim.agent.device;

import static io.verbsim.agent.device.Vectors.number;
import static io.verbsim.agent.device.Vectors.word;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Enums;
import io.verbsim.v1.AccessFlag;
import io.verbsim.v1.BindMw;
import io.verbsim.v1.FastReg;
import io.verbsim.v1.ScatterGather;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.WrFlag;
import io.verbsim.v1.WrOpcode;
import io.verbsim.wire.Gid;
import java.nio.ByteBuffer;
import java.util.List;

/** Reads recorded requests. The recordings of two devices differ in the names of three fields. */
public record Recordings(String sgesField, String newKeyField, String regionKeyField) {
    private static final int NO_SUCH_OPCODE = 99;
    private static final int IP_CSUM = 16;

    /** All but the wr_id, the address handle and the pages. Its memory and its window are set up on the bench. */
    public SendWr.Builder send(JsonNode wr, String opcode, Bench bench) {
        int newKey = word(wr.path(newKeyField));
        int access = Vectors.flags(
                wr.path("access"),
                name -> AccessFlag.valueOf("ACCESS_FLAG_" + name).getNumber());
        if (wr.path("mw_type").asInt() == 2) {
            bench.addType2Window(newKey);
        }
        Vectors.each(wr.path(sgesField))
                .filter(sge -> sge.has("data"))
                .forEach(sge -> bench.storeInBuffer(number(sge.get("addr")), Vectors.bytes(sge.get("data"))));
        return SendWr.newBuilder()
                .setOpcodeValue(Enums.getIfPresent(WrOpcode.class, "WR_OPCODE_" + opcode)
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
                .setRemoteQpn(word(wr.path("remote_qpn")))
                .setRemoteQkey(word(wr.path("remote_qkey")))
                .setBindMw(BindMw.newBuilder()
                        .setRkey(newKey)
                        .setLkey(word(wr.path(regionKeyField)))
                        .setAddr(number(wr.path("addr")))
                        .setLength(number(wr.path("length")))
                        .setAccess(access))
                .setFastReg(FastReg.newBuilder()
                        .setKey(newKey)
                        .setPageShift(word(wr.path("page_shift")))
                        .setIova(number(wr.path("addr")))
                        .setLength(number(wr.path("length")))
                        .setAccess(access));
    }

    public List<ScatterGather> sges(JsonNode wr) {
        return Vectors.each(wr.path(sgesField))
                .map(sge -> Bench.sge(number(sge.get("addr")), word(sge.get("length")), word(sge.get("lkey"))))
                .toList();
    }

    public static Gid gid(JsonNode hex) {
        ByteBuffer bytes = ByteBuffer.wrap(Vectors.bytes(hex));
        return new Gid(bytes.getLong(), bytes.getLong());
    }
}
