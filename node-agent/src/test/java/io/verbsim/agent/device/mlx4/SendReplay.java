package io.verbsim.agent.device.mlx4;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.primitives.Bytes;
import com.google.common.primitives.Longs;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.Dumps;
import io.verbsim.agent.device.SendWqes;
import io.verbsim.agent.device.Vectors;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.agent.device.driver.WorkRequests;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.device.mlx4.format.QpLayout;
import io.verbsim.v1.QpCap;
import io.verbsim.v1.QpState;
import io.verbsim.v1.Refusal;
import io.verbsim.v1.RingEntry;
import io.verbsim.v1.RingRecord;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.WrFlag;
import io.verbsim.wire.AddressVector;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.Mac;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import java.util.zip.CRC32;

/** Replays the creation of a QP, and posts to its send queue. */
final class SendReplay {
    /** Where a fast-register WQE has the address of its page list. */
    private static final int PAGE_LIST_FIELD = 24;

    private final JsonNode recorded;
    private final JsonNode expect;
    private final RecordedCard card;
    private final Bench bench;
    private final Ring ring;
    private final boolean special;
    private final boolean datagram;
    private final List<JsonNode> chain;

    /** The WQEs that the adapter has taken and not completed. */
    private final Deque<Integer> outstanding = new ArrayDeque<>();

    private SendReplay(JsonNode recorded) {
        this.recorded = recorded;
        expect = recorded.get("expect");
        card = new RecordedCard(recorded).createCq(0).createQp();
        bench = card.bench;
        ring = card.profile.layout().send();
        special = card.profile.number() <= 1;
        datagram = recorded.at("/qp/type").asText().equals("UD");
        chain = Vectors.each(recorded.get("wrs")).toList();
        assertGeometry(card, recorded);
        JsonNode prior = recorded.path("prior");
        for (int left = prior.path("count").asInt(); left > 0; left--) {
            assertThat(post(List.of(prior.get("wr")))).isEmpty();
            take(prior.get("wr"));
            if (left > prior.get("outstanding").asInt()) {
                card.complete(true, outstanding.remove());
            }
        }
        card.doorbells.clear();
    }

    static void createQp(JsonNode recorded) {
        RecordedCard card = new RecordedCard(recorded).createCq(0);
        JsonNode expect = recorded.get("expect");
        Optional<Refusal> refusal = Bench.refusalOf(card::createQp);
        RecordedRequests.assertOutcome(refusal, expect);
        if (refusal.isEmpty()) {
            Ring ring = card.profile.layout().send();
            assertGeometry(card, recorded);
            ReceiveReplay.assertGeometry(card, expect.get("rq"));
            assertThat(card.hexAt(ring.address(), ring.stride()))
                    .isEqualTo(expect.get("first_slot").asText());
            assertCrc(card, expect);
            assertThat(card.qpAdapter.nextSend(new SendWqe())).isFalse();
        }
    }

    static void postSend(JsonNode recorded) {
        new SendReplay(recorded).adapterReadsTheRecordedBytes();
        Exclusions.skipIfBlueFlame(recorded);
        new SendReplay(recorded).driverWritesTheRecordedBytes();
    }

    private void driverWritesTheRecordedBytes() {
        RecordedRequests.assertOutcome(post(chain), expect);
        accepted().forEach(this::take);
        for (JsonNode wqe : expect.get("wqes")) {
            card.assertHolds(addressOf(wqe), wqe);
        }
        for (JsonNode stamp : expect.get("stamps")) {
            assertThat(card.hexAt(addressOf(stamp), 4))
                    .isEqualTo(stamp.get("hex").asText());
        }
        assertCrc(card, expect);
        assertDumped();
        List<String> doorbell =
                Stream.ofNullable(expect.get("doorbell").textValue()).toList();
        assertThat(special ? card.doorbells.stream().distinct().toList() : card.doorbells)
                .isEqualTo(doorbell);

        // The producer index shows in where the next WQE goes.
        outstanding.forEach(index -> card.complete(true, index));
        card.qp.postSend(List.of(card.emptySend().build()));
        assertThat(fetch().index).isEqualTo(expect.get("producer_index").asInt() & 0xffff);
    }

