package io.verbsim.agent.device.mlx4;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.Vectors;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.Wc;
import io.verbsim.v1.WcFlag;
import io.verbsim.v1.WcOpcode;
import io.verbsim.v1.WcStatus;
import io.verbsim.v1.WrOpcode;
import java.util.List;
import java.util.Map;

/** Replays the polling and the arming of a CQ. */
final class CompletionReplay {
    private static final List<String> QUEUES = List.of("sq", "rq", "srq");
    private static final int IP_CSUM_OK = 4;

    /** The operation behind each opcode of a send CQE. */
    private static final Map<Integer, WrOpcode> SEND_OPCODES = Map.ofEntries(
            Map.entry(0x01, WrOpcode.WR_OPCODE_SEND_WITH_INV),
            Map.entry(0x08, WrOpcode.WR_OPCODE_RDMA_WRITE),
            Map.entry(0x09, WrOpcode.WR_OPCODE_RDMA_WRITE_WITH_IMM),
            Map.entry(0x0a, WrOpcode.WR_OPCODE_SEND),
            Map.entry(0x0b, WrOpcode.WR_OPCODE_SEND_WITH_IMM),
            Map.entry(0x10, WrOpcode.WR_OPCODE_RDMA_READ),
            Map.entry(0x11, WrOpcode.WR_OPCODE_ATOMIC_CMP_AND_SWP),
            Map.entry(0x12, WrOpcode.WR_OPCODE_ATOMIC_FETCH_AND_ADD),
            Map.entry(0x14, WrOpcode.WR_OPCODE_MASKED_ATOMIC_CMP_AND_SWP),
            Map.entry(0x15, WrOpcode.WR_OPCODE_MASKED_ATOMIC_FETCH_AND_ADD),
            Map.entry(0x18, WrOpcode.WR_OPCODE_BIND_MW),
            Map.entry(0x19, WrOpcode.WR_OPCODE_FAST_REG_MR),
            Map.entry(0x1b, WrOpcode.WR_OPCODE_LOCAL_INV));

    private final JsonNode recorded;
    private final JsonNode expect;
    private final JsonNode wc;
    private final RecordedCard card;
    private final SendWr.Builder emptySend;
    private final long address;

    /** The recorded entry, or of a 64-byte one its second half. */
    private final ByteBuf fields;

    /** How many requests each queue has taken. A wr_id is the queue's place in QUEUES, and then that count. */
    private final int[] posted = new int[QUEUES.size()];

    /** Brings the queues to the recorded tails, which count only modulo 65536, and then fills them. */
    private CompletionReplay(JsonNode recorded) {
        this.recorded = recorded;
        expect = recorded.get("expect");
        wc = expect.path("wc");
        int sendTail = recorded.at("/sq/tail").asInt() & 0xffff;
        int recvTail = recorded.at("/rq/tail").asInt() & 0xffff;
        int index = recorded.at("/cq/consumer_index").asInt();
        card = new RecordedCard(recorded).createCq(index - sendTail - recvTail).createQp();
        emptySend = card.emptySend();
        address = card.cqLayout.ring().addressOf(index);
        byte[] entry = Vectors.bytes(recorded.get("hex"));
        fields = Unpooled.wrappedBuffer(entry, entry.length - 32, 32);
        for (int done = 0; done < sendTail + recvTail; done++) {
            assertThat(post(done < sendTail ? 0 : 1)).isTrue();
            card.complete(done < sendTail, done);
        }
        fill(0);
        fill(card.srq == null ? 1 : 2);
    }

    static void pollCq(JsonNode recorded) {
        CompletionReplay replay = new CompletionReplay(recorded);
        replay.adapterWritesTheRecordedBytes();
        replay.driverReadsTheRecordedBytes();
    }

