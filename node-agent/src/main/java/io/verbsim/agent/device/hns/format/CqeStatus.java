package io.verbsim.agent.device.hns.format;

import com.google.common.collect.ImmutableBiMap;
import io.verbsim.agent.device.format.Syndromes;
import io.verbsim.v1.WcStatus;
import java.util.Objects;

/** The status codes of a CQE. */
public final class CqeStatus {
    private static final int GENERAL = 0x23;

    private static final ImmutableBiMap<Integer, WcStatus> STATUSES = ImmutableBiMap.<Integer, WcStatus>builder()
            .put(0x00, WcStatus.WC_STATUS_SUCCESS)
            .putAll(Syndromes.STATUSES)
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
