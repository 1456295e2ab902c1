package io.verbsim.agent.device.hns;

import static io.verbsim.agent.device.Vectors.number;
import static io.verbsim.agent.device.Vectors.word;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.ImmutableMap;
import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.Vectors;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.hns.format.Doorbell;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.NetworkHeader;
import io.verbsim.v1.Wc;
import io.verbsim.v1.WcFlag;
import io.verbsim.v1.WcStatus;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A recorded call of poll_cq or arm_cq. */
final class CompletionReplay {
    private static final int NO_VLAN = 0xffff;

    private final JsonNode recorded;
    private final JsonNode expect;
    private final RecordedCard card;

    private CompletionReplay(JsonNode recorded) {
        this.recorded = recorded;
        this.expect = recorded.get("expect");
        this.card = new RecordedCard(recorded);
    }

    static void pollCq(JsonNode recorded) {
        new CompletionReplay(recorded).driverReadsTheRecordedBytes();
        new AdapterCqReplay(recorded).adapterWritesTheRecordedBytes();
    }

    /** Only events advance the sequence number, and each needs an entry. So the CQ starts that many entries before the recorded index. */
    static void armCq(JsonNode recorded) {
        int events = (word(recorded.at("/cq/arm_sn")) - 1) & 7;
        JsonNode earlier = recorded.deepCopy();
        earlier.withObject("/cq").put("ci", word(recorded.at("/cq/ci")) - events);
        RecordedCard card = new RecordedCard(earlier);
        boolean solicitedOnly = recorded.get("solicited_only").asBoolean();
        Cqe receive = Bench.cqe(card.layout.number(), false, 0);
        for (int event = events; event > 0; event--) {
            card.cq.arm(false);
            card.cqAdapter.onDoorbell(card.doorbells.remove(0));
            assertThat(card.cqAdapter.write(receive)).isTrue();
            card.cq.onEvent();
        }
        card.cq.arm(solicitedOnly);
        card.assertSignals(recorded.get("expect"), Doorbell.NO_RECORD);

        card.cqAdapter.onDoorbell(RecordedCard.doorbell(recorded.at("/expect/doorbell")));
        assertThat(card.cqAdapter.write(receive)).isEqualTo(!solicitedOnly);
        receive.solicited = true;
        assertThat(card.cqAdapter.write(receive)).isEqualTo(solicitedOnly);
    }

    private void driverReadsTheRecordedBytes() {
        postOutstandingWork();
        int index = word(recorded.at("/cq/ci"));
        for (JsonNode cqe : recorded.get("cqes")) {
            card.bench.storeInRing(card.cqLayout.ring().addressOf(index++), Vectors.bytes(cqe));
        }
        List<Wc> polled = new ArrayList<>();
        Wc.Builder next = Wc.newBuilder();
        while (polled.size() < recorded.get("max_entries").asInt() && card.cq.peek(next.clear())) {
            polled.add(next.build());
        }
        if (!polled.isEmpty()) {
            card.cq.consume(polled.size());
        }

        // Where the real call returns an error, ours records an incident.
        assertThat(polled.isEmpty() ? -card.bench.reported.size() : polled.size())
                .isEqualTo(Math.max(-1, expect.get("count").asInt()));
        for (int at = 0; at < polled.size(); at++) {
            assertIs(polled.get(at), expect.get("wcs").get(at));
        }
        Recorded.assertWord(expect, "ci", card.cq.consumer());
        Recorded.assertWord(expect, "sq_tail", card.qp.sends.requests.consumed());
        Recorded.assertWord(expect, "rq_tail", card.qp.ownReceives.requests.consumed());
        if (card.srq != null) {
            assertSrq();
        }
        assertMemory();
        // An entry that is dropped is consumed at once, and so rings by itself.
        card.doorbells.subList(0, Math.max(0, card.doorbells.size() - 1)).clear();
        card.assertSignals(expect, card.cqLayout.record());
    }

