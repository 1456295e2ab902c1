package io.verbsim.agent.device.mlx4;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.DeviceRig;
import io.verbsim.agent.device.SendWqes;
import io.verbsim.agent.device.adapter.AdapterCq;
import io.verbsim.agent.device.adapter.AdapterSrq;
import io.verbsim.agent.device.adapter.RecvWqe;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.device.mlx4.adapter.Mlx4AdapterCq;
import io.verbsim.agent.device.mlx4.adapter.Mlx4AdapterSrq;
import io.verbsim.agent.device.mlx4.format.CqLayout;
import io.verbsim.agent.device.mlx4.format.Mlx4Config;
import io.verbsim.agent.device.mlx4.format.ScatterList;
import io.verbsim.agent.device.mlx4.format.SrqLayout;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.v1.QpCap;
import io.verbsim.v1.QpType;
import io.verbsim.v1.SendWr;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The adapter against drivers other than ours: broken ones, and one that uses BlueFlame. */
final class Mlx4AdapterTest {
    private final Rig rig = new Rig();

    @AfterEach
    void closeRig() {
        rig.close();
    }

    @ParameterizedTest(name = "{0} signalAll={1}, seed {2}")
    @CsvSource({"RC, false, 1", "RC, true, 2", "UD, false, 3", "UD, true, 4", "GSI, true, 5"})
    void randomBytesGiveDefectsOrWqesThatStayWithinTheirSlots(String type, boolean signalAll, long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        QpCap cap = DeviceRig.cap(8, 12, 0);
        DeviceRig.Qp qp =
                type.equals("GSI") ? rig.gsi(cap) : rig.qp(QpType.valueOf("QP_TYPE_" + type), cap, signalAll, Rig.ALL);
        Ring ring = Rig.layout(qp).send();
        SendWqe wqe = new SendWqe();
        int sound = 0;
        int defective = 0;
        for (int round = 0; round < 600; round++) {
            rig.bench.storeInRing(ring.address(), garbage(random, ring));
            qp.adapter.reset();
            for (int taken = 1; qp.adapter.nextSend(wqe); taken++) {
                assertThat(taken).isLessThanOrEqualTo(ring.slots());
                sound += wqe.defect == null ? 1 : 0;
                defective += wqe.defect == null ? 0 : 1;
                long start = ring.addressOf(wqe.index);
                long end = Math.min(ring.end(), start + Rig.layout(qp).sq().maxWqeBytes());
                for (int entry = 0; entry < wqe.data.count(); entry++) {
                    if (wqe.data.isInline(entry)) {
                        assertThat(wqe.data.address(entry)).isBetween(start, end - wqe.data.length(entry));
                    }
                }
            }
        }
        assertThat(sound).isPositive();
        assertThat(defective).isPositive();
    }

    @Test
    void ringOfNothingButPaddingEndsAfterOneLap() {
        DeviceRig.Qp qp = rig.qp(QpType.QP_TYPE_RC, DeviceRig.cap(8, 1, 0), false, Rig.USER);
        for (int slot = 0; slot < Rig.layout(qp).send().slots(); slot++) {
            store(qp, slot, "20000000 00000001");
        }
        assertThat(qp.adapter.nextSend(new SendWqe())).isFalse();
    }

    @Test
    void zeroedRingHoldsNoWork() {
        DeviceRig.Qp qp = rig.qp(QpType.QP_TYPE_RC, DeviceRig.cap(8, 1, 0), false, Rig.USER);
        store(qp, 0, "00000000 00000000");
        assertThat(qp.adapter.nextSend(new SendWqe())).isFalse();
    }

    @ParameterizedTest
    @CsvSource({
        "0000000e 00000001, opcode 0x0e",
        "00000000 00000001, opcode 0x00",
        "0000000a 00000000, claims 0 bytes",
        "0000000a 00000009, claims 144 bytes",
        "00000011 00000002, ATOMIC_CMP_AND_SWP needs 48",
        "0000000a 00000002 00000000 00000000 8000000d, claims 13 bytes",
        "0000000a 00000008 00000000 00000000 8000002d, claims 45 bytes",
        "00000010 00000003 00000000 00000000 00000000 00000000 00000000 00000000 80000001, cannot be inline",
    })
    void senselessWqeHasADefectAndTheNextIsFound(String words, String reason) {
        DeviceRig.Qp qp = rig.qp(QpType.QP_TYPE_RC, DeviceRig.cap(8, 4, 0), false, Rig.USER);
        qp.driver.postSend(List.of(DeviceRig.SEND, DeviceRig.SEND));
        store(qp, 0, words);

        assertThat(qp.fetch().defect.message()).contains(reason);
        SendWqe next = qp.fetch();
        assertThat(next.index).isEqualTo(1);
        assertThat(next.defect).isNull();
    }

