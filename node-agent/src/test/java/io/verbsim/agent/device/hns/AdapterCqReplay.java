package io.verbsim.agent.device.hns;

import static io.verbsim.agent.device.Vectors.word;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.Vectors;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.hns.format.CqEntry;
import io.verbsim.v1.WcStatus;
import io.verbsim.v1.WrOpcode;
import io.verbsim.wire.Mac;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Gives the adapter each outcome that a real driver read from a CQE, and holds what it writes against that CQE. The
 * entries were made up as input for the drivers, so only the bits that follow from an outcome are compared.
 */
final class AdapterCqReplay {
    private static final int OWNER = 0x80;
    private static final int RECEIVE = 0x40;
    private static final int RQ_INLINE = 0x20;
    private static final int OPCODE = 0x1f;

    private final JsonNode recorded;
    private final RecordedCard card;

    AdapterCqReplay(JsonNode recorded) {
        this.recorded = recorded;
        this.card = new RecordedCard(recorded);
    }

    void adapterWritesTheRecordedBytes() {
        int index = word(recorded.at("/cq/ci"));
        JsonNode wcs = recorded.at("/expect/wcs");
        for (int at = 0; at < wcs.size(); at++) {
            byte[] bytes = Vectors.bytes(recorded.get("cqes").get(at));
            byte[] mask = new byte[CqEntry.LENGTH];
            assertThat(card.cqAdapter.full()).isFalse();
            card.cqAdapter.write(outcome(wcs.get(at), Unpooled.wrappedBuffer(bytes), Unpooled.wrappedBuffer(mask)));
            Vectors.assertMatches(
                    card.bench.ringBytes(card.cqLayout.ring().addressOf(index++), mask.length), bytes, mask);
        }
        if (wcs.isEmpty() && !recorded.get("cqes").isEmpty()) {
            // The owner bit is ours exactly if the real driver took the entry.
            card.cqAdapter.write(new Cqe());
            int ours = card.bench.ringBytes(card.cqLayout.ring().addressOf(index), 1)[0] & OWNER;
            assertThat(ours == (Vectors.bytes(recorded.at("/cqes/0"))[0] & OWNER))
                    .isEqualTo(recorded.at("/expect/count").asInt() != 0);
        }
    }

    /** A completion does not tell the queue, the WQE index or where the message lay, so the entry does. */
    private Cqe outcome(JsonNode wc, ByteBuf entry, ByteBuf mask) {
        Cqe cqe = Bench.cqe(word(wc.get("qp_num")), (entry.getByte(0) & RECEIVE) == 0, entry.getUnsignedShortLE(2));
        cqe.status = WcStatus.valueOf("WC_STATUS_" + wc.get("status").asText());
        mask.setByte(0, OWNER | RECEIVE).setShort(2, -1).setMedium(12, -1);
        if (cqe.status != WcStatus.WC_STATUS_SUCCESS) {
            // Many codes mean GENERAL_ERR, and a driver may fail an entry that the adapter did not.
            boolean adaptersOwn = entry.getByte(1) != 0 && cqe.status != WcStatus.WC_STATUS_GENERAL_ERR;
            mask.setByte(1, adaptersOwn ? -1 : 0);
            return cqe;
        }
        Set<String> flags = Vectors.each(wc.path("flags")).map(JsonNode::asText).collect(Collectors.toSet());
        cqe.opcode = operation(wc.get("opcode").asText(), flags, (entry.getByte(0) & OPCODE) == 1 && cqe.send);
        cqe.inline = (entry.getByte(0) & RQ_INLINE) != 0;
        cqe.byteLength = word(wc.path("byte_len"));
        cqe.immediateOrKey = word(wc.path("imm")) | word(wc.path("invalidated_rkey"));
        mask.setByte(0, OWNER | RECEIVE | OPCODE | (cqe.send ? 0 : RQ_INLINE)).setByte(1, -1);
        mask.setInt(4, wc.has("imm") || wc.has("invalidated_rkey") ? -1 : 0);
        mask.setInt(16, !cqe.send || cqe.opcode == WrOpcode.WR_OPCODE_RDMA_READ ? -1 : 0);
        if (!cqe.send && card.layout.datagram()) {
            describeSource(wc, flags, entry, mask, cqe);
        }
        return cqe;
    }

    /** The user driver reports less than the kernel's. A frame with VLAN id 0 counts as untagged here. */
    private static void describeSource(JsonNode wc, Set<String> flags, ByteBuf entry, ByteBuf mask, Cqe cqe) {
        cqe.datagram = true;
        cqe.hasGrh = flags.contains("GRH");
        cqe.sourceQp = word(wc.path("src_qp"));
        cqe.serviceLevel = word(wc.path("sl"));
        cqe.sourceMac = Mac.get(entry, 20);
        cqe.vlan = flags.contains("WITH_VLAN") ? word(wc.get("vlan_id")) : 0;
        boolean kernel = wc.has("vlan_id");
        int vlanBits = cqe.vlan != 0 ? 0x7ffc : kernel && !flags.contains("WITH_VLAN") ? 0x4000 : 0;
        int packetTypeBits = wc.path("network_hdr_type").asInt() == 1 ? 3 : 0;
        int portBits = wc.path("port_num").asInt() == 1 ? 0x38 : 0;
        mask.setInt(20, -1).setShort(24, -1).setShortLE(26, vlanBits | packetTypeBits);
        mask.setMedium(28, wc.has("src_qp") ? -1 : 0).setByte(31, 0x40 | portBits | (kernel ? 7 : 0));
    }

    /** A send with invalidate completes like any other send. */
    private static WrOpcode operation(String completion, Set<String> flags, boolean sentInvalidate) {
        String suffix = flags.contains("WITH_IMM")
                ? "_WITH_IMM"
                : flags.contains("WITH_INV") || sentInvalidate ? "_WITH_INV" : "";
        return WrOpcode.valueOf("WR_OPCODE_"
                + switch (completion) {
                    case "SEND", "RECV" -> "SEND" + suffix;
                    case "RDMA_WRITE", "RECV_RDMA_WITH_IMM" -> "RDMA_WRITE" + suffix;
                    case "COMP_SWAP" -> "ATOMIC_CMP_AND_SWP";
                    case "FETCH_ADD" -> "ATOMIC_FETCH_AND_ADD";
                    case "MASKED_COMP_SWAP" -> "MASKED_ATOMIC_CMP_AND_SWP";
                    case "MASKED_FETCH_ADD" -> "MASKED_ATOMIC_FETCH_AND_ADD";
                    case "REG_MR" -> "FAST_REG_MR";
                    default -> completion;
                });
    }
}
