package io.verbsim.agent.device.cxgb3.format;

import static io.verbsim.v1.EventType.EVENT_TYPE_DEVICE_FATAL;
import static io.verbsim.v1.EventType.EVENT_TYPE_QP_ACCESS_ERR;
import static io.verbsim.v1.EventType.EVENT_TYPE_QP_FATAL;
import static io.verbsim.v1.WcStatus.WC_STATUS_FATAL_ERR;
import static io.verbsim.v1.WcStatus.WC_STATUS_GENERAL_ERR;
import static io.verbsim.v1.WcStatus.WC_STATUS_LOC_ACCESS_ERR;
import static io.verbsim.v1.WcStatus.WC_STATUS_LOC_LEN_ERR;
import static io.verbsim.v1.WcStatus.WC_STATUS_LOC_PROT_ERR;
import static io.verbsim.v1.WcStatus.WC_STATUS_MW_BIND_ERR;
import static io.verbsim.v1.WcStatus.WC_STATUS_SUCCESS;
import static io.verbsim.v1.WcStatus.WC_STATUS_WR_FLUSH_ERR;

import com.google.common.collect.Maps;
import io.verbsim.agent.device.adapter.IwarpCheck;
import io.verbsim.v1.EventType;
import io.verbsim.v1.WcStatus;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * The statuses of a CQE, each with its completion, its event and its TERMINATE (as {@link TerminateSegment#write} takes
 * it). Where the real driver has no completion and loses the request, ours is GENERAL_ERR.
 */
public enum CqeStatus {
    SUCCESS(0x00, WC_STATUS_SUCCESS, EVENT_TYPE_QP_FATAL, 0x0000),
    STAG(0x01, WC_STATUS_LOC_ACCESS_ERR, EVENT_TYPE_QP_ACCESS_ERR, 0x0100),
    PD(0x02, WC_STATUS_LOC_PROT_ERR, EVENT_TYPE_QP_ACCESS_ERR, 0x0103),
    QP(0x03, WC_STATUS_LOC_ACCESS_ERR, EVENT_TYPE_QP_ACCESS_ERR, 0x0103),
    RIGHTS(0x04, WC_STATUS_LOC_ACCESS_ERR, EVENT_TYPE_QP_ACCESS_ERR, 0x0102),
    WRAP(0x05, WC_STATUS_GENERAL_ERR, EVENT_TYPE_QP_ACCESS_ERR, 0x0104),
    BOUNDS(0x06, WC_STATUS_LOC_LEN_ERR, EVENT_TYPE_QP_ACCESS_ERR, 0x0101),
    SHARED_REGION(0x07, WC_STATUS_MW_BIND_ERR, EVENT_TYPE_QP_ACCESS_ERR, 0x0209),
    REGION_WITH_WINDOW(0x08, WC_STATUS_MW_BIND_ERR, EVENT_TYPE_QP_ACCESS_ERR, 0x0209),
    ECC(0x09, WC_STATUS_GENERAL_ERR, EVENT_TYPE_DEVICE_FATAL, 0x0000),
    PARENT_ECC(0x0a, WC_STATUS_GENERAL_ERR, EVENT_TYPE_DEVICE_FATAL, 0x0000),
    PBL_BOUNDS(0x0b, WC_STATUS_GENERAL_ERR, EVENT_TYPE_QP_FATAL, 0x1101),
    FLUSHED(0x0c, WC_STATUS_WR_FLUSH_ERR, EVENT_TYPE_QP_FATAL, 0x0000),
    /** Ours. T3 leaves three codes unused and RC has eleven failures, so the byte count says which it is. */
    INFINIBAND(0x0d, WC_STATUS_GENERAL_ERR, EVENT_TYPE_QP_FATAL, 0x0000),
    UNUSED_0E(0x0e, WC_STATUS_GENERAL_ERR, EVENT_TYPE_QP_FATAL, 0x0000),
    UNUSED_0F(0x0f, WC_STATUS_GENERAL_ERR, EVENT_TYPE_QP_FATAL, 0x0000),
    CRC(0x10, WC_STATUS_FATAL_ERR, EVENT_TYPE_QP_FATAL, 0x2302),
    MARKER(0x11, WC_STATUS_FATAL_ERR, EVENT_TYPE_QP_FATAL, 0x2303),
    PDU_LENGTH(0x12, WC_STATUS_FATAL_ERR, EVENT_TYPE_QP_FATAL, 0x1205),
    NO_RECEIVE(0x13, WC_STATUS_FATAL_ERR, EVENT_TYPE_QP_FATAL, 0x1202),
    DDP_VERSION(0x14, WC_STATUS_FATAL_ERR, EVENT_TYPE_QP_FATAL, 0x1206),
    RDMAP_VERSION(0x15, WC_STATUS_FATAL_ERR, EVENT_TYPE_QP_FATAL, 0x0205),
    OPCODE(0x16, WC_STATUS_FATAL_ERR, EVENT_TYPE_QP_FATAL, 0x0206),
    DDP_QUEUE(0x17, WC_STATUS_FATAL_ERR, EVENT_TYPE_QP_FATAL, 0x1201),
    MSN(0x18, WC_STATUS_FATAL_ERR, EVENT_TYPE_QP_FATAL, 0x1203),
    TAGGED_BIT(0x19, WC_STATUS_FATAL_ERR, EVENT_TYPE_QP_FATAL, 0x1000),
    OFFSET(0x1a, WC_STATUS_FATAL_ERR, EVENT_TYPE_QP_FATAL, 0x1204),
    MSN_GAP(0x1b, WC_STATUS_GENERAL_ERR, EVENT_TYPE_QP_FATAL, 0x1203),
    MSN_RANGE(0x1c, WC_STATUS_FATAL_ERR, EVENT_TYPE_QP_FATAL, 0x1203),
    IRD_OVERFLOW(0x1d, WC_STATUS_FATAL_ERR, EVENT_TYPE_QP_FATAL, 0x1203),
    RQE_BOUNDS(0x1e, WC_STATUS_GENERAL_ERR, EVENT_TYPE_QP_FATAL, 0x0000),
    INTERNAL(0x1f, WC_STATUS_GENERAL_ERR, EVENT_TYPE_DEVICE_FATAL, 0x0000);

    private static final Map<Integer, CqeStatus> BY_CODE = Maps.uniqueIndex(List.of(values()), CqeStatus::code);

    private final int code;
    private final WcStatus completion;
    private final EventType event;
    private final int terminate;

    CqeStatus(int code, WcStatus completion, EventType event, int terminate) {
        this.code = code;
        this.completion = completion;
        this.event = event;
        this.terminate = terminate;
    }

    public static CqeStatus of(CqEntry entry) {
        return Objects.requireNonNull(BY_CODE.get(entry.status()));
    }

    public static CqeStatus of(IwarpCheck check) {
        return switch (check) {
            case STAG -> STAG;
            case PD -> PD;
            case QP -> QP;
            case RIGHTS -> RIGHTS;
            case WRAP -> WRAP;
            case BOUNDS -> BOUNDS;
            case KEY_STATE -> SHARED_REGION;
            case CRC -> CRC;
            case MARKER -> MARKER;
            case LENGTH -> PDU_LENGTH;
            case NO_RECEIVE -> NO_RECEIVE;
            case DDP_VERSION -> DDP_VERSION;
            case RDMAP_VERSION -> RDMAP_VERSION;
            case OPCODE -> OPCODE;
            case QUEUE_NUMBER -> DDP_QUEUE;
            case MSN -> MSN;
            case TAGGED_BIT -> TAGGED_BIT;
            case OFFSET -> OFFSET;
            case IRD -> IRD_OVERFLOW;
            case LOCAL -> INFINIBAND;
        };
    }

    public static WcStatus completionOf(CqEntry entry) {
        CqeStatus status = of(entry);
        WcStatus named = status == INFINIBAND ? WcStatus.forNumber(entry.byteCount()) : null;
        return named == null || named == WC_STATUS_SUCCESS ? status.completion : named;
    }

    public static EventType eventOf(CqEntry entry) {
        boolean peersRequest = entry.opcode() == (entry.isSend() ? RdmaOp.READ_RESPONSE : RdmaOp.WRITE);
        return peersRequest ? EventType.EVENT_TYPE_QP_REQ_ERR : of(entry).event;
    }

    public static int terminateOf(CqEntry entry) {
        CqeStatus status = of(entry);
        boolean invalidate = RdmaOp.invalidates(entry.opcode());
        boolean tagged = entry.opcode() == RdmaOp.WRITE || (!entry.isSend() && entry.opcode() == RdmaOp.READ_RESPONSE);
        return switch (status) {
            case STAG -> invalidate ? 0x0209 : status.terminate;
            case PD -> invalidate ? 0x0109 : status.terminate;
            case BOUNDS -> tagged ? 0x1101 : status.terminate;
            case DDP_VERSION -> tagged ? 0x1104 : status.terminate;
            default -> status.terminate;
        };
    }

    public int code() {
        return code;
    }
}