    private void assertDumped() {
        RingRecord dump = card.qp.dump(256).get(0);
        Iterator<JsonNode> requests = accepted().iterator();
        for (JsonNode wqe : expect.get("wqes")) {
            if ((Vectors.bytes(wqe.get("hex"))[3] & 0x1f) != 0) {
                RingEntry entry =
                        Dumps.assertShows(dump, ring.slotOf(wqe.get("index").asInt()), wqe);
                SendWr request = RecordedRequests.send(requests.next(), bench).build();
                if (!special && (!datagram || request.getOpcode().name().contains("SEND"))) {
                    Dumps.assertDecodes(entry, request);
                }
            }
        }
    }

    private void adapterReadsTheRecordedBytes() {
        Iterator<JsonNode> requests = accepted().iterator();
        expect.get("stamps").forEach(stamp -> bench.storeInRing(addressOf(stamp), Vectors.bytes(stamp.get("hex"))));
        expect.get("wqes").forEach(wqe -> bench.storeInRing(addressOf(wqe), Vectors.withGarbage(wqe)));
        for (JsonNode each : expect.get("wqes")) {
            ByteBuf bytes = Unpooled.wrappedBuffer(Vectors.bytes(each.get("hex")));
            if ((bytes.getInt(0) & 0x1f) != 0) {
                JsonNode wr = requests.next();
                if (wr.has("page_list_addr")) {
                    bench.storeInRing(Vectors.number(wr.get("page_list_addr")), pageList(wr));
                }
                SendWqe wqe = fetch();
                assertThat(wqe.index).isEqualTo(each.get("index").asInt() & 0xffff);
                assertDecoded(wqe, wr, bytes);
            }
        }
        assertThat(requests.hasNext()).isFalse();
        assertThat(card.qpAdapter.nextSend(new SendWqe())).isFalse();
    }

    private void assertDecoded(SendWqe wqe, JsonNode wr, ByteBuf bytes) {
        SendWr request = RecordedRequests.send(wr, bench).build();
        assertThat(wqe.opcode).isEqualTo(request.getOpcode());
        if (special) {
            assertPrebuilt(wqe, request, bytes);
            return;
        }
        if (datagram) {
            SendWqes.assertGoesTo(wqe, request, destination(wr.get("ah"), bytes));
        }
        boolean inline = !card.kernel() && (request.getSendFlags() & WrFlag.WR_FLAG_INLINE_VALUE) != 0;
        String name = wr.get("opcode").asText();
        boolean impossible = datagram
                ? !name.matches("SEND(_WITH_IMM)?")
                : (inline && name.matches(".*(READ|ATOMIC).*"))
                        || (name.equals("RDMA_READ") && request.getSgListCount() > 30);
        if (impossible) {
            assertThat(wqe.defect).isNotNull();
        } else {
            EmptySegments.assertCarries(
                    bench,
                    wqe,
                    request,
                    recorded.at("/qp/sq_sig_all").asBoolean(),
                    inline,
                    recorded.get("driver").asText().equals("kernel"));
        }
    }

    /** On Ethernet the MAC and the VLAN are as the real driver resolved them, and there are no LIDs. */
    private AddressVector destination(JsonNode ah, ByteBuf wqe) {
        AddressVector to = RecordedRequests.destination(ah);
        if (bench.port().linkLayer() == LinkLayer.ETHERNET) {
            to.lid = 0;
            to.sourcePathBits = 0;
            to.serviceLevel &= 7;
            to.vlan = (wqe.getByte(16) & 0x20) == 0 ? 0 : wqe.getShort(56) & 0xfff;
            to.mac = Mac.get(wqe, 58);
        }
        return to;
    }

    /** The data is the header, put together from its one or two inline pieces, and the payload. */
    private void assertPrebuilt(SendWqe wqe, SendWr request, ByteBuf bytes) {
        int first = bytes.getUnsignedShort(18);
        int second = first == 44 && bytes.getByte(64) < 0 ? bytes.getUnsignedShort(66) : 0;
        assertThat(wqe.defect).isNull();
        assertThat(wqe.prebuilt).isTrue();
        assertThat(wqe.signaled).isEqualTo((bytes.getByte(11) & 0xc) != 0);
        assertThat(bench.inlineBytes(wqe.data))
                .isEqualTo(Bytes.concat(
                        ByteBufUtil.getBytes(bytes, 20, first),
                        ByteBufUtil.getBytes(bytes, Math.min(68, bytes.capacity()), second)));
        assertThat(wqe.data.isInline(0)).isTrue();
        assertThat(Bench.sges(wqe.data)).isEqualTo(Bench.nonEmpty(request.getSgListList()));
    }

