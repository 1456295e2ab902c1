package io.verbsim.agent.device.mlx4;

import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.DeviceRig;
import io.verbsim.agent.device.SendTraffic;
import io.verbsim.agent.device.SendWqes;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.v1.QpType;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.WrOpcode;
import io.verbsim.wire.AddressVector;
import java.util.Collections;
import java.util.Set;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class SendLapsTest {
    @ParameterizedTest(name = "{0} kernel={1} signalAll={2} wr={3} sge={4} inline={5}, seed {6}")
    @CsvSource({
        "RC, false, false, 16, 2, 0, 1",
        "UC, false, true, 5, 32, 900, 2",
        "UD, false, false, 40, 3, 100, 3",
        "RC, true, false, 8, 4, 200, 4",
        "RC, true, true, 16, 8, 0, 5",
        "RC, true, true, 9, 2, 300, 6",
        "UD, true, true, 4, 6, 0, 7",
    })
    void everyRequestArrivesIntactAndCompletesOnce(
            String type, boolean kernel, boolean signalAll, int wr, int sge, int inline, long seed) {
        try (Rig rig = new Rig()) {
            Set<WrOpcode> operations = kernel ? Rig.ALL : Rig.USER;
            DeviceRig.Qp qp =
                    rig.qp(QpType.valueOf("QP_TYPE_" + type), DeviceRig.cap(wr, sge, inline), signalAll, operations);
            boolean datagram = type.equals("UD");
            boolean inlineGranted = qp.driver.layout().granted().getMaxInlineData() > 0;
            AddressVector destination = new AddressVector();
            destination.lid = 9;
            destination.serviceLevel = 11;
            BiConsumer<SendWqe, SendWr> check = (wqe, request) -> {
                EmptySegments.assertCarries(rig.bench, wqe, request, signalAll, inlineGranted, kernel);
                if (datagram) {
                    SendWqes.assertGoesTo(wqe, request, destination);
                }
            };
            new SendTraffic(rig, qp, datagram ? SendTraffic.DATAGRAM_OPERATIONS : operations, destination, seed, check)
                    .run();
        }
    }

    /** The real kernel driver stamps over the oldest WQE here. */
    @Test
    void fullShrunkQueueKeepsItsOldestWqeWhenPaddingTakesSpareSlots() {
        try (Rig rig = new Rig()) {
            DeviceRig.Qp qp = rig.qp(QpType.QP_TYPE_RC, DeviceRig.cap(16, 8, 0), true, Rig.ALL);
            SendWr threeSlots = DeviceRig.SEND.toBuilder()
                    .addAllSgList(Collections.nCopies(9, Bench.sge(8, 8, 8)))
                    .build();
            int depth = qp.driver.layout().granted().getMaxSendWr();
            for (int round = 0; round < 10; round++) {
                qp.driver.postSend(Collections.nCopies(depth, threeSlots));
                for (int done = 0; done < depth; done++) {
                    SendWqe wqe = qp.fetch();
                    SendWqes.assertCarries(rig.bench, wqe, threeSlots, true, false);
                    qp.complete(wqe);
                    Bench.poll(rig.cq);
                }
            }
        }
    }
}