    @Test
    void marksOfBlueFlameMeanNothing() {
        DeviceRig.Qp qp = rig.qp(QpType.QP_TYPE_RC, DeviceRig.cap(8, 1, 50), false, Rig.USER);
        SendWr request = DeviceRig.SEND.toBuilder()
                .setInlineData(ByteString.copyFromUtf8("x".repeat(50)))
                .build();
        qp.driver.postSend(List.of(request));
        store(qp, 0, "00ffff0a ffffff");
        SendWqes.assertCarries(rig.bench, qp.fetch(), request, false, true);
    }

    @Test
    void recordThatClaimsMoreReceivesThanFitStandsForNone() {
        DeviceRig.Qp qp = rig.qp(QpType.QP_TYPE_RC, DeviceRig.cap(8, 1, 0), false, Rig.USER);
        rig.rings.writeInt(Rig.layout(qp).recvRecord(), 9);
        assertThat(qp.adapter.nextRecv(new RecvWqe())).isFalse();
        rig.rings.writeInt(Rig.layout(qp).recvRecord(), 8);
        assertThat(qp.adapter.nextRecv(new RecvWqe())).isTrue();
    }

    @Test
    void srqOfRandomBytesYieldsOnlyItsOwnSlots() {
        SplittableRandom random = new SplittableRandom(6);
        SrqLayout layout = SrqLayout.allocate(rig.rings, 15, 31);
        AdapterSrq adapter = new Mlx4AdapterSrq(rig.rings, layout, new ScatterList());
        RecvWqe wqe = new RecvWqe();
        int taken = 0;
        for (int round = 0; round < 200; round++) {
            byte[] bytes = new byte[16 * 512];
            random.nextBytes(bytes);
            rig.bench.storeInRing(layout.ring().address(), bytes);
            rig.rings.writeInt(layout.record(), random.nextBoolean() ? random.nextInt() : taken + 15);
            for (int before = taken; adapter.nextRecv(wqe); taken++) {
                assertThat(taken - before).isLessThan(15);
                assertThat(wqe.index).isBetween(0, 15);
            }
        }
        assertThat(taken).isPositive();
    }

    @Test
    void consumerIndexAheadOfTheProducerLeavesTheCqFull() {
        CqLayout layout =
                CqLayout.allocate(rig.bench.rings(), rig.bench.port().linkLayer(), Mlx4Config.CONNECTX_3_PRO, 1, 1);
        AdapterCq adapter = new Mlx4AdapterCq(rig.rings, layout);
        adapter.write(Bench.cqe(72, true, 0));
        rig.rings.writeInt(layout.record(), 2);
        assertThat(adapter.full()).isTrue();
        rig.rings.writeInt(layout.record(), 1);
        assertThat(adapter.full()).isFalse();
    }

    @Test
    void ringsThatAreGoneHoldNoWorkAndTakeNoCompletions() {
        DeviceRig.Qp qp = rig.qp(QpType.QP_TYPE_RC, DeviceRig.cap(8, 1, 0), false, Rig.USER);
        AdapterSrq srq = rig.srq(1, 1).adapter();
        qp.driver.postSend(List.of(DeviceRig.SEND));
        rig.rings.close();

        assertThat(qp.adapter.nextSend(new SendWqe())).isFalse();
        assertThat(qp.adapter.nextRecv(new RecvWqe())).isFalse();
        assertThat(srq.nextRecv(new RecvWqe())).isFalse();
        assertThatThrownBy(() -> rig.cqAdapter.write(Bench.cqe(qp.number, true, 0)))
                .isInstanceOf(MemoryFault.class);
    }

    private void store(DeviceRig.Qp qp, int slot, String words) {
        rig.bench.storeInRing(
                Rig.layout(qp).send().addressOf(slot), HexFormat.of().parseHex(words.replace(" ", "")));
    }

    /** Random words, among them enough plausible ones that the decoder gets past its first checks. */
    private static byte[] garbage(SplittableRandom random, Ring ring) {
        ByteBuffer bytes = ByteBuffer.allocate(ring.slots() * ring.stride());
        while (bytes.hasRemaining()) {
            bytes.putInt(
                    switch (random.nextInt(5)) {
                        case 0 -> 0x8000_0000 | random.nextInt(70);
                        case 1 -> 0x8000_0004;
                        case 2 -> random.nextInt(20);
                        default -> random.nextInt();
                    });
        }
        for (int at = 0; at < bytes.capacity(); at += ring.stride()) {
            bytes.putInt(at, bytes.getInt(at) & Integer.MAX_VALUE);
            if (random.nextBoolean()) {
                bytes.putInt(at + 4, random.nextInt(17)).putInt(at + 16, Bench.PD);
            }
        }
        return bytes.array();
    }
}
