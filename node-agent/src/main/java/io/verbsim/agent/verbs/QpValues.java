package io.verbsim.agent.verbs;

import io.verbsim.agent.memory.Access;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.DeviceAttr;
import io.verbsim.v1.PathMtu;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpState;
import io.verbsim.wire.Psn;

/** The ranges of QP attributes. */
final class QpValues {
    private static final int MAX_TIMER_CODE = 31;
    private static final int MAX_RETRIES = 7;

    private QpValues() {}

    static void check(QpAttr change, DeviceAttr device) {
        if (change.getQpState() == QpState.QP_STATE_SQD && !device.getHasSqd()) {
            throw Refused.invalid(VerbsCause.NOT_SUPPORTED, "%s has no SQD state", device.getDevice());
        }
        if (change.hasPortNum()) {
            Checks.inRange("port_num", change.getPortNum(), Node.PORT_NUMBER, Node.PORT_NUMBER);
        }
        if (change.hasPathMtu()) {
            Checks.inRange(
                    "the code of path_mtu",
                    change.getPathMtuValue(),
                    PathMtu.PATH_MTU_256_VALUE,
                    PathMtu.PATH_MTU_4096_VALUE);
        }
        Checks.atMost("pkey_index", change.getPkeyIndex(), 0);
        Checks.atMost("qp_access_flags", change.getQpAccessFlags(), Access.ALL);
        Checks.atMost("dest_qp_num", change.getDestQpNum(), Psn.MASK);
        Checks.atMost("rq_psn", change.getRqPsn(), Psn.MASK);
        Checks.atMost("sq_psn", change.getSqPsn(), Psn.MASK);
        Checks.atMost("max_dest_rd_atomic", change.getMaxDestRdAtomic(), device.getMaxQpRdAtom());
        Checks.atMost("max_rd_atomic", change.getMaxRdAtomic(), device.getMaxQpInitRdAtom());
        Checks.atMost("min_rnr_timer", change.getMinRnrTimer(), MAX_TIMER_CODE);
        Checks.atMost("timeout", change.getTimeout(), MAX_TIMER_CODE);
        Checks.atMost("retry_cnt", change.getRetryCnt(), MAX_RETRIES);
        Checks.atMost("rnr_retry", change.getRnrRetry(), MAX_RETRIES);
    }
}
