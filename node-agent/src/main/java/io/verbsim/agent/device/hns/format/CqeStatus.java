package io.verbsim.agent.device.hns.format;

import com.google.common.collect.ImmutableBiMap;
import io.verbsim.v1.WcStatus;
import java.util.Objects;

/** The status codes of a CQE. */
public final class CqeStatus {
    private static final int GENERAL = 0x23;

    private static final ImmutableBiMap<Integer, WcStatus> STATUSES = ImmutableBiMap.<Integer, WcStatus>builder()
            .put(0x00, WcStatus.WC_STATUS_SUCCESS)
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
            .put(GENERAL, WcStatus.WC_STATUS_GENERAL_ERR)
            .put(0x24, WcStatus.WC_STATUS_REM_INV_RD_REQ_ERR)
            .buildOrThrow();

    private CqeStatus() {}

    public static WcStatus decode(int code) {
        return Objects.requireNonNullElse(STATUSES.get(code), WcStatus.WC_STATUS_GENERAL_ERR);
    }

    static int encode(WcStatus status) {
        return Objects.requireNonNullElse(STATUSES.inverse().get(status), GENERAL);
    }

    /** Whether a driver that polls this code must move the QP to ERR, so that the rest of its work is flushed. */
    public static boolean endsQp(int code) {
        WcStatus status = decode(code);
        return status != WcStatus.WC_STATUS_SUCCESS && status != WcStatus.WC_STATUS_WR_FLUSH_ERR && code != GENERAL;
    }
}
