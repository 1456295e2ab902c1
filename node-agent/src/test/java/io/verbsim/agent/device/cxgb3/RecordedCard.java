package io.verbsim.agent.device.cxgb3;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.SparseMemory;
import io.verbsim.agent.device.Vectors;
import io.verbsim.agent.device.adapter.RecvWqe;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.agent.device.cxgb3.adapter.Cxgb3Adapter;
import io.verbsim.agent.device.cxgb3.adapter.Cxgb3AdapterQp;
import io.verbsim.agent.device.cxgb3.adapter.Stags;
import io.verbsim.agent.device.cxgb3.adapter.WqeReader;
import io.verbsim.agent.device.cxgb3.driver.Cxgb3DriverCq;
import io.verbsim.agent.device.cxgb3.driver.Cxgb3DriverQp;
import io.verbsim.agent.device.cxgb3.driver.QpProfile;
import io.verbsim.agent.device.cxgb3.driver.Regions;
import io.verbsim.agent.device.cxgb3.format.CqLayout;
import io.verbsim.agent.device.cxgb3.format.Doorbell;
import io.verbsim.agent.device.cxgb3.format.PblSpace;
import io.verbsim.agent.device.cxgb3.format.QpLayout;
import io.verbsim.agent.device.cxgb3.format.QpStatus;
import io.verbsim.agent.device.cxgb3.format.WqeBuffer;
import io.verbsim.agent.device.cxgb3.format.WqeHeader;
import io.verbsim.agent.device.format.QpSpec;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.memory.Access;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.AccessFlag;
import io.verbsim.v1.QpCap;
import io.verbsim.v1.QpState;
import io.verbsim.v1.QpType;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.Refusal;
import io.verbsim.v1.SendWr;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;

/** A QP and its CQ as a recording found them. The QP doorbells are noted, and reach the adapter later. */
final class RecordedCard implements PblSpace {
    private static final int PBL_STEP = 32;

    final Bench bench = new Bench(new SparseMemory(), new SparseMemory(), Bench.INFINIBAND);
    final AddressSpace memory = new Cxgb3Adapter().memory();
    final Stags stags = new Stags(memory, this);
    final StreamLog stream = new StreamLog();
    final List<Long> doorbells = new ArrayList<>();
    final List<Integer> freedPbls = new ArrayList<>();
    final boolean kernel;
    final int pd;
    final int tid;
    final CqLayout cqLayout;
    final Cxgb3DriverCq cq;
    final QpProfile profile;
    final Cxgb3DriverQp driver;
    final Cxgb3AdapterQp adapter;

    int nextPbl;

    RecordedCard(JsonNode recorded) {
        JsonNode queue = recorded.path("queue");
        kernel = recorded.get("driver").asText().equals("kernel");
        pd = recorded.path("pdid").asInt();
        tid = queue.path("tid").asInt();
        recorded.path("mrs").forEach(this::addRegion);
        nextPbl = recorded.path("next_pbl_index").isNull()
                ? NONE
                : recorded.path("next_pbl_index").asInt();

        cqLayout = CqLayout.allocate(
                bench.rings(), queue.path("cqid").asInt(), queue.path("cq_size").asInt());
        int firstCqe = Vectors.word(queue.path("cq_rptr"));
        cq = new Cxgb3DriverCq(bench, cqLayout, firstCqe, () -> 0);
        forPreviousLap(
                cqLayout.ring(),
                firstCqe,
                (address, generation) -> bench.rings().writeInt(address, generation << 10));

        QpLayout layout = layout(queue);
        // The kernel driver has no sq_sig_all, so a recording of it is never of a QP that has it.
        boolean signalAll = !kernel && queue.path("sq_sig_all").asBoolean();
        QpSpec spec = new QpSpec(
                layout.number(),
                QpType.QP_TYPE_RC,
                pd,
                QpCap.getDefaultInstance(),
                signalAll,
                Rig.operations(kernel),
                false);
        adapter = new Cxgb3AdapterQp(bench.rings(), layout, new WqeReader(memory));
        profile = new QpProfile(
                bench, spec, new QpStatus(bench.rings(), layout), cq, cq, new Regions(memory, this), new WqeBuffer());
        bench.card = (offset, word) -> {
            if (offset == Doorbell.QP && Doorbell.commandOf(word) == 0) {
                doorbells.add(word);
            }
        };
        driver = new Cxgb3DriverQp(profile);
        restoreCounters(queue);
        restoreState(queue.path("state").asText("IDLE"));
    }

    void toError() {
        if (adapter.iwarp().state() == QpState.QP_STATE_INIT) {
            adapter.iwarp().modify(QpState.QP_STATE_ERR);
        } else {
            adapter.iwarp().onClosed(false);
        }
    }

    /** Forgets what has passed so far. */
    void clearLogs() {
        doorbells.clear();
        adapter.iwarp().lastMessage = null;
        freedPbls.clear();
        stream.clear();
    }

