package io.verbsim.agent.device.hns;

import io.verbsim.agent.device.DeviceRig;
import io.verbsim.agent.device.ReceiveTraffic;
import io.verbsim.agent.device.SendTraffic;
import io.verbsim.agent.device.SendWqes;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpState;
import io.verbsim.v1.QpType;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.WrOpcode;
import io.verbsim.wire.AddressVector;
import io.verbsim.wire.Gid;
import io.verbsim.wire.Mac;
import java.util.Set;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Seeded traffic over many laps of every ring, against the models that all devices are held to. */
final class HnsLapsTest {
    private static final int QKEY = 0x1234;

    @ParameterizedTest(name = "{0} masked={1} signalAll={2} wr={3} sge={4} inline={5}, seed {6}")
    @CsvSource({
        "RC, false, false, 64, 2, 0, 1",
        "RC, true, false, 100, 1, 32, 2",
        "RC, true, true, 64, 64, 32, 3",
        "RC, false, false, 64, 5, 0, 4",
        "UD, false, false, 64, 4, 32, 5",
        "UD, false, true, 200, 1, 0, 6",
    })
    void everyRequestArrivesIntactAndCompletesOnce(
            String type, boolean masked, boolean signalAll, int wr, int sge, int inline, long seed) {
        try (Rig rig = new Rig()) {
            boolean datagram = type.equals("UD");
            Set<WrOpcode> operations = masked ? rig.allOperations() : Rig.UNMASKED;
            DeviceRig.Qp qp =
                    rig.qp(QpType.valueOf("QP_TYPE_" + type), DeviceRig.cap(wr, sge, inline), signalAll, operations);
            qp.driver.onModified(
                    QpState.QP_STATE_RTR,
                    QpAttr.newBuilder()
                            .setQpState(QpState.QP_STATE_RTS)
                            .setQkey(QKEY)
                            .build());
            AddressVector to = destination();
            BiConsumer<SendWqe, SendWr> check = (wqe, request) -> {
                Rig.assertCarries(rig.bench, qp.driver, wqe, request);
                if (datagram) {
                    SendWqes.assertGoesTo(
                            wqe,
                            request.getRemoteQkey() < 0
                                    ? request.toBuilder().setRemoteQkey(QKEY).build()
                                    : request,
                            to);
                }
            };
            new SendTraffic(rig, qp, datagram ? SendTraffic.DATAGRAM_OPERATIONS : operations, to, seed, check).run();
        }
    }

    @Test
    void everyReceiveCompletesOnceUnlessItsQpIsCleanedAway() {
        try (Rig rig = new Rig(1)) {
            new ReceiveTraffic(rig, false, 7).run();
        }
    }

    private static AddressVector destination() {
        AddressVector to = new AddressVector();
        to.gid(Gid.ofIpv4(0x0a00_0002));
        to.mac = Mac.ofIpv4(0x0a00_0002);
        to.hopLimit = 9;
        to.trafficClass = 0x68;
        to.flowLabel = 0xabcde;
        to.serviceLevel = 5;
        to.vlan = 4094;
        return to;
    }
}
