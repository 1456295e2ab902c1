package io.verbsim.agent.device.mlx4.format;

import io.verbsim.v1.WcStatus;

/** How an error CQE says what went wrong. The vendor codes are those that Mellanox cards are seen to report. */
public enum Syndrome {
    LOCAL_LENGTH(0x01, WcStatus.WC_STATUS_LOC_LEN_ERR, 0),
    LOCAL_QP_OPERATION(0x02, WcStatus.WC_STATUS_LOC_QP_OP_ERR, 0),
    LOCAL_PROTECTION(0x04, WcStatus.WC_STATUS_LOC_PROT_ERR, 0),
    FLUSHED(0x05, WcStatus.WC_STATUS_WR_FLUSH_ERR, 0xf9),
    WINDOW_BIND(0x06, WcStatus.WC_STATUS_MW_BIND_ERR, 0),
    BAD_RESPONSE(0x10, WcStatus.WC_STATUS_BAD_RESP_ERR, 0),
    LOCAL_ACCESS(0x11, WcStatus.WC_STATUS_LOC_ACCESS_ERR, 0),
    REMOTE_INVALID_REQUEST(0x12, WcStatus.WC_STATUS_REM_INV_REQ_ERR, 0),
    REMOTE_ACCESS(0x13, WcStatus.WC_STATUS_REM_ACCESS_ERR, 0x88),
    REMOTE_OPERATION(0x14, WcStatus.WC_STATUS_REM_OP_ERR, 0),
    RETRY_EXCEEDED(0x15, WcStatus.WC_STATUS_RETRY_EXC_ERR, 0x81),
    RNR_RETRY_EXCEEDED(0x16, WcStatus.WC_STATUS_RNR_RETRY_EXC_ERR, 0),
    REMOTE_ABORTED(0x22, WcStatus.WC_STATUS_REM_ABORT_ERR, 0),
    /** Stands for every other code and every other status. */
    GENERAL(0xff, WcStatus.WC_STATUS_GENERAL_ERR, 0);

    private static final Syndrome[] ALL = values();

    private final int code;
    private final WcStatus status;
    private final int vendorError;

    Syndrome(int code, WcStatus status, int vendorError) {
        this.code = code;
        this.status = status;
        this.vendorError = vendorError;
    }

    static Syndrome ofCode(int code) {
        for (Syndrome syndrome : ALL) {
            if (syndrome.code == code) {
                return syndrome;
            }
        }
        return GENERAL;
    }

    public static Syndrome of(WcStatus status) {
        for (Syndrome syndrome : ALL) {
            if (syndrome.status == status) {
                return syndrome;
            }
        }
        return GENERAL;
    }

    int code() {
        return code;
    }

    public WcStatus status() {
        return status;
    }

    int vendorError() {
        return vendorError;
    }
}
