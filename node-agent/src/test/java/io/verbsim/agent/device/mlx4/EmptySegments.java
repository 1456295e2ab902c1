package io.verbsim.agent.device.mlx4;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.SendWqes;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.agent.device.driver.WorkRequests;
import io.verbsim.v1.ScatterGather;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.WrFlag;
import java.util.List;

/** What mlx4 makes of an SGE of no bytes. */
final class EmptySegments {
    private EmptySegments() {}

    /** The card reads a byte count of zero as 2 GiB. */
    static List<ScatterGather> asRead(List<ScatterGather> sges) {
        return sges.stream()
                .map(sge -> sge.getLength() == 0
                        ? sge.toBuilder().setLength(1 << 31).build()
                        : sge)
                .toList();
    }

    /** As {@link SendWqes#assertCarries}. Only the user driver writes such an SGE as inline data, which a read cannot have. */
    static void assertCarries(
            Bench bench, SendWqe wqe, SendWr request, boolean signalAll, boolean inline, boolean kernel) {
        boolean empty = request.getSgListList().stream().anyMatch(sge -> sge.getLength() == 0);
        boolean copied = inline && WorkRequests.has(request, WrFlag.WR_FLAG_INLINE);
        if (empty && !kernel && request.getOpcode().name().matches(".*(READ|ATOMIC).*")) {
            assertThat(wqe.defect.message()).contains("no bytes");
        } else if (kernel && !copied) {
            SendWr asRead = request.toBuilder()
                    .clearSgList()
                    .addAllSgList(asRead(request.getSgListList()))
                    .build();
            SendWqes.assertCarries(bench, wqe, asRead, signalAll, inline);
        } else {
            SendWqes.assertCarries(bench, wqe, request, signalAll, inline);
        }
    }
}
