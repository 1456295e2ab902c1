package io.verbsim.agent.device.cxgb3;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.netty.buffer.ByteBufUtil;
import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.Devices;
import io.verbsim.agent.device.Vectors;
import io.verbsim.agent.device.adapter.IwarpQp;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.agent.device.cxgb3.adapter.CardMemory;
import io.verbsim.agent.device.cxgb3.adapter.KeyMirror;
import io.verbsim.agent.device.cxgb3.adapter.QpStates;
import io.verbsim.agent.device.cxgb3.format.CqEntry;
import io.verbsim.agent.device.cxgb3.format.Cxgb3Limits;
import io.verbsim.agent.device.cxgb3.format.QpLayout;
import io.verbsim.agent.device.cxgb3.format.WqeBuffer;
import io.verbsim.agent.device.driver.Driver;
import io.verbsim.agent.device.driver.DriverCq;
import io.verbsim.agent.device.dump.EntryDump;
import io.verbsim.agent.device.format.QpSpec;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.QpCap;
import io.verbsim.v1.QpState;
import io.verbsim.v1.QpType;
import io.verbsim.v1.WrOpcode;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The steps of a recording that are off the data path: states, messages, keys and sizes. */
final class ControlReplay {
    private static final Map<String, QpState> STATES = Map.of(
            "IDLE", QpState.QP_STATE_INIT,
            "RTS", QpState.QP_STATE_RTS,
            "CLOSING", QpState.QP_STATE_SQD,
            "TERMINATE", QpState.QP_STATE_SQE,
            "ERROR", QpState.QP_STATE_ERR);

    private ControlReplay() {}

    static void change(RecordedCard card, JsonNode step) {
        JsonNode expect = step.get("expect");
        card.clearLogs();
        RecordedCard.assertOutcome(Bench.refusalOf(() -> act(card, step)), expect);

        if (expect.has("state")) {
            assertThat(card.adapter.iwarp().state())
                    .isEqualTo(STATES.get(expect.get("state").asText()));
        }
        assertThat(card.stream.events).map(Words::name).isEqualTo(listOf(expect.path("event")));
        assertThat(card.stream.disconnects).isEqualTo(listOf(expect.path("disconnect")));
        assertFlag(card, expect.path("wq_in_err"), card.profile.layout().ring().address() + 104);
        assertFlag(card, expect.path("cq_in_err"), card.cqLayout.ring().end());
        assertMessage(card, expect);
        if (expect.hasNonNull("terminate")) {
            byte[] message = Vectors.bytes(expect.at("/terminate/hex"));
            assertThat(card.stream.terminates)
                    .containsExactly((message[32] >> 4) + "/" + (message[32] & 0xf) + "/" + message[33]);
        }
        SendWqe opening = new SendWqe();
        if (card.adapter.iwarp().lastMessage != null
                && card.adapter.iwarp().lastMessage.header.opcode() == 0x16) {
            assertThat(card.adapter.nextSend(opening)).isTrue();
            assertThat(opening.defect).isNull();
            assertThat(opening.opcode).isEqualTo(WrOpcode.WR_OPCODE_RDMA_READ);
            assertThat(new long[] {
                        opening.rkey, opening.remoteAddress, opening.invalidateKey, opening.data.totalLength()
                    })
                    .containsExactly(1, 1, 1, 0);
        }
    }

    static void register(RecordedCard card, JsonNode step) {
        JsonNode expect = step.get("expect");
        int stag = step.get("stag_index").asInt() << 8 | new KeyMirror(card.stags).newTag(0);
        int pbl = card.nextPbl;
        long[] pages =
                Vectors.each(step.path("pages")).mapToLong(Vectors::number).toArray();
        switch (step.get("do").asText()) {
            case "alloc_mw" -> card.stags.defineWindow(stag, card.pd, true);
            case "alloc_fast_reg_mr" ->
                card.stags.defineRegion(stag, card.pd, step.get("max_pages").asInt(), true);
            default -> {
                card.stags.defineRegion(stag, card.pd, pages.length, false);

                card.stags.mapRegion(
                        stag,
                        RecordedCard.access(step.get("access")),
                        step.get("page_shift").asInt(),
                        Vectors.number(step.get("iova")),
                        Vectors.number(step.get("length")),
                        pages);
                RecordedCard.assertBytes(
                        ByteBufUtil.getBytes(EntryDump.read(card.memory, CardMemory.PBLS + 8L * pbl, 8 * pages.length)),
                        expect.get("pbl"));
            }
        }
        assertThat(stag).isEqualTo(Vectors.word(expect.get("stag")));
        RecordedCard.assertBytes(
                ByteBufUtil.getBytes(EntryDump.read(card.memory, 32L * (stag >>> 8), 32)), expect.get("tpt"));
    }

