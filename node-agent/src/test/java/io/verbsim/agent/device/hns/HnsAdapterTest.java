package io.verbsim.agent.device.hns;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.DeviceRig;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.adapter.RecvWqe;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.agent.device.hns.adapter.HnsAdapterCq;
import io.verbsim.agent.device.hns.adapter.HnsAdapterSrq;
import io.verbsim.agent.device.hns.format.CqLayout;
import io.verbsim.agent.device.hns.format.Doorbell;
import io.verbsim.agent.device.hns.format.QpLayout;
import io.verbsim.agent.device.hns.format.ScatterList;
import io.verbsim.agent.device.hns.format.SrqLayout;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.v1.QpType;
import io.verbsim.v1.RecvWr;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the adapter makes of rings and doorbells that no sound driver would write. */
final class HnsAdapterTest {
    private final Rig rig = new Rig(64);

    @AfterEach
    void closeRig() {
        rig.close();
    }

    @ParameterizedTest(name = "{0} with {1} SGEs, seed {2}")
    @CsvSource({"RC, 1, 1", "RC, 6, 2", "RC, 64, 3", "UD, 1, 4", "UD, 64, 5"})
    void randomBytesGiveADefectOrAWqeThatStaysWithinItsRings(String type, int sge, long seed) {
        DeviceRig.Qp qp = rig.qp(QpType.valueOf("QP_TYPE_" + type), DeviceRig.cap(1, sge, 0), false, Rig.UNMASKED);
        QpLayout layout = Rig.layout(qp);
        SplittableRandom random = new SplittableRandom(seed);
        rig.bench.storeInRing(
                layout.ext().address(), sparseBytes(random, layout.ext().slots() * 16));
        SendWqe wqe = new SendWqe();
        int sound = 0;
        for (int index = 0; index < 30_000; index++) {
            ByteBuf bytes = Unpooled.wrappedBuffer(sparseBytes(random, 64));
            bytes.setByte(0, random.nextInt(16) | (index / 64 % 2 == 0 ? 0x80 : 0))
                    .setByte(1, random.nextInt());
            bytes.setMediumLE(12, Bench.PD);
            rig.bench.storeInRing(layout.send().addressOf(index), bytes.array());
            ring(qp, index + 1);

            assertThat(qp.adapter.nextSend(wqe)).isTrue();
            assertThat(wqe.data.count()).isLessThanOrEqualTo(wqe.defect != null ? 0 : Math.max(8, sge + 2));
            for (int entry = 0; entry < wqe.data.count(); entry++) {
                if (wqe.data.isInline(entry)) {
                    assertThat(wqe.data.address(entry))
                            .isBetween(layout.send().address(), layout.ext().end() - wqe.data.length(entry));
                }
            }
            sound += wqe.defect == null ? 1 : 0;
        }
        assertThat(sound).isBetween(100, 29_000);
    }

    @Test
    void randomReceiveRingsYieldListsOfAtMostTheGrantedLength() {
        DeviceRig.Qp qp = rig.rc(3);
        QpLayout layout = Rig.layout(qp);
        SrqLayout srq = SrqLayout.allocate(rig.rings, 9, 64, 3);
        HnsAdapterSrq shared = new HnsAdapterSrq(rig.rings, srq, 0, new ScatterList());
        SplittableRandom random = new SplittableRandom(6);
        RecvWqe wqe = new RecvWqe();
        for (int head = 64; head <= 6400; head += 64) {
            rig.bench.storeInRing(layout.recv().address(), sparseBytes(random, 64 * 64));
            rig.bench.storeInRing(srq.wqes().address(), sparseBytes(random, 64 * (64 + 4)));
            rig.rings.writeInt(layout.recvRecord(), Integer.reverseBytes(head));
            shared.onDoorbell(Doorbell.SHARED_RECEIVE.of(9, head));
            for (int taken = 0; taken < 64; taken++) {
                assertThat(qp.adapter.nextRecv(wqe)).isTrue();
                assertThat(wqe.data.count()).isLessThanOrEqualTo(3);
                assertThat(shared.nextRecv(wqe)).isTrue();
                assertThat(wqe.data.count()).isLessThanOrEqualTo(3);
                assertThat(wqe.index).isBetween(0, 63);
            }
            assertThat(qp.adapter.nextRecv(wqe) || shared.nextRecv(wqe)).isFalse();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "8d000000, opcode 13",
        "80000000 09000000 00000000 00000001, 'claims 9 bytes, and its SGEs have 0'",
        "80000000 00000000 00000000 00000004, '32 bytes of the extended SGE ring, and may have 16'",
        "80000000 00000000 00000000 00000003 00010000, slot 256 of an extended SGE ring of 256",
        "80100000 21000000, '33 inline bytes, and has room for 32'",
        "80100000 ffffffff 00000000 00000001 00000080, 4294967295 bytes of the extended",
        "80100000 10000000 00000000 00000000 00000080, 16 inline bytes in 0 extended slots",
        "85100000, cannot be inline",
        "87000000 08000000 00000000 00000002, claims 2 SGEs",
        "8a000000 00000000 00000000 00000000 00000000 00000000 00000000 00000000 01020000, claims 513 pages",
        "8a000000 08000000 00000000 00000000 00000000 00000000 00000000 00000000 01000000, at 0x8 cannot be read",
        "8a000000 00000000 00000000 00000000 00000000 00000000 00000000 00000000 01000000 00010000, block mode",
    })
    void defectSaysWhatIsWrong(String words, String message) {
        DeviceRig.Qp qp = rig.rc(1);
        store(qp, words);
        ring(qp, 1);
        assertThat(qp.fetch().defect.message()).contains(message);
    }