    private void postOutstandingWork() {
        recorded.at("/sq/wr_ids").forEach(id -> card.qp.sends.requests.post(number(id)));
        card.qp.postRecv(Recorded.receives(recorded.at("/rq/posted")));
        for (JsonNode message : recorded.at("/rq/device_wrote")) {
            card.bench.storeInRing(
                    card.layout.recv().addressOf(message.get("slot").asInt()), Vectors.bytes(message.get("hex")));
        }
        if (card.srq != null) {
            card.occupySrq(Vectors.each(recorded.at("/srq/posted"))
                    .collect(Collectors.toMap(wr -> wr.get("slot").asInt(), wr -> number(wr.get("wr_id")))));
        }
        card.doorbells.clear();
        card.bench.movedToError.clear();
    }

    private void assertSrq() {
        Recorded.assertWord(expect, "srq_tail", card.srq.tail());
        if (expect.has("srq_busy")) {
            assertThat(IntStream.range(0, card.srq.layout().maxWr()).filter(card.srq::isBusy))
                    .containsExactlyInAnyOrderElementsOf(Vectors.each(expect.get("srq_busy"))
                            .map(JsonNode::asInt)
                            .toList());
        }
    }

    private void assertMemory() {
        long expected = 0;
        for (JsonNode written : expect.path("memory")) {
            byte[] bytes = Vectors.bytes(written.get("hex"));
            assertThat(card.bench.bufferBytes(number(written.get("addr")), bytes.length))
                    .isEqualTo(bytes);
            expected += bytes.length;
        }
        if (expect.has("memory")) {
            assertThat(card.buffers.bytesWritten()).isEqualTo(expected);
        }
    }

    /** A success always has an opcode, so a recording without one shows a driver that left it unset. */
    private void assertIs(Wc actual, JsonNode wc) {
        Set<String> ignored =
                Vectors.each(recorded.path("ignore")).map(JsonNode::asText).collect(Collectors.toSet());
        Map<String, Object> fields = fields(actual);
        if (actual.getStatus() == WcStatus.WC_STATUS_SUCCESS && !ignored.contains("opcode")) {
            assertThat(wc.has("opcode")).isTrue();
        }
        for (Map.Entry<String, JsonNode> field : wc.properties()) {
            JsonNode value = field.getValue();
            Object wanted = switch (field.getKey()) {
                case "status", "opcode" -> value.asText();
                case "flags" -> Vectors.each(value).map(JsonNode::asText).collect(Collectors.toSet());
                case "wr_id" -> Long.toHexString(number(value));
                default -> word(value);
            };
            if (!ignored.contains(field.getKey())) {
                assertThat(fields).containsEntry(field.getKey(), wanted);
            }
        }
    }

    private static Map<String, Object> fields(Wc wc) {
        Set<String> flags = Stream.of(WcFlag.WC_FLAG_GRH, WcFlag.WC_FLAG_WITH_IMM, WcFlag.WC_FLAG_WITH_INV)
                .filter(flag -> (wc.getWcFlags() & flag.getNumber()) != 0)
                .map(Words::name)
                .collect(Collectors.toCollection(HashSet::new));
        if (wc.hasVlanId()) {
            flags.add("WITH_VLAN");
        }
        return ImmutableMap.<String, Object>builder()
                .put("wr_id", Long.toHexString(wc.getWrId()))
                .put("status", Words.name(wc.getStatus()))
                .put("opcode", Words.name(wc.getOpcode()).replace("FAST_REG_MR", "REG_MR"))
                .put("flags", flags)
                .put("qp_num", wc.getQpNum())
                .put("vendor_err", wc.getVendorErr())
                .put("byte_len", wc.getByteLen())
                .put("imm", wc.getImmData())
                .put("invalidated_rkey", wc.getInvalidatedRkey())
                .put("src_qp", wc.getSrcQp())
                .put("sl", wc.getSl())
                .put("slid", wc.getSlid())
                .put("pkey_index", wc.getPkeyIndex())
                .put("port_num", wc.getPortNum())
                .put("vlan_id", wc.hasVlanId() ? wc.getVlanId() : NO_VLAN)
                .put("network_hdr_type", wc.getNetworkHdrTypeValue() - NetworkHeader.NETWORK_HEADER_ROCE_V1_VALUE)
                .buildOrThrow();
    }
}
