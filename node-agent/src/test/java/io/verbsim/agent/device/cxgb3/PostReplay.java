package io.verbsim.agent.device.cxgb3;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.Dumps;
import io.verbsim.agent.device.SendWqes;
import io.verbsim.agent.device.Vectors;
import io.verbsim.agent.device.adapter.RecvWqe;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.memory.Access;
import io.verbsim.v1.BindMw;
import io.verbsim.v1.FastReg;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.Refusal;
import io.verbsim.v1.RingEntry;
import io.verbsim.v1.RingRecord;
import io.verbsim.v1.ScatterGather;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.WrFlag;
import io.verbsim.v1.WrOpcode;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;

/** The steps of a recording that post. */
final class PostReplay {
    private static final int SLOT = 128;

    private PostReplay() {}

    static void send(RecordedCard card, JsonNode step) {
        List<SendWr> chain =
                Vectors.each(step.get("wrs")).map(each -> request(card, each)).toList();
        SendWqe wqe = new SendWqe();
        int first = card.driver.sends.requests.posted();
        int posted = post(card, step.get("expect"), chain.size(), () -> card.driver.postSend(chain));
        for (int index = 0; index < posted; index++) {
            assertThat(card.adapter.nextSend(wqe)).isTrue();
            assertThat(wqe.index).isEqualTo(first + index);
            assertReadsBack(card, wqe, chain.get(index));
        }
        assertThat(card.adapter.nextSend(wqe)).isFalse();
        Iterator<SendWr> requests = chain.iterator();
        for (RingEntry entry : assertDumped(card, step.get("expect"))) {
            if (!entry.getSummary().endsWith("continued")) {
                Dumps.assertDecodes(entry, requests.next());
            }
        }
    }

    static void receive(RecordedCard card, JsonNode step) {
        List<RecvWr> chain = Vectors.each(step.get("wrs"))
                .map(each -> RecvWr.newBuilder()
                        .setWrId(Vectors.number(each.get("wr_id")))
                        .addAllSgList(sges(card, each))
                        .build())
                .toList();
        RecvWqe wqe = new RecvWqe();
        int posted = post(card, step.get("expect"), chain.size(), () -> card.driver.postRecv(chain));
        for (RecvWr request : chain.subList(0, posted)) {
            assertThat(card.adapter.nextRecv(wqe)).isTrue();
            assertThat(Bench.sges(wqe.data)).isEqualTo(Bench.nonEmpty(request.getSgListList()));
        }
        assertThat(card.adapter.nextRecv(wqe)).isFalse();
        assertThat(assertDumped(card, step.get("expect")))
                .allMatch(entry -> entry.getSummary().equals("RECV"));
    }

    private static List<RingEntry> assertDumped(RecordedCard card, JsonNode expect) {
        RingRecord dump = card.driver.dump(expect.path("slots").size()).get(0);
        return Vectors.each(expect.path("slots"))
                .map(slot -> Dumps.assertShows(dump, slot.get("index").asInt(), slot))
                .toList();
    }

    /** Checks what the driver wrote, has the adapter fetch the recorded bytes, and returns how many were posted. */
    private static int post(RecordedCard card, JsonNode expect, int length, Runnable call) {
        Ring ring = card.profile.layout().ring();
        byte[] untouched = card.bench.ringBytes(ring.address(), ring.slots() * SLOT);
        card.clearLogs();
        Optional<Refusal> refusal = Bench.refusalOf(call);
        byte[] ours = card.bench.ringBytes(ring.address(), untouched.length);

        RecordedCard.assertOutcome(refusal, expect);
        RecordedCard.assertCounter(expect, "wptr", card.driver.ring.next());
        RecordedCard.assertCounter(expect, "sq_wptr", card.driver.sends.requests.posted());
        RecordedCard.assertCounter(expect, "rq_wptr", card.driver.receives.requests.posted());
        if (expect.has("doorbell")) {
            assertThat(card.doorbells)
                    .isEqualTo(
                            expect.get("doorbell").isNull()
                                    ? List.of()
                                    : List.of(Integer.toUnsignedLong(Vectors.word(expect.get("doorbell")))));
        }
        for (JsonNode slot : expect.path("slots")) {
            int at = slot.get("index").asInt() * SLOT;
            RecordedCard.assertBytes(Arrays.copyOfRange(ours, at, at + SLOT), slot);
            System.arraycopy(ours, at, untouched, at, SLOT);
            card.bench.storeInRing(ring.address() + at, Vectors.withGarbage(slot));
        }
        if (expect.has("slots")) {
            assertThat(ours).as("the other slots").isEqualTo(untouched);
        }

        card.doorbells.forEach(card.adapter::onDoorbell);
        // The garbage may have hit a user QP's error flag.
        card.bench.storeInRing(ring.address(), ours);
        return refusal.map(Refusal::getBadIndex).orElse(length);
    }

