package io.verbsim.agent.device.format;

import com.google.common.collect.ImmutableBiMap;
import io.verbsim.v1.WcStatus;

/** The codes by which mlx4 and hns alike say what went wrong. */
public final class Syndromes {
    public static final ImmutableBiMap<Integer, WcStatus> STATUSES = ImmutableBiMap.<Integer, WcStatus>builder()
            .put(0x01, WcStatus.WC_STATUS_LOC_LEN_ERR)
            .put(0x02, WcStatus.WC_STATUS_LOC_QP_OP_ERR)
            .put(0x04, WcStatus.WC_STATUS_LOC_PROT_ERR)
            .put(0x05, WcStatus.WC_STATUS_WR_FLUSH_ERR)
            .put(0x06, WcStatus.WC_STATUS_MW_BIND_ERR)
            .put(0x10, WcStatus.WC_STATUS_BAD_RESP_ERR)
            .put(0x11, WcStatus.WC_STATUS_LOC_ACCESS_ERR)
            .put(0x12, WcStatus.WC_STATUS_REM_INV_REQ_ERR)
            .put(0x13, WcStatus.WC_STATUS_REM_ACCESS_ERR)
            .put(0x14, WcStatus.WC_STATUS_REM_OP_ERR)
            .put(0x15, WcStatus.WC_STATUS_RETRY_EXC_ERR)
            .put(0x16, WcStatus.WC_STATUS_RNR_RETRY_EXC_ERR)
            .put(0x22, WcStatus.WC_STATUS_REM_ABORT_ERR)
            .buildOrThrow();

    private Syndromes() {}
}