    /** Checks a step's refusal. The user driver returns -1 without saying why. */
    static void assertOutcome(Optional<Refusal> refusal, JsonNode expect) {
        assertThat(refusal.isPresent())
                .as("refused: %s", refusal)
                .isEqualTo(expect.path("rc").asInt() != 0);
        if (expect.hasNonNull("errno")) {
            assertThat(Words.name(refusal.orElseThrow().getErrorNumber()))
                    .isEqualTo(expect.get("errno").asText());
        }
        if (expect.hasNonNull("bad_wr")) {
            assertThat(refusal.orElseThrow().getBadIndex())
                    .isEqualTo(expect.get("bad_wr").asInt());
        }
    }

    static void assertCounter(JsonNode expect, String name, int actual) {
        if (expect.has(name)) {
            assertThat(actual).as(name).isEqualTo(Vectors.word(expect.get(name)));
        }
    }

    static void assertBytes(byte[] actual, JsonNode recorded) {
        Vectors.assertMatches(actual, Vectors.bytes(recorded.get("hex")), Vectors.bytes(recorded.get("mask")));
    }

    static int access(JsonNode names) {
        return Vectors.flags(
                names, name -> AccessFlag.valueOf("ACCESS_FLAG_" + name).getNumber());
    }

    @Override
    public int allocate(int entries) {
        int index = nextPbl;
        nextPbl = index == NONE ? NONE : index + PBL_STEP;
        return index;
    }

    @Override
    public void free(int index, int entries) {
        freedPbls.add(index);
    }

    private void addRegion(JsonNode region) {
        int stag = Vectors.word(region.get("lkey"));
        nextPbl = region.get("pbl_index").asInt();
        stags.defineRegion(stag, pd, 1, false);
        stags.mapRegion(
                stag,
                Access.LOCAL_WRITE,
                region.get("page_shift").asInt(),
                Vectors.number(region.get("iova")),
                Vectors.number(region.get("length")),
                new long[0]);
    }

    private QpLayout layout(JsonNode queue) {
        int slots = queue.path("wq_slots").asInt(1);
        int sends = queue.path("sq_size").asInt(1);
        long ring = queue.has("wq_dma_addr")
                ? Vectors.number(queue.get("wq_dma_addr"))
                : bench.rings().allocate((long) slots * WqeHeader.SLOT);
        return new QpLayout(
                queue.path("qpid").asInt(),
                pd,
                cqLayout,
                cqLayout,
                kernel,
                new Ring(ring, slots, WqeHeader.SLOT),
                new Ring(bench.rings().allocate((long) sends * WqeBuffer.LENGTH), sends, WqeBuffer.LENGTH),
                new Ring(
                        (1L << 61) + Vectors.number(queue.path("rqt_offset")),
                        queue.path("rq_size").asInt(1),
                        WqeHeader.SLOT));
    }

    /** Requests that were outstanding when the recording began are posted afresh, empty and unsignaled. */
    private void restoreCounters(JsonNode queue) {
        int firstSend = Vectors.word(queue.path("sq_rptr"));
        int firstReceive = Vectors.word(queue.path("rq_rptr"));
        int sends = Vectors.word(queue.path("sq_wptr")) - firstSend;
        int receives = Vectors.word(queue.path("rq_wptr")) - firstReceive;
        int firstSlot = Vectors.word(queue.path("wptr")) - sends - receives;
        driver.startAt(firstSlot, firstSend, firstReceive);
        adapter.startAt(firstSlot, firstReceive);
        forPreviousLap(profile.layout().ring(), firstSlot, (address, generation) -> {
            bench.rings().writeInt(address + 4, generation << 31);
            bench.rings().writeInt(address + 124, generation);
        });
        driver.postRecv(Collections.nCopies(receives, RecvWr.getDefaultInstance()));
        driver.postSend(Collections.nCopies(sends, SendWr.getDefaultInstance()));
        adapter.onDoorbell(profile.layout().doorbell());
        IntStream.range(0, sends).forEach(each -> adapter.nextSend(new SendWqe()));
        IntStream.range(0, receives).forEach(each -> adapter.nextRecv(new RecvWqe()));
    }

    private void restoreState(String state) {
        if (!state.equals("IDLE")) {
            adapter.iwarp().connect(Rig.initiator(tid, 1), stream);
        }
        switch (state) {
            case "CLOSING" -> adapter.iwarp().onClosing();
            case "TERMINATE" -> adapter.iwarp().modify(QpState.QP_STATE_SQE);
            case "ERROR" -> toError();
            default -> {}
        }
    }

    /** Visits each slot with the generation that it had a lap before the index. */
    private static void forPreviousLap(Ring ring, int first, BiConsumer<Long, Integer> slot) {
        for (int step = 0; step < ring.slots(); step++) {
            slot.accept(ring.addressOf(first + step), Integer.divideUnsigned(first + step, ring.slots()) & 1);
        }
    }
}