    static void armCq(JsonNode recorded) {
        int events = recorded.at("/cq/events").asInt();
        boolean solicitedOnly = recorded.get("solicited_only").asBoolean();
        RecordedCard card = new RecordedCard(recorded)
                .createCq(recorded.at("/cq/consumer_index").asInt() - events)
                .createQp();
        Cqe receive = Bench.cqe(card.profile.number(), false, 0);
        for (int event = 0; event < events; event++) {
            card.qp.postRecv(List.of(RecvWr.getDefaultInstance()));
            card.cq.arm(false);
            assertThat(card.cqAdapter.write(receive)).isTrue();
            card.cq.onEvent();
            Bench.poll(card.cq);
        }
        card.doorbells.clear();

        card.cq.arm(solicitedOnly);
        assertThat(card.hexAt(card.cqLayout.armRecord(), 4))
                .isEqualTo(recorded.at("/expect/arm_record").asText());
        assertThat(card.doorbells)
                .containsExactly(recorded.at("/expect/doorbell").asText());

        // The adapter has seen no doorbell, so the record alone arms it, and for one event.
        assertThat(card.cqAdapter.write(receive)).isEqualTo(!solicitedOnly);
        receive.solicited = true;
        assertThat(card.cqAdapter.write(receive)).isEqualTo(solicitedOnly);
    }

    private void adapterWritesTheRecordedBytes() {
        int size = card.cqLayout.ring().stride();
        if (wc.isMissingNode()) {
            // No adapter writes such an entry, but its owner bit is ours exactly if the real driver took it.
            card.cqAdapter.write(Bench.cqe(card.profile.number(), true, 0));
            boolean sameOwner = (card.bench.ringBytes(address, size)[size - 1] ^ fields.getByte(31)) >= 0;
            assertThat(sameOwner).isEqualTo(expect.get("ret").asInt() != 0);
            return;
        }
        card.cqAdapter.write(outcome());
        Vectors.assertMatches(card.bench.ringBytes(address, size), Vectors.bytes(recorded.get("hex")), maskOfOutcome());
    }

    private void driverReadsTheRecordedBytes() {
        card.bench.storeInRing(address, Vectors.bytes(recorded.get("hex")));
        Wc.Builder completion = Wc.newBuilder();
        boolean found = card.cq.peek(completion);
        assertThat(found).isEqualTo(expect.get("ret").asInt() == 1);
        if (found) {
            card.cq.consume(1);
            String queue = QUEUES.get((int) (completion.getWrId() >>> 32));
            assertThat(queue).isEqualTo(wc.get("queue").asText());
            assertThat((int) completion.getWrId()
                            % recorded.at("/" + queue + "/wqe_cnt").asInt())
                    .isEqualTo(wc.get("slot").asInt());
            // The recorded drivers do not report the VLAN.
            assertThat(completion.clearWrId().clearVlanId().build()).isEqualTo(completion());
        }
        assertThat(card.hexAt(card.cqLayout.record(), 4))
                .isEqualTo(expect.get("ci_record").asText());
        // A tail has moved by as many requests as its full queue now takes.
        assertThat(fill(0))
                .isEqualTo(
                        expect.get("sq_tail").asInt() - recorded.at("/sq/tail").asInt());
        assertThat(fill(1))
                .isEqualTo(
                        expect.get("rq_tail").asInt() - recorded.at("/rq/tail").asInt());
        if (expect.has("srq_tail")) {
            assertThat(card.srq.tail()).isEqualTo(expect.get("srq_tail").asInt());
        }
    }

    private Wc completion() {
        return Wc.newBuilder()
                .setStatus(WcStatus.valueOf("WC_STATUS_" + wc.get("status").asText()))
                .setOpcode(WcOpcode.valueOf("WC_OPCODE_" + wc.path("opcode").asText("SEND")))
                .setQpNum(wc.get("qp_num").asInt())
                .setByteLen(wc.path("byte_len").asInt())
                .setWcFlags(Vectors.flags(
                        wc.path("flags"),
                        name -> name.equals("IP_CSUM_OK")
                                ? IP_CSUM_OK
                                : WcFlag.valueOf("WC_FLAG_" + name).getNumber()))
                .setImmData(Vectors.word(wc.path("imm")))
                .setInvalidatedRkey(Vectors.word(wc.path("invalidated_rkey")))
                .setVendorErr(wc.path("vendor_err").asInt())
                .setSrcQp(wc.path("src_qp").asInt())
                .setPkeyIndex(wc.path("pkey_index").asInt())
                .setSlid(wc.path("slid").asInt())
                .setSl(wc.path("sl").asInt())
                .setDlidPathBits(wc.path("dlid_path_bits").asInt())
                .build();
    }