    @Test
    void fenceOfAnOldDriverIsHeeded() {
        DeviceRig.Qp qp = rig.rc(1);
        store(qp, "80020000");
        ring(qp, 1);
        SendWqe wqe = qp.fetch();
        assertThat(wqe.fence).isTrue();
        assertThat(wqe.strongOrder).isFalse();
    }

    @Test
    void wqeNeedsADoorbellThatCountsNoMoreThanTheRingHoldsButNoOwnerBit() {
        DeviceRig.Qp qp = rig.rc(1);
        store(qp, "00000000");
        ring(qp, 65);
        assertThat(qp.adapter.nextSend(new SendWqe())).isFalse();
        rig.bench.ring(0x230, Doorbell.send(rig.rc(1).number, 1, 0));
        assertThat(qp.adapter.nextSend(new SendWqe())).isFalse();
        ring(qp, 1);
        assertThat(qp.adapter.nextSend(new SendWqe())).isTrue();
        assertThat(qp.doorbells).isEqualTo(2);
    }

    @Test
    void wqesFromBeforeAResetAreNotTakenAgain() {
        DeviceRig.Qp qp = rig.rc(1);
        qp.driver.postSend(Collections.nCopies(5, DeviceRig.SEND));
        qp.reset();
        qp.postAndFetch(DeviceRig.SEND);
        assertThat(qp.adapter.nextSend(new SendWqe())).isFalse();
    }

    @Test
    void ringsThatHaveGoneHoldNoWorkAndNoRoom() {
        DeviceRig.Qp qp = rig.rc(1);
        qp.driver.postSend(List.of(DeviceRig.SEND));
        qp.driver.postRecv(List.of(RecvWr.getDefaultInstance()));
        rig.rings.close();
        assertThat(qp.adapter.nextSend(new SendWqe()) || qp.adapter.nextRecv(new RecvWqe()))
                .isFalse();
        assertThatThrownBy(() -> rig.cqAdapter.write(new Cqe())).isInstanceOf(MemoryFault.class);
    }

    @Test
    void cqWithoutARecordLearnsOfRoomFromTheDoorbell() {
        CqLayout layout = new CqLayout(4, CqLayout.allocate(rig.rings, 4, 64).ring(), Doorbell.NO_RECORD);
        HnsAdapterCq adapter = new HnsAdapterCq(rig.rings, layout, 0);
        IntStream.range(0, 64).forEach(entry -> adapter.write(new Cqe()));
        assertThat(adapter.full()).isTrue();
        adapter.onDoorbell(Doorbell.consumed(4, 1));
        assertThat(adapter.full()).isFalse();
    }

    @Test
    void armingFiresOnceAndForAnyOutranksALaterOneForSolicited() {
        rig.cq.arm(false);
        rig.cq.arm(true);
        assertThat(rig.cqAdapter.write(new Cqe())).isTrue();
        rig.cq.arm(false);
        assertThat(rig.cqAdapter.write(new Cqe()))
                .as("armed with the last event's number")
                .isFalse();
    }

    private void store(DeviceRig.Qp qp, String words) {
        rig.bench.storeInRing(Rig.layout(qp).send().address(), HexFormat.of().parseHex(words.replace(" ", "")));
    }

    private void ring(DeviceRig.Qp qp, int head) {
        rig.bench.ring(0x230, Doorbell.send(qp.number, head, 0));
    }

    /** Mostly zeros and small numbers, so that many WQEs get past the first checks. */
    private static byte[] sparseBytes(SplittableRandom random, int length) {
        byte[] bytes = new byte[length];
        for (int at = 0; at < length; at++) {
            bytes[at] = (byte) (random.nextInt(4) != 0 ? 0 : random.nextInt(random.nextBoolean() ? 4 : 256));
        }
        return bytes;
    }
}
