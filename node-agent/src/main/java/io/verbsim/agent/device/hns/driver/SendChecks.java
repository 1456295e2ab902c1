package io.verbsim.agent.device.hns.driver;

import io.verbsim.agent.device.driver.WorkRequests;
import io.verbsim.agent.device.format.DeviceCause;
import io.verbsim.agent.device.format.QpSpec;
import io.verbsim.agent.device.hns.format.HnsAh;
import io.verbsim.agent.device.hns.format.HnsLimits;
import io.verbsim.agent.device.hns.format.WqeOpcode;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.FastReg;
import io.verbsim.v1.SendWr;

/** What the driver refuses in a send request, in the order of the real ones. They check no keys, ranges or alignment. */
final class SendChecks {
    /** Those of ibv_send_flags. The last, IP_CSUM, has no effect. */
    private static final int KNOWN_FLAGS = 0x1f;

    private SendChecks() {}

    static void requireRoomForSges(QpProfile qp, SendWr request) {
        if (request.getInlineData().isEmpty()
                && request.getSgListCount() > qp.geometry().maxSendSge()) {
            throw WorkRequests.tooManySges(
                    ErrorNumber.ERROR_NUMBER_EINVAL,
                    qp.number(),
                    QpSpec.operationName(request.getOpcodeValue()),
                    request.getSgListCount(),
                    qp.geometry().maxSendSge());
        }
    }

    static WqeOpcode admit(QpProfile qp, SendWr request) {
        WqeOpcode opcode = WqeOpcode.of(request.getOpcode());
        if (opcode == null || (qp.layout().datagram() && !opcode.fitsDatagram())) {
            throw Refused.invalid(
                    DeviceCause.UNSUPPORTED_OPERATION,
                    "hns does not have %s%s",
                    QpSpec.operationName(request.getOpcodeValue()),
                    opcode == null ? "" : " on a UD QP");
        }
        if (!qp.operations().contains(opcode.operation())) {
            throw WorkRequests.undeclared(opcode.operation(), qp.number());
        }
        if ((request.getSendFlags() & ~KNOWN_FLAGS) != 0) {
            throw WorkRequests.unsupportedFlags(request.getSendFlags() & ~KNOWN_FLAGS, qp.number());
        }
        return opcode;
    }

    static void requireServiceLevel(HnsAh ah) {
        if (ah.serviceLevel() > HnsLimits.MAX_SERVICE_LEVEL) {
            throw Refused.invalid(
                    DeviceCause.UNENCODABLE_REQUEST,
                    "the address handle has service level %d, and hns takes at most %d",
                    ah.serviceLevel(),
                    HnsLimits.MAX_SERVICE_LEVEL);
        }
    }

    /** The operands take the place of the second data segment. */
    static void requireAtomicResult(WqeOpcode opcode, int sges, long length) {
        if (sges != 1 || length != Long.BYTES) {
            throw Refused.invalid(
                    DeviceCause.UNENCODABLE_REQUEST,
                    "on hns %s needs one SGE of 8 bytes, not %d with %d bytes",
                    opcode.operationName(),
                    sges,
                    length);
        }
    }

    static void requireInline(QpProfile qp, WqeOpcode opcode, long length, int pathMtu) {
        if (opcode == WqeOpcode.RDMA_READ) {
            throw Refused.invalid(
                    DeviceCause.UNSUPPORTED_SEND_FLAG,
                    "RDMA_READ cannot be inline, because its SGEs take the response");
        }
        int granted = Math.min(
                qp.geometry().maxInline(),
                Math.max(qp.layout().inlineInWqe(), qp.layout().extBytesPerWqe()));
        if (length > Math.min(granted, pathMtu)) {
            throw Refused.invalid(
                    DeviceCause.INLINE_TOO_LONG,
                    "the request has %d inline bytes, and the %s of QP %d is %d",
                    length,
                    length > granted ? "max_inline_data" : "path MTU",
                    qp.number(),
                    length > granted ? granted : pathMtu);
        }
    }

    static void requirePages(FastReg request) {
        if (request.getPagesCount() > HnsLimits.MAX_FAST_REG_PAGES) {
            throw Refused.invalid(
                    DeviceCause.PAGE_LIST_TOO_LONG,
                    "the fast-register lists %d pages, and hns takes at most %d",
                    request.getPagesCount(),
                    HnsLimits.MAX_FAST_REG_PAGES);
        }
        if (request.getPageShift() < HnsLimits.MIN_PAGE_SHIFT || request.getPageShift() > HnsLimits.MAX_PAGE_SHIFT) {
            throw Refused.invalid(
                    DeviceCause.UNENCODABLE_REQUEST,
                    "hns takes pages of 2^%d to 2^%d bytes, not 2^%d",
                    HnsLimits.MIN_PAGE_SHIFT,
                    HnsLimits.MAX_PAGE_SHIFT,
                    Integer.toUnsignedLong(request.getPageShift()));
        }
    }
}
