package io.verbsim.agent.device.cxgb3;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.SparseMemory;
import io.verbsim.agent.device.adapter.RecvWqe;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.agent.device.cxgb3.adapter.Cxgb3Adapter;
import io.verbsim.agent.device.cxgb3.adapter.Cxgb3AdapterQp;
import io.verbsim.agent.device.cxgb3.adapter.WqeReader;
import io.verbsim.agent.device.cxgb3.format.CqEntry;
import io.verbsim.agent.device.cxgb3.format.CqLayout;
import io.verbsim.agent.device.cxgb3.format.QpLayout;
import io.verbsim.agent.device.cxgb3.format.WqeHeader;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.Wc;
import io.verbsim.v1.WcOpcode;
import io.verbsim.v1.WrOpcode;
import java.nio.ByteBuffer;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each end is fed bytes that the other would never write. */
final class Cxgb3DistrustTest {
    private static final int SLOTS = 32;
    private static final int[] OPCODES = {0x11, 0x14, 0x16, 0x17, 0x18, 0x19, 0x1a};

    private final Bench bench = new Bench(new SparseMemory(), new SparseMemory(), Bench.INFINIBAND);
    private final SendWqe wqe = new SendWqe();

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void randomSlotsYieldOnlySoundWqesOrDefects(boolean kernel) {
        SplittableRandom random = new SplittableRandom(kernel ? 1 : 2);
        QpLayout layout = layout(kernel);
        Cxgb3AdapterQp adapter = adapter(layout);
        Set<WrOpcode> sound = EnumSet.noneOf(WrOpcode.class);
        int defects = 0;
        for (int round = 0; round < 1500; round++) {
            for (int slot = 0; slot < SLOTS; slot++) {
                bench.storeInRing(layout.ring().addressOf(slot), plausibleSlot(random));
            }
            adapter.reset();
            adapter.onDoorbell(layout.doorbell());
            int taken = 0;
            for (RecvWqe receive = new RecvWqe(); taken <= SLOTS; taken++) {
                if (adapter.nextRecv(receive)) {
                    assertThat(receive.data.count()).isLessThanOrEqualTo(4);
                } else if (!adapter.nextSend(wqe)) {
                    break;
                } else if (wqe.defect != null) {
                    defects++;
                } else {
                    sound.add(wqe.opcode);
                    assertWithinBounds(layout);
                }
            }
            assertThat(taken).isBetween(SLOTS / 2 - 1, SLOTS);
        }
        assertThat(defects).isPositive();
        assertThat(sound)
                .contains(WrOpcode.WR_OPCODE_SEND, WrOpcode.WR_OPCODE_RDMA_READ)
                .isSubsetOf(Rig.operations(kernel));
    }

    @Test
    void slotIsLeftUntilBothGenerationsAndItsFragmentAreThere() {
        QpLayout layout = layout(true);
        Cxgb3AdapterQp adapter = adapter(layout);
        long first = layout.ring().addressOf(0);
        long second = layout.ring().addressOf(1);
        long[][] writes = {
            {first + 32, 0x0b000100},
            {first, 0x19800000},
            {first + 4, 0x8000000fL},
            {first + 124, 1},
            {second, 0x19400000},
            {second + 4, 0x80000002L},
            {second + 124, 1}
        };
        for (long[] write : writes) {
            assertThat(adapter.nextSend(wqe)).isFalse();
            bench.rings().writeInt(write[0], (int) write[1]);
            adapter.onDoorbell(layout.doorbell());
        }
        assertThat(adapter.nextSend(wqe)).isTrue();
        assertThat(wqe.defect).isNull();
        assertThat(wqe.mapping.pages).hasSize(11);
    }

    @ParameterizedTest
    @CsvSource({"true,true", "true,false", "false,true", "false,false"})
    void randomCqesNeverReportARequestTwiceOrOutOfOrder(boolean kernel, boolean iwarp) {
        SplittableRandom random = new SplittableRandom(3);
        int reported = 0;
        try (Rig rig = new Rig(kernel, iwarp, 16)) {
            Ring ring = Rig.cqRing(16);
            for (int round = 0, producer = 0; round < 500; round++) {
                for (int id = 1; id <= 6; id++) {
                    rig.post(Rig.request(
                            id,
                            random.nextBoolean() ? WrOpcode.WR_OPCODE_SEND : WrOpcode.WR_OPCODE_RDMA_READ,
                            random.nextBoolean()));
                    rig.driver.postRecv(List.of(RecvWr.newBuilder().setWrId(id).build()));
                }
                for (int left = 16; left > 0; left--) {
                    CqEntry entry = new CqEntry()
                            .begin(
                                    Rig.QP + random.nextInt(5) / 4,
                                    random.nextBoolean(),
                                    random.nextInt(16),
                                    random.nextInt(4) / 3 * random.nextInt(32));
                    entry.byteCount(random.nextInt())
                            .inbound(0, random.nextInt(4))
                            .index(random.nextInt(-2, 9));
                    (random.nextBoolean() ? entry : entry.software()).store(rig.rings, ring, producer++);
                }
                List<Wc> polled = rig.pollAll();
                reported += polled.size();
                polled.stream()
                        .collect(Collectors.partitioningBy(
                                done -> done.getOpcode() == WcOpcode.WC_OPCODE_RECV,
                                Collectors.mapping(Wc::getWrId, Collectors.toList())))
                        .values()
                        .forEach(ids -> assertThat(ids)
                                .isSorted()
                                .doesNotHaveDuplicates()
                                .allMatch(id -> id >= 1 && id <= 6));
                rig.reset();
            }
        }
        assertThat(reported).isGreaterThan(1000);
    }

    private void assertWithinBounds(QpLayout layout) {
        assertThat(wqe.data.count()).isLessThanOrEqualTo(4);
        assertThat(wqe.mapping.pages).hasSizeLessThanOrEqualTo(24);
        if (wqe.data.count() > 0 && wqe.data.isInline(0)) {
            assertThat(wqe.data.address(0))
                    .isBetween(layout.sendTable().address(), layout.sendTable().end() - wqe.data.length(0));
        }
    }

    /** Valid on the first lap, with small numbers often enough to get past the first checks. */
    private static byte[] plausibleSlot(SplittableRandom random) {
        ByteBuffer slot = ByteBuffer.allocate(WqeHeader.SLOT);
        while (slot.hasRemaining()) {
            slot.putInt(random.nextBoolean() ? random.nextInt(2) * random.nextInt(70) : random.nextInt());
        }
        return slot.put(0, (byte) (random.nextInt(8) == 0 ? random.nextInt() : OPCODES[random.nextInt(OPCODES.length)]))
                .put(1, (byte) (random.nextInt(4) == 0 ? random.nextInt() : 0xc0))
                .put(4, (byte) 0x80)
                .put(7, (byte) random.nextInt(17))
                .put(16, (byte) random.nextInt(8))
                .put(127, (byte) 1)
                .array();
    }

    private QpLayout layout(boolean kernel) {
        CqLayout cq = CqLayout.allocate(bench.rings(), 1, 1);
        return new QpLayout(
                Rig.QP,
                Bench.PD,
                cq,
                cq,
                kernel,
                new Ring(0x10000, SLOTS, 128),
                new Ring(0x20000, 8, 256),
                new Ring(0x30000, 16, 128));
    }

    private Cxgb3AdapterQp adapter(QpLayout layout) {
        return new Cxgb3AdapterQp(bench.rings(), layout, new WqeReader(new Cxgb3Adapter().memory()));
    }
}
