package io.verbsim.agent.device.hns;

import static io.verbsim.agent.device.Vectors.word;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Streams;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.device.Vectors;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;

/**
 * What a recording of a real driver's defect would hold without the defect. Each value is worked out here from the
 * case's own input and the card's layouts, and the rest of the recording stands.
 */
final class Corrections {
    private static final HexFormat HEX = HexFormat.of();
    private static final int SLOT = 16;
    private static final int RECEIVE = 0x40;
    private static final int LAST_SEND_OPCODE = 12;

    private Corrections() {}

    static JsonNode of(JsonNode quirk) {
        ObjectNode corrected = quirk.deepCopy();
        ObjectNode expect = corrected.withObjectProperty("expect");
        if (quirk.has("wrs")) {
            correctWqe(quirk.at("/wrs/0"), word(quirk.at("/sq/ext_head")), expect);
        } else if (expect.get("wcs").isEmpty()) {
            restoreLostCompletion(quirk, expect);
        } else {
            Streams.forEachPair(
                    Vectors.each(quirk.get("cqes")),
                    Vectors.each(expect.get("wcs")),
                    (cqe, wc) -> correctCompletion(bytes(cqe), (ObjectNode) wc));
        }
        assertThat(corrected).as("a correction is known").isNotEqualTo(quirk);
        return corrected;
    }

    private static void correctWqe(JsonNode request, int extHead, ObjectNode expect) {
        ObjectNode recorded = (ObjectNode) expect.at("/wqes/0");
        ByteBuf wqe = bytes(recorded.get("hex"));
        List<String> flags =
                Vectors.each(request.get("flags")).map(JsonNode::asText).toList();
        if (flags.contains("FENCE")) {
            wqe.setIntLE(0, (wqe.getIntLE(0) & ~(1 << 9)) | 1 << 10);
        }
        if (request.has("length")) {
            wqe.setLongLE(12, Vectors.number(request.get("length")));
        }
        if (flags.contains("INLINE")) {
            byte[] data = Vectors.bytes(request.at("/sges/0/data"));
            ArrayNode slots = expect.putArray("ext");
            for (int at = 0; at < data.length; at += SLOT) {
                byte[] mask = new byte[SLOT];
                Arrays.fill(mask, 0, Math.min(SLOT, data.length - at), (byte) 0xff);
                slots.addObject()
                        .put("slot", extHead + at / SLOT)
                        .put("hex", HEX.formatHex(Arrays.copyOfRange(data, at, at + SLOT)))
                        .put("mask", HEX.formatHex(mask));
            }
            wqe.setByte(15, slots.size());
            expect.put("ext_head", extHead + slots.size());
        }
        recorded.put("hex", ByteBufUtil.hexDump(wqe));
    }

    private static void correctCompletion(ByteBuf cqe, ObjectNode wc) {
        int opcode = cqe.getByte(0) & 0x1f;
        if ((cqe.getByte(0) & RECEIVE) != 0) {
            wc.put("opcode", opcode == 0 ? "RECV_RDMA_WITH_IMM" : "RECV").put("src_qp", cqe.getUnsignedMediumLE(28));
        } else if (opcode == LAST_SEND_OPCODE) {
            wc.put("opcode", "BIND_MW");
        } else if (opcode > LAST_SEND_OPCODE) {
            wc.put("status", "GENERAL_ERR");
        }
    }

    /** The first CQE is a good send that a later one hid, or an inline message that overflowed its receive. */
    private static void restoreLostCompletion(JsonNode quirk, ObjectNode expect) {
        boolean overflow = (bytes(quirk.at("/cqes/0")).getByte(0) & RECEIVE) != 0;
        ObjectNode wc = expect.put("count", 1)
                .put("to_error", overflow)
                .withArrayProperty("wcs")
                .addObject()
                .put("qp_num", word(quirk.at("/qp/qpn")))
                .put("status", overflow ? "LOC_LEN_ERR" : "SUCCESS")
                .set("wr_id", quirk.at(overflow ? "/rq/posted/0/wr_id" : "/sq/wr_ids/0"));
        if (!overflow) {
            wc.put("opcode", "SEND");
        }
    }

    private static ByteBuf bytes(JsonNode hex) {
        return Unpooled.wrappedBuffer(Vectors.bytes(hex));
    }
}