    /** The kernel gives each request of QP 1 a P_Key index, which for us is an attribute of the QP. */
    private Optional<Refusal> post(List<JsonNode> wrs) {
        if (!special) {
            return Bench.refusalOf(
                    () -> card.qp.postSend(wrs.stream().map(this::request).toList()));
        }
        return Bench.refusalOf(() -> WorkRequests.postEach(wrs, wr -> {
            int pkeyIndex = card.profile.number() == 1 ? wr.path("pkey_index").asInt() : 0;
            card.modify(QpState.QP_STATE_RTS, QpState.QP_STATE_RTS, pkeyIndex);
            card.qp.postSend(List.of(request(wr)));
        }));
    }

    private SendWr request(JsonNode wr) {
        SendWr.Builder request = RecordedRequests.send(wr, bench);
        return (wr.has("ah") ? request.setAh(card.addressHandle(wr.get("ah"))) : request).build();
    }

    /** Has the adapter take the WQE of a request. A page list is checked, and its address changed to the recorded. */
    private void take(JsonNode wr) {
        int index = fetch().index;
        outstanding.add(index);
        if (wr.has("page_list_addr")) {
            long field = ring.addressOf(index) + PAGE_LIST_FIELD;
            long address = Longs.fromByteArray(bench.ringBytes(field, Long.BYTES));
            assertThat(address % 64).isZero();
            assertThat(bench.ringBytes(address, pageList(wr).length)).isEqualTo(pageList(wr));
            bench.storeInRing(field, Longs.toByteArray(Vectors.number(wr.get("page_list_addr"))));
        }
    }

    /** A recording has the bytes of one list, which tell a request's own only if there is no other. */
    private byte[] pageList(JsonNode wr) {
        if (expect.has("page_list")
                && RecordedRequests.all(recorded)
                                .filter(each -> each.has("pages"))
                                .count()
                        == 1) {
            return Vectors.bytes(expect.get("page_list"));
        }
        return Bytes.concat(Vectors.each(wr.get("pages"))
                .map(page -> Longs.toByteArray(Vectors.number(page) | 1))
                .toArray(byte[][]::new));
    }

    private List<JsonNode> accepted() {
        return chain.subList(0, expect.path("bad_wr").asInt(chain.size()));
    }

    private SendWqe fetch() {
        SendWqe wqe = new SendWqe();
        assertThat(card.qpAdapter.nextSend(wqe)).as("the adapter finds a WQE").isTrue();
        return wqe;
    }

    private long addressOf(JsonNode entry) {
        return ring.address() + entry.get("offset").asInt();
    }

    private static void assertGeometry(RecordedCard card, JsonNode recorded) {
        JsonNode expected = RecordedCard.grantedSq(recorded);
        int excess = RecordedCard.overgrants(recorded) ? 16 : 0;
        QpLayout layout = card.profile.layout();
        QpCap granted = card.qp.layout().granted();
        Map.of(
                        "wqe_cnt", layout.send().slots(),
                        "stride", layout.send().stride(),
                        "spare", card.profile.sq().spare(),
                        "slots_per_wr", card.profile.sq().slotsPerWr(),
                        "max_post", granted.getMaxSendWr(),
                        "max_sge", granted.getMaxSendSge() + excess / 16,
                        "max_inline", granted.getMaxInlineData() + excess,
                        "offset", (int) (layout.send().address() - layout.address()))
                .forEach((field, ours) ->
                        assertThat(ours).as(field).isEqualTo(expected.get(field).asInt()));
    }

    private static void assertCrc(RecordedCard card, JsonNode expect) {
        if (expect.has("ring_crc32")) {
            Ring ring = card.profile.layout().send();
            CRC32 crc = new CRC32();
            crc.update(card.bench.ringBytes(ring.address(), ring.slots() * ring.stride()));
            assertThat(crc.getValue()).as("ring_crc32").isEqualTo(Vectors.number(expect.get("ring_crc32")));
        }
    }
}