    /** What a transport would report. A completion does not tell the send opcode or the VLAN, so the entry does. */
    private Cqe outcome() {
        Wc completion = completion();
        boolean send = wc.get("queue").asText().equals("sq");
        Cqe cqe = Bench.cqe(
                completion.getQpNum(),
                send,
                send ? expect.get("sq_tail").asInt() - 1 : wc.get("slot").asInt());
        cqe.status = completion.getStatus();
        cqe.byteLength = completion.getByteLen();
        if (send) {
            cqe.opcode = SEND_OPCODES.getOrDefault(fields.getByte(31) & 0x1f, WrOpcode.WR_OPCODE_SEND);
            return cqe;
        }
        if (completion.getOpcode() == WcOpcode.WC_OPCODE_RECV_RDMA_WITH_IMM) {
            cqe.opcode = WrOpcode.WR_OPCODE_RDMA_WRITE_WITH_IMM;
        } else if (wc.has("imm")) {
            cqe.opcode = WrOpcode.WR_OPCODE_SEND_WITH_IMM;
        } else if (wc.has("invalidated_rkey")) {
            cqe.opcode = WrOpcode.WR_OPCODE_SEND_WITH_INV;
        }
        cqe.immediateOrKey = completion.getImmData() | completion.getInvalidatedRkey();
        cqe.datagram = true;
        cqe.hasGrh = (completion.getWcFlags() & WcFlag.WC_FLAG_GRH_VALUE) != 0;
        cqe.sourceQp = completion.getSrcQp();
        cqe.sourceLid = completion.getSlid();
        cqe.serviceLevel = completion.getSl();
        cqe.pkeyIndex = completion.getPkeyIndex();
        cqe.destinationPathBits = completion.getDlidPathBits();
        cqe.vlan = fields.getShort(12) & 0xfff;
        return cqe;
    }

    /** The entries were made up as input for the real drivers, so parts of them follow from no outcome. */
    private byte[] maskOfOutcome() {
        byte[] mask = Vectors.bytes(recorded.get("mask"));
        ByteBuf view = Unpooled.wrappedBuffer(mask, mask.length - 32, 32);
        String status = wc.get("status").asText();
        // The checksum status and the vendor's error code.
        view.setInt(16, 0).setByte(26, 0);
        if (status.equals("GENERAL_ERR")) {
            view.setByte(27, 0);
        }
        if (status.equals("SUCCESS")
                && wc.get("queue").asText().equals("sq")
                && !SEND_OPCODES.containsKey(fields.getByte(31) & 0x1f)) {
            view.setByte(31, 0xc0);
        }
        if (!wc.has("imm") && !wc.has("invalidated_rkey")) {
            view.setByte(7, view.getByte(7) & 0x7f);
        }
        return mask;
    }

    private int fill(int queue) {
        int count = 0;
        while (post(queue)) {
            count++;
        }
        return count;
    }

    private boolean post(int queue) {
        long wrId = (long) queue << 32 | posted[queue];
        List<RecvWr> receive = List.of(RecvWr.newBuilder().setWrId(wrId).build());
        Runnable post = switch (queue) {
            case 0 -> () -> card.qp.postSend(List.of(emptySend.setWrId(wrId).build()));
            case 1 -> () -> card.qp.postRecv(receive);
            default -> () -> card.srq.postRecv(receive);
        };
        boolean accepted = Bench.refusalOf(post).isEmpty();
        posted[queue] += accepted ? 1 : 0;
        return accepted;
    }
}