    static void createQp(RecordedCard card, JsonNode step) {
        JsonNode expect = step.get("expect");
        Driver device = Devices.create(Cxgb3Limits.NAME, () -> 0).driver();
        DriverCq cq = device.createCq(card.bench, 1, step.get("cqe").asInt());
        QpCap asked = QpCap.newBuilder()
                .setMaxSendWr(Vectors.word(step.get("max_send_wr")))
                .setMaxRecvWr(Vectors.word(step.get("max_recv_wr")))
                .setMaxInlineData(Vectors.word(step.get("max_inline_data")))
                .build();
        QpSpec spec = new QpSpec(
                32,
                QpType.valueOf("QP_TYPE_" + step.get("qp_type").asText()),
                card.pd,
                asked,
                false,
                Rig.operations(card.kernel),
                false);
        RecordedCard.assertOutcome(
                Bench.refusalOf(() -> {
                    QpLayout layout = (QpLayout) device.createQp(card.bench, spec, new Driver.Attached(cq, cq, null))
                            .layout();
                    QpCap granted = layout.granted();
                    RecordedCard.assertCounter(expect, "wq_slots", layout.ring().slots());
                    RecordedCard.assertCounter(
                            expect, "sq_size", layout.sendTable().slots());
                    RecordedCard.assertCounter(
                            expect, "rq_size", layout.receiveTable().slots());
                    RecordedCard.assertCounter(expect, "cq_size", cq.layout().capacity());
                    RecordedCard.assertCounter(expect, "max_send_wr", granted.getMaxSendWr());
                    RecordedCard.assertCounter(expect, "max_recv_wr", granted.getMaxRecvWr());
                    RecordedCard.assertCounter(expect, "max_inline_data", granted.getMaxInlineData());
                }),
                expect);
    }

    private static void act(RecordedCard card, JsonNode step) {
        QpStates states = card.adapter.iwarp();
        switch (step.get("do").asText()) {
            case "modify_qp" ->
                states.modify(QpState.valueOf("QP_STATE_" + step.get("state").asText()));
            case "connect" -> states.connect(settings(card, step), card.stream);
            case "rtr_read" -> states.sendOpeningRead();
            default -> {
                CqEntry entry = new CqEntry();
                entry.bytes.setBytes(0, Vectors.bytes(step.get("hex")));
                states.onMessage(entry);
            }
        }
    }

    private static IwarpQp.Settings settings(RecordedCard card, JsonNode step) {
        return new IwarpQp.Settings(
                card.tid,
                step.get("channel").asInt(),
                step.get("initiator").asBoolean(),
                Vectors.word(step.get("ord")),
                Vectors.word(step.get("ird")),
                step.get("emss").asInt(),
                Vectors.word(step.get("irs")),
                step.get("crc").asBoolean(),
                step.get("rx_markers").asBoolean(),
                step.get("tx_markers").asBoolean(),
                step.get("peer2peer").asBoolean());
    }

    /** A step is recorded with at most one message. */
    private static void assertMessage(RecordedCard card, JsonNode expect) {
        Optional<JsonNode> recorded = Stream.of("terminate", "init", "wr")
                .filter(expect::hasNonNull)
                .map(expect::get)
                .findAny();
        QpStates states = card.adapter.iwarp();
        WqeBuffer sent = expect.hasNonNull("init") ? states.init : states.lastMessage;
        assertThat(states.lastMessage == null).isEqualTo(recorded.isEmpty());
        recorded.ifPresent(message -> {
            int length = Vectors.bytes(message.get("hex")).length;
            RecordedCard.assertBytes(ByteBufUtil.getBytes(sent.bytes, 0, length), message);
        });
    }

    private static void assertFlag(RecordedCard card, JsonNode recorded, long address) {
        if (recorded.isBoolean()) {
            assertThat(card.bench.ringBytes(address, 4)).containsExactly(recorded.asBoolean() ? 1 : 0, 0, 0, 0);
        }
    }

    private static List<String> listOf(JsonNode text) {
        return text.isTextual() ? List.of(text.asText()) : List.of();
    }
}