    private static void assertReadsBack(RecordedCard card, SendWqe wqe, SendWr request) {
        SendWr.Builder expected =
                request.toBuilder().setSendFlags(request.getSendFlags() & keptFlags(card, request.getOpcode()));
        boolean read = request.getOpcode().name().contains("READ");
        if (read && wqe.data.totalLength() == 0 && (!card.kernel || request.getSgListCount() == 0)) {
            expected.setRkey(2 << 24).setRemoteAddr(2L << 56);
        } else if (read) {
            assertThat(wqe.invalidateKey).isEqualTo(request.getSgList(0).getLkey());
        }
        expected.getBindMwBuilder().setAccess(request.getBindMw().getAccess() & ~Access.REMOTE_ATOMIC);
        expected.getFastRegBuilder().setAccess(request.getFastReg().getAccess() & ~Access.REMOTE_ATOMIC);
        SendWqes.assertCarries(
                card.bench,
                wqe,
                expected.build(),
                read ? card.adapter.iwarp().isConnected() : card.profile.spec().signalAll(),
                !card.kernel);
    }

    /** The flags that the real drivers put into the WQE of each operation. */
    private static int keptFlags(RecordedCard card, WrOpcode opcode) {
        return switch (opcode) {
            case WR_OPCODE_RDMA_READ, WR_OPCODE_RDMA_READ_WITH_INV -> 0;
            case WR_OPCODE_BIND_MW -> WrFlag.WR_FLAG_SIGNALED_VALUE;
            case WR_OPCODE_FAST_REG_MR -> ~WrFlag.WR_FLAG_FENCE_VALUE;
            case WR_OPCODE_RDMA_WRITE -> card.kernel ? ~WrFlag.WR_FLAG_FENCE_VALUE : ~0;
            default -> ~0;
        };
    }

    private static SendWr request(RecordedCard card, JsonNode recorded) {
        int rkey = Vectors.word(recorded.path("rkey"));
        long length = Vectors.number(recorded.path("length"));
        int access = RecordedCard.access(recorded.path("access"));
        return SendWr.newBuilder()
                .setWrId(Vectors.number(recorded.get("wr_id")))
                .setOpcode(
                        WrOpcode.valueOf("WR_OPCODE_" + recorded.get("opcode").asText()))
                .setSendFlags(Vectors.flags(
                        recorded.path("flags"),
                        name -> WrFlag.valueOf("WR_FLAG_" + name).getNumber()))
                .addAllSgList(sges(card, recorded))
                .setRemoteAddr(Vectors.number(recorded.path("remote_addr")))
                .setRkey(rkey)
                .setImmData(Vectors.word(recorded.path("imm")))
                .setInvalidateRkey(Vectors.word(recorded.path("invalidate_rkey")))
                .setFastReg(FastReg.newBuilder()
                        .setKey(rkey)
                        .setIova(Vectors.number(recorded.path("iova")))
                        .setLength(length)
                        .setPageShift(recorded.path("page_shift").asInt())
                        .setAccess(access)
                        .addAllPages(Vectors.each(recorded.path("pages"))
                                .map(Vectors::number)
                                .toList()))
                .setBindMw(BindMw.newBuilder()
                        .setRkey(rkey)
                        .setLkey(Vectors.word(recorded.path("mr_lkey")))
                        .setAddr(Vectors.number(recorded.path("addr")))
                        .setLength(length)
                        .setAccess(access))
                .build();
    }

    private static List<ScatterGather> sges(RecordedCard card, JsonNode request) {
        return Vectors.each(request.path("sg_list"))
                .map(sge -> {
                    long address = Vectors.number(sge.path("addr"));
                    if (sge.has("data")) {
                        byte[] data = Vectors.bytes(sge.get("data"));
                        address = card.bench.rings().allocate(data.length);
                        card.bench.storeInBuffer(address, data);
                    }
                    return Bench.sge(address, Vectors.word(sge.get("length")), Vectors.word(sge.path("lkey")));
                })
                .toList();
    }
}
