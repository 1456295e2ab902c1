package io.verbsim.agent.device.hns;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.DeviceRig;
import io.verbsim.agent.device.Devices;
import io.verbsim.agent.device.SendWqes;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.agent.device.driver.DriverQp;
import io.verbsim.agent.device.driver.WorkRequests;
import io.verbsim.agent.device.hns.format.HnsLimits;
import io.verbsim.agent.device.hns.format.QpLayout;
import io.verbsim.agent.memory.Access;
import io.verbsim.agent.verbs.Qp;
import io.verbsim.v1.QpType;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.WrFlag;
import io.verbsim.v1.WrOpcode;
import java.util.Set;
import java.util.stream.Collectors;

/** An hns on real arenas. */
final class Rig extends DeviceRig {
    /** What the real drivers can post between them. */
    static final Set<WrOpcode> UNMASKED = HnsLimits.ATTRIBUTES.getOperationsList().stream()
            .filter(operation -> !operation.name().contains("MASKED"))
            .collect(Collectors.toUnmodifiableSet());

    Rig() {
        this(256);
    }

    Rig(int cqEntries) {
        super(nowNs -> Devices.create("hns", nowNs), RecordedCard.PORT, cqEntries);
    }

    static QpLayout layout(Qp qp) {
        return (QpLayout) qp.driver.layout();
    }

    /** A bind loses ZERO_BASED, a datagram its fence, and an atomic its inline flag. */
    static void assertCarries(Bench bench, DriverQp qp, SendWqe wqe, SendWr request) {
        QpLayout layout = (QpLayout) qp.layout();
        SendWr.Builder carried = request.toBuilder();
        carried.getBindMwBuilder().setAccess(request.getBindMw().getAccess() & ~Access.ZERO_BASED);
        if (request.getOpcode().name().matches(".*(LOCAL_INV|BIND_MW|FAST_REG_MR)")) {
            carried.clearSgList();
        }
        boolean inline = qp.layout().granted().getMaxInlineData() > 0
                && !request.getOpcode().name().contains("ATOMIC");
        SendWqes.assertCarriesInAnyOrder(bench, wqe, carried.build(), layout.signalAll(), inline);
        boolean ordered = !layout.datagram()
                && (WorkRequests.has(request, WrFlag.WR_FLAG_FENCE)
                        || request.getOpcode() == WrOpcode.WR_OPCODE_LOCAL_INV);
        assertThat(wqe.strongOrder).isEqualTo(ordered);
        assertThat(wqe.fence).isEqualTo(ordered);
    }

    Qp rc(int sge) {
        return qp(QpType.QP_TYPE_RC, cap(1, sge, 0), false, allOperations());
    }
}
