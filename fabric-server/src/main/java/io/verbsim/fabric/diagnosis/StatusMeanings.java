package io.verbsim.fabric.diagnosis;

import io.verbsim.v1.WcStatus;

/** What a status means in itself, for a completion that comes with nothing more. */
final class StatusMeanings {
    private StatusMeanings() {}

    static String of(WcStatus status) {
        return switch (status) {
            case WC_STATUS_LOC_LEN_ERR -> "the message was too long for its receive, or for the port";
            case WC_STATUS_LOC_QP_OP_ERR -> "the request is not valid on this QP";
            case WC_STATUS_LOC_PROT_ERR -> "an lkey did not cover its local memory";
            case WC_STATUS_WR_FLUSH_ERR -> "its QP was in the error state, so it was not carried out";
            case WC_STATUS_MW_BIND_ERR -> "a key could not be bound, registered or invalidated";
            case WC_STATUS_BAD_RESP_ERR -> "the peer's response did not fit the request";
            case WC_STATUS_LOC_ACCESS_ERR -> "an incoming write with immediate was not allowed by its rkey";
            case WC_STATUS_REM_INV_REQ_ERR -> "the peer found the request invalid";
            case WC_STATUS_REM_ACCESS_ERR -> "the peer did not allow the access that the rkey asked for";
            case WC_STATUS_REM_OP_ERR -> "the peer could not carry the request out";
            case WC_STATUS_RETRY_EXC_ERR -> "the peer did not acknowledge it within the retries";
            case WC_STATUS_RNR_RETRY_EXC_ERR -> "the peer posted no receive within the RNR retries";
            default -> "the device reported an error";
        };
    }
}
